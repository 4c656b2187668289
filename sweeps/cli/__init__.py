"""The command line. It imports nothing slow until a command runs."""

import atexit
import gc
import io
import sys
from contextlib import nullcontext
from typing import NoReturn

from ...cluster import ClusterError, collect_rarely
from ...sim.errors import AgentError, GameError, InputError, ReplayError
from ..tracking.process import logging_in_another_process
from . import clusters, commands, tools
from .app import build_app, runs_a_job_here

__all__ = ["clusters", "commands", "main", "tools"]  # importing a module registers its commands


def main() -> None:
    collect_rarely()
    atexit.register(_skip_last_collection)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a locale may lack a letter of an agent's name
    try:
        gains = runs_a_job_here(sys.argv[1:]) and "mlflow" not in sys.modules
        with logging_in_another_process() if gains else nullcontext():
            build_app(sys.argv[1:2])(prog_name="tiltyard")
    except InputError as error:
        _exit(2, f"error: {error}")
    except (AgentError, ClusterError, GameError, ReplayError, OSError) as error:
        _exit(1, f"failed: {error}", *getattr(error, "__notes__", ()))


def _skip_last_collection() -> None:
    """Python would spend a second on its way out, collecting the libraries' objects."""
    if "triton" not in sys.modules:  # torch's optimisers load it, and it lists all of its objects that are left
        gc.freeze()


def _exit(status: int, *lines: str) -> NoReturn:
    print(*lines, sep="\n", file=sys.stderr)
    sys.exit(status)
