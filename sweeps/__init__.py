"""Tiltyard's jobs. Each command is a thin call to the function of the same name here.

A function is imported on first use, since Ray, Numba and MLflow take seconds to load.
"""

from typing import TYPE_CHECKING, Any

from ..sim.errors import InputError
from .jobs.catalog import job_module

if TYPE_CHECKING:
    from .games.economy.balance import balance
    from .games.economy.plan import plan
    from .games.minirts.learn import learn
    from .games.skirmish.train import train
    from .jobs.bench import bench
    from .jobs.check import check
    from .jobs.compare import compare
    from .jobs.duel import duel
    from .jobs.export import export
    from .jobs.fetch import fetch
    from .jobs.ladder import ladder
    from .jobs.list import list as list
    from .jobs.match import match
    from .jobs.rate import rate
    from .jobs.replay import replay
    from .jobs.resume import resume
    from .jobs.status import status
    from .jobs.stop import stop
    from .jobs.study import study
    from .jobs.sweep import sweep
    from .jobs.tournament import tournament
    from .jobs.ui import ui

# Without `list`, which `import *` would lay over the built-in.
__all__ = [
    "InputError",
    "balance",
    "bench",
    "check",
    "compare",
    "duel",
    "export",
    "fetch",
    "ladder",
    "learn",
    "match",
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
    if name not in (*__all__, "list"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(job_module(name), name)
