import time
from pathlib import Path

from ..options import Settings
from ..remote.client import Remote
from ..run import Status, find_run
from ..watch import STOP

_PATIENCE_SECONDS = 90
_POLL_SECONDS = 0.2


def stop(run: str | Path, *, address: str | None = None, home: str | Path | None = None) -> Status:
    """Interrupt a run as Ctrl-C would, and wait until it has ended. `resume` goes on with it."""
    settings = Settings.read({"address": address, "home": home})
    if settings.is_remote:
        return Remote(settings).stop(str(run))
    found = find_run(run, settings.home)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while found.is_running:
        if time.monotonic() > deadline:
            raise TimeoutError(f"the run {found.name!r} has been asked to stop, but is still running.")
        (found.folder / STOP).touch()  # again and again, since a run that is only starting clears it
        time.sleep(_POLL_SECONDS)
    return found.status()
