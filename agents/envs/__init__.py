"""Reinforcement-learning environments, and trained nets as agents. See docs/guides/environments.md.

A name is imported on first use, since the libraries behind it are an extra.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .encoder import Encoder
    from .parallel import parallel_env
    from .saving import save_policy
    from .sb3 import sb3_env
    from .single import single_env
    from .vector import vector_env

__all__ = ["Encoder", "parallel_env", "save_policy", "sb3_env", "single_env", "vector_env"]

_MODULES = {"Encoder": "encoder", "save_policy": "saving"}
_EXTRA = ("gymnasium", "pettingzoo", "stable_baselines3")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(import_module(f".{_MODULES.get(name, name.removesuffix('_env'))}", __name__), name)
    except ModuleNotFoundError as error:
        if error.name in _EXTRA:
            error.add_note(f"{name} needs Tiltyard's extra `rl`. In a checkout: pip install '.[rl]'")
        raise
