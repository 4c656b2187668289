from pathlib import Path

from ..options import Settings
from ..remote.client import Remote
from ..run import Status, find_run


def status(run: str | Path, *, address: str | None = None, home: str | Path | None = None) -> Status:
    """How far a run has come: one in the home or in a folder, or with `address` one on a cluster's head."""
    settings = Settings.read({"address": address, "home": home})
    if settings.is_remote:
        return Remote(settings).status(str(run))
    return find_run(run, settings.home).status()
