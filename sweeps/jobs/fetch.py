from pathlib import Path

from ..remote.client import Remote
from ..specs.settings import Settings
from ..store.copying import copy_run
from ..store.run import Status, find_run


def fetch(run: str | Path, *, address: str | None = None, home: str | Path | None = None) -> Status:
    """Copy a run into the home, or update the copy there.

    Args:
        run: The run's name in the home, or its folder.
        address: `http://HEAD:8265`, for a run on a cluster's head.
        home: Where runs are kept.

    Returns:
        The status of the copy.

    Raises:
        InputError: There is no such run. Or the home has another of that name.

    Example:
        >>> from tiltyard.sweeps import tournament
        >>> run = tournament(pairs=2)
        >>> fetch(run.folder, home="elsewhere").folder.parents[1].name
        'elsewhere'
    """
    settings = Settings.read(address=address, home=home)
    if settings.is_remote:
        return Remote(settings).fetch(str(run)).status()
    found = find_run(run, settings.home)
    return copy_run(found.folder, found.name, settings.home).status()
