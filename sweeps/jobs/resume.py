from importlib import import_module
from pathlib import Path
from typing import Unpack, cast

from ...sim.errors import InputError
from ..job import JobResult
from ..options import Options, Settings
from ..remote.client import Remote
from ..run import SPEC, find_run


def resume(run: str | Path, **options: Unpack[Options]) -> JobResult:
    """Finish a run, given by name or folder. For a finished one, write its outputs and log it to MLflow again."""
    settings = Settings.read(options)
    if settings.is_remote:
        _refuse_changes(options, name=str(run), seed=None)
        return cast(JobResult, Remote(settings).resume(str(run)))
    found = find_run(run, settings.home)
    _refuse_changes(options, name=found.name, seed=found.record.spec.get("seed"))
    job = getattr(import_module("..", __package__), found.record.job)
    result: JobResult = job(found.folder / SPEC, **{**options, "name": found.name, "home": found.home})
    return result


def _refuse_changes(options: Options, **own: object) -> None:
    for key, value in own.items():
        if options.get(key) not in (None, value):
            raise InputError(f"{key}: a resumed run keeps its own. Leave out --{key}, or start a new run.")
