"""A decorated agent that is passed from Python, as the `file.py:name` that a spec can hold."""

import hashlib
import sys
from pathlib import Path
from typing import Any

from ...sim.errors import InputError

_LOADER = """\
import pickle
from pathlib import Path

FILES = ["agent.pickle"]
{name} = pickle.loads(Path(__file__).with_name("agent.pickle").read_bytes())
"""


def is_declared(value: object) -> bool:
    """Without importing Numba, which has been done already if there is such an agent."""
    module = sys.modules.get("tiltyard.agents.own.declaration")
    return module is not None and isinstance(value, module.Declaration)


def name_of(agent: Any) -> str:
    return str(agent.function.__name__).strip("<>")


def as_written(agent: Any) -> str:
    """An agent at the top of an imported file is that file's. One in a script, a notebook or a function is pickled."""
    module, name = sys.modules.get(agent.function.__module__), name_of(agent)
    if module and module.__name__ != "__main__" and not module.__package__ and getattr(module, name, None) is agent:
        return f"{module.__file__}:{name}"
    from ...sim.kernel import cache_root, compile_lock

    content, name = _pickled(agent), name if name != "lambda" else "agent"
    folder = cache_root() / "declared" / hashlib.sha256(content).hexdigest()[:16]
    with compile_lock("declared"):
        folder.mkdir(parents=True, exist_ok=True)
        for file, own in (("agent.pickle", content), ("declared.py", _LOADER.format(name=name).encode())):
            if not (folder / file).exists() or (folder / file).read_bytes() != own:  # another job may be reading it
                (folder / file).write_bytes(own)
    return f"{folder / 'declared.py'}:{name}"


def _pickled(agent: Any) -> bytes:
    """With all that it uses from the user's own folder, which a worker could not import."""
    import cloudpickle

    folder = Path(sys.path[0]).resolve()
    own = [
        module
        for name, module in [*sys.modules.items()]
        if name == getattr(module, "__name__", None) != "__main__"
        and vars(module).get("__file__") in (f"{folder / name}.py", f"{folder / name}/__init__.py")
    ]
    try:
        for module in own:
            cloudpickle.register_pickle_by_value(module)
        return bytes(cloudpickle.dumps(agent))
    except Exception as error:  # any object may refuse in its own way
        raise InputError(f"{name_of(agent)} cannot be copied for the workers ({error}). Move it to a file.") from None
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
