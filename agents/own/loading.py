"""Loading a user's agent, from a pinned copy of its files or from an installed package."""

import builtins
import hashlib
import inspect
import re
import sys
import traceback
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from ...sim.errors import InputError, unknown
from ...sim.kernel import cache_root
from ..agent import Agent, registered
from .declaration import Declaration
from .seating import own_agent

_PACKAGE = Path(__file__).parents[2]


@dataclass(frozen=True)
class Loaded:
    declaration: Declaration
    digest: str

    def for_game(self, game: str, name: str) -> Agent:
        if self.declaration.game != game:
            raise InputError(f"{name.rpartition('/')[2]} plays {self.declaration.game}, not {game}.")
        return own_agent(self.declaration, name, self.digest)


@cache
def load_own(name: str) -> Loaded:
    """`name` is an entry point's, or `files/DIGEST/bot.py:function` within the cache."""
    path, _, function = name.rpartition(":")
    file = cache_root() / path
    try:
        with redirect_stdout(sys.stderr):  # standard output may be JSON
            found = vars(_import_apart(file)) if path else {function: registered()[name].load()}
    except (Exception, SystemExit) as error:
        raise InputError(f"{file.name if path else name} cannot be imported:\n{users_traceback(error)}") from None
    agents = {key: value for key, value in found.items() if isinstance(value, Declaration)}
    if function not in agents:
        hint = "" if agents else " Mark a function with @compiled_agent(GAME) or @python_agent(GAME)."
        raise InputError(f"{file.name if path else name}: {unknown('agent', function, agents)}{hint}")
    code = b"" if path else _installed_code(agents[function])
    return Loaded(agents[function], hashlib.sha256(name.encode() + code).hexdigest()[:16])


def users_traceback(error: BaseException) -> str:
    """Without Tiltyard's frames and the cache's path, so that it reads the same on every machine."""
    report = traceback.TracebackException.from_exception(error)
    ours = tuple(str(_PACKAGE / folder) for folder in ("sim", "agents", "sweeps"))
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith((*ours, "<frozen"))]
    return without_cache_paths("".join(report.format()).strip())


def without_cache_paths(text: str) -> str:
    return re.sub(r"""[^\s"']*/files/[0-9a-f]{12}/""", "", text.replace(str(cache_root()), ""))


def _installed_code(declaration: Declaration) -> bytes:
    top = sys.modules[declaration.function.__module__.partition(".")[0]]
    files = [path for folder in getattr(top, "__path__", ()) for path in sorted(Path(folder).rglob("*.py"))]
    return b"".join(path.read_bytes() for path in files or [Path(inspect.getfile(top))])


def _import_apart(file: Path) -> ModuleType:
    """Import a file and those beside it within a package of their own, as two agents may both have a helper.py."""
    folder, package = file.parent, f"tiltyard_files_{file.parent.name}"
    beside = {path.stem for path in folder.iterdir() if path.is_dir() or path.suffix == ".py"}

    def redirect(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> ModuleType:
        top = name.partition(".")[0]
        if level or top not in beside:
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{package}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{package}.{top}"]

    class Loader(SourceFileLoader):
        def exec_module(self, module: ModuleType) -> None:
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": redirect}
            super().exec_module(module)

    if package not in sys.modules:
        for inner in (folder, *filter(Path.is_dir, folder.rglob("*"))):
            sys.path_importer_cache[str(inner)] = FileFinder(str(inner), (Loader, [".py"]))
        sys.modules[package] = module_from_spec(ModuleSpec(package, None, is_package=True))
        sys.modules[package].__path__ = [str(folder)]
    return import_module(f"{package}.{file.stem}")
