from pathlib import Path

from ..copying import copy_run
from ..options import Settings
from ..remote.client import Remote
from ..run import Status, find_run


def fetch(run: str | Path, *, address: str | None = None, home: str | Path | None = None) -> Status:
    """Copy a run into the home, or update the copy there: from a folder, or with `address` from a cluster's head."""
    settings = Settings.read({"address": address, "home": home})
    if settings.is_remote:
        return Remote(settings).fetch(str(run)).status()
    found = find_run(run, settings.home)
    return copy_run(found.folder, found.name, settings.home).status()
