"""The command line. Each module here adds commands to `app`, and imports nothing slow until one runs."""

import atexit
import gc
import io
import pkgutil
import sys
from importlib import import_module
from typing import NoReturn

from ...cluster import ClusterError, collect_rarely
from ...sim.errors import InputError, ReplayError
from .app import app


def main() -> None:
    collect_rarely()
    atexit.register(gc.freeze)  # or Python spends a second on its way out, collecting the libraries' objects
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a locale may lack a letter of an agent's name
    for module in pkgutil.iter_modules(__path__):
        import_module(f".{module.name}", __name__)
    try:
        app(prog_name="tiltyard")
    except InputError as error:
        _exit(2, f"error: {error}")
    except (ClusterError, ReplayError, OSError) as error:
        _exit(1, f"failed: {error}", *getattr(error, "__notes__", ()))


def _exit(status: int, *lines: str) -> NoReturn:
    print(*lines, sep="\n", file=sys.stderr)
    sys.exit(status)
