import time
from pathlib import Path

from ..remote.client import Remote
from ..specs.settings import Settings
from ..store.run import Status, find_run
from ..store.watch import STOP

_PATIENCE_SECONDS = 90
_POLL_SECONDS = 0.2


def stop(run: str | Path, *, address: str | None = None, home: str | Path | None = None) -> Status:
    """Interrupt a run as Ctrl-C would, and wait until it has ended. `resume` goes on with it.

    Args:
        run: The run's name in the home, or its folder.
        address: `http://HEAD:8265`, for a run on a cluster's head.
        home: Where runs are kept.

    Returns:
        Its status once it has ended.

    Raises:
        InputError: There is no such run.

    Example:
        >>> from tiltyard.sweeps import tournament
        >>> run = tournament(pairs=2)
        >>> stop(run.run).status
        'finished'
    """
    settings = Settings.read(address=address, home=home)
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
