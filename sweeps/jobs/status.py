from pathlib import Path

from ..remote.client import Remote
from ..specs.settings import Settings
from ..store.run import Status, find_run


def status(run: str | Path, *, address: str | None = None, home: str | Path | None = None) -> Status:
    """Say how far a run has come. This needs no right to write.

    Args:
        run: The run's name in the home, or its folder.
        address: `http://HEAD:8265`, for a run on a cluster's head.
        home: Where runs are kept.

    Returns:
        Its status and its last progress.

    Raises:
        InputError: There is no such run.

    Example:
        >>> from tiltyard.sweeps import tournament
        >>> run = tournament(pairs=2)
        >>> status(run.run).status
        'finished'
    """
    settings = Settings.read(address=address, home=home)
    if settings.is_remote:
        return Remote(settings).status(str(run))
    return find_run(run, settings.home).status()
