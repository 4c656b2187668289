"""Tiltyard's jobs. Each command is a thin call to the function of the same name here.

A function is imported on first use, since Ray, Numba and MLflow take seconds to load.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..sim.errors import InputError
from .remote import submitting

if TYPE_CHECKING:
    from .jobs.balance import balance
    from .jobs.bench import bench
    from .jobs.check import check
    from .jobs.compare import compare
    from .jobs.duel import duel
    from .jobs.fetch import fetch
    from .jobs.learn import learn
    from .jobs.list import list as list
    from .jobs.plan import plan
    from .jobs.rate import rate
    from .jobs.replay import replay
    from .jobs.resume import resume
    from .jobs.status import status
    from .jobs.stop import stop
    from .jobs.study import study
    from .jobs.sweep import sweep
    from .jobs.tournament import tournament
    from .jobs.train import train
    from .jobs.ui import ui

# Without `list`, which `import *` would lay over the built-in.
__all__ = [
    "InputError",
    "balance",
    "bench",
    "check",
    "compare",
    "duel",
    "fetch",
    "learn",
    "plan",
    "rate",
    "replay",
    "resume",
    "status",
    "stop",
    "study",
    "sweep",
    "tournament",
    "train",
    "ui",
]


def __getattr__(name: str) -> Any:
    if name.startswith("_") or not (Path(__file__).parent / "jobs" / f"{name}.py").exists():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return submitting(getattr(import_module(f".jobs.{name}", __name__), name))
