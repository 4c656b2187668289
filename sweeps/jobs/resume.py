from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...sim.errors import InputError
from ..report.blocks import Note
from ..report.standings import leaderboard_table
from ..specs.settings import Settings
from ..stats.leaderboard import Leaderboard
from ..store.run import RESULT, Run, find_run, hold
from ..tracking.tracker import Tracker
from .catalog import job_module
from .job import JobResult
from .launch import JobType, launch, with_options
from .live import Live, entry_of


@with_options(Settings)
def resume(run: str | Path, **options: Any) -> JobResult:
    """Finish a run. For a finished one, write its outputs and log it to MLflow again.

    A finished run that cannot be played again, as when its rules have changed, gives the results that it has stored.

    Args:
        run: The run's name in the home, or its folder.
        **options: The flags of the command.

    Returns:
        What the run's own job returns.

    Raises:
        InputError: There is no such run, or it is unfinished and something that it depends on has changed.

    Example:
        >>> from tiltyard.sweeps import tournament
        >>> first = tournament(pairs=2, name="small")
        >>> resume("small").leaderboard == first.leaderboard
        True
    """
    settings = Settings.read(**{key: value for key, value in options.items() if key != "seed"})
    if settings.is_remote:
        from ..remote.client import Remote

        _refuse_changes(options, name=str(run), seed=None)
        job, result = Remote(settings).resume(str(run))
        return _job_type(job).result.model_validate(result)
    found = find_run(run, settings.home)
    _refuse_changes(options, name=found.name, seed=found.record.spec.get("seed"))
    try:
        options |= {"name": found.name, "home": found.home}
        return launch(_job_type(found.record.job), found.record.spec, options, found.folder)
    except InputError as error:
        if not found.finished:
            raise
        return _publish_stored(found, str(error))


def _job_type(name: str) -> JobType[Any, JobResult]:
    job_type: JobType[Any, JobResult] = job_module(name).JOB
    return job_type


def _refuse_changes(options: dict[str, Any], **own: object) -> None:
    for key, value in own.items():
        if options.get(key) not in (None, value):
            raise InputError(f"{key}: a resumed run keeps its own. Leave out --{key}, or start a new run.")


def _publish_stored(run: Run, reason: str) -> JobResult:
    with hold(run.folder):
        try:
            result = _job_type(run.record.job).result.model_validate_json((run.folder / RESULT).read_bytes())
        except ValidationError:
            raise InputError(f"{run.folder / RESULT} is damaged, and cannot be made again: {reason}") from None
        result.run, result.folder = run.name, run.folder
        result.summary = [Note(f"These are the stored results, and nothing was played. The cause: {reason}")]
        if isinstance(result, Leaderboard):
            result.summary.insert(0, leaderboard_table(result))
        metrics = {key: value for key, value in result if type(value) in (int, float)}
        result.mlflow_run_id = Tracker(run, Live(run).snapshot).finish(
            entry_of(run, metrics, {}), result.stored_children()
        )
    return result
