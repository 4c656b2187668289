"""From a call of a job's function to its result: resolve the spec, and then run it here or on a cluster's head."""

import inspect
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from ...cluster import GPU, Pool, allotted_cpus, can_have, would_start_ray
from ...sim.documents import Model
from ...sim.errors import InputError
from ...sim.gpu.device import count_gpus, simulated
from ..play.engine import EngineError
from ..play.own.process import end_processes
from ..play.progress import console
from ..play.schedule import Schedule
from ..specs.flags import flags_of
from ..specs.settings import Settings
from ..specs.source import SpecSource
from ..store.changes import Change, only_growing
from ..store.match_log import MatchLog, repaired_log
from ..store.run import FORMAT, MATCHES, RECORD, Run, held_run, new_record, read_run
from ..store.watch import watched
from .continuing import what_has_changed
from .job import Job, JobResult
from .reader import SpecReader


@dataclass(frozen=True)
class JobType[Inputs, Result: JobResult]:
    """What a job's module gives to `launch`."""

    name: str
    spec: type[Model]
    # Checks all input, and writes nothing. Returns the complete spec, which the run stores and `resume` reads, and
    # what `run` needs.
    resolve: Callable[[SpecReader, Any], tuple[dict[str, Any], Inputs]]
    run: Callable[[Job, Inputs], Result]
    result: type[Result]
    change: Change = field(default_factory=only_growing)  # what may differ when a run is continued
    inherits: tuple[str, ...] = ()  # the keys that a call may leave out, to go on with those of the stored run


def launch[Inputs, Result: JobResult](
    job_type: JobType[Inputs, Result], source: SpecSource, options: Mapping[str, Any], folder: Path = Path()
) -> Result:
    """Resolve a job's spec, and run it here or on a cluster's head.

    `options` are settings, and keys that override the spec. `folder` is what paths in a mapping are relative to.
    """
    settings = Settings.read(**{key: value for key, value in options.items() if key in Settings.model_fields})
    not_in_spec = {*Settings.model_fields, "seed"} - job_type.spec.model_fields.keys()  # every job takes --seed
    flags = {key: value for key, value in options.items() if key not in not_in_spec}
    try:
        earlier = _earlier_run(job_type, settings) if job_type.inherits else None
        reader = SpecReader(job_type.spec, source, flags, settings.home, folder, earlier, job_type.inherits)
        spec, inputs = job_type.resolve(reader, reader.given)
        spec = json.loads(json.dumps(spec))
        if settings.is_remote:
            from ..remote.client import Remote

            return job_type.result.model_validate(Remote(settings).submit(job_type.name, spec, [*reader.pinned]))
        with start_job(job_type, spec, reader, settings) as job:
            return job_type.run(job, inputs)
    finally:
        end_processes()


def _earlier_run(job_type: JobType[Any, Any], settings: Settings) -> Run | None:
    if not settings.name:
        return None
    if settings.is_remote:
        from ..remote.client import Remote

        with suppress(InputError):  # the head has no such run yet
            Remote(settings).fetch(settings.name)
    folder = settings.home / "runs" / settings.name
    return run if (folder / RECORD).exists() and (run := read_run(folder)).record.job == job_type.name else None


@contextmanager
def start_job(
    job_type: JobType[Any, Any], spec: dict[str, Any], reader: SpecReader, settings: Settings
) -> Iterator[Job]:
    """Make the run, or go on with the one of that name."""
    use_gpus = settings.device == "cuda"
    gpus = _own_gpus(settings.address) if use_gpus else 0
    if would_start_ray(settings.address) and reader.engine.cores > (cores := allotted_cpus() or os.cpu_count() or 1):
        raise InputError(f"a match of this game needs {reader.engine.cores} cores, and this machine gives {cores}.")
    with held_run(settings.home, settings.name, job_type.name) as folder:
        run, log = _open_run(folder, job_type, spec, reader, settings.experiment)
        pinned, engine = [*reader.pinned], reader.engine
        pool = Pool(settings.address, settings.workers, spec.get("runtime_env"), console.print, gpus)
        job = Job(run, pool, Schedule(log, pool, engine, pinned, use_gpus), pinned, settings)
        try:
            with watched(folder), pool:
                job.tracker.start()
                yield job
        except BaseException as error:
            job.tracker.abandon("KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            if isinstance(error, EngineError):
                error.folder = folder
            error.add_note(f"What was stored is kept. To go on: {run.resume_command}")
            raise


def _open_run(
    folder: Path, job_type: JobType[Any, Any], spec: dict[str, Any], reader: SpecReader, experiment: str | None
) -> tuple[Run, MatchLog]:
    is_new, game = not (folder / RECORD).exists(), reader.played_game
    old = new_record(folder, job_type.name) if is_new else read_run(folder).record
    record = old.model_copy(
        update={
            "format": FORMAT,
            "job": job_type.name,
            "spec": spec,
            "begun": datetime.now().astimezone(),
            "experiment": experiment or old.experiment,
            "rules_version": game.rules_version if game else None,
            "depends_on": reader.depends_on,
        }
    )
    if not is_new and (fault := what_has_changed(old, record, game, job_type.change)):
        raise InputError(f"cannot go on with the run {folder.name!r}: {fault}. Choose another name for a new run.")
    # Format 1 forfeited matches unplayed, and gave a crash a margin of zero.
    log, repairs = repaired_log(folder / MATCHES, without_forfeits=old.format == 1)
    for repair in repairs:
        console.print(repair)
    run = Run(folder, record)
    run.begin(reader.pinned, has_changed=spec != old.spec or bool(repairs))
    return run, log


def _own_gpus(address: str | None) -> int:
    """How many of this machine's GPUs a private Ray is to have. Refuses the job if it would find no GPU at all."""
    if simulated():
        console.print("NUMBA_ENABLE_CUDASIM is set, so Numba's simulator stands in for a GPU.")
    if would_start_ray(address):
        return count_gpus()
    if not can_have(GPU.resource, address):
        raise InputError("device: 'cuda' needs a GPU, and no node of this Ray cluster has one. Allowed here: 'cpu'.")
    return 0


def with_options[Function: Callable[..., Any]](*models: type[Model]) -> Callable[[Function], Function]:
    """Spell out a function's `**options` in its signature and docstring, from the flags of the models."""

    def decorate(function: Function) -> Function:
        flags = {name: flag for model in models for name, flag in flags_of(model).items()}
        signature = inspect.signature(function)
        own = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
        flags = {name: flag for name, flag in flags.items() if name not in signature.parameters}
        added = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in flags]
        function.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        lines = "\n".join(f"    {name}: {flag.help.replace('Repeatable.', 'A list.')}" for name, flag in flags.items())
        function.__doc__ = (inspect.getdoc(function) or "").replace("    **options: The flags of the command.", lines)
        return function

    return decorate
