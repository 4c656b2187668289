from pathlib import Path
from typing import Any, NamedTuple

from ...sim.documents import Document, Model
from ...sim.notation import parse_call
from ..specs.entries import is_yaml
from ..specs.jobs import StudySpec
from ..specs.settings import Settings
from .job import Job, JobResult
from .launch import JobType, launch, with_options
from .reader import SpecReader
from .studies import Study, load_study


class StudyResult(JobResult):
    study: str
    figures: dict[str, Any]


class Rerun(NamedTuple):
    study: Study
    settings: Model
    seed: int


@with_options(StudySpec, Settings)
def study(which: str | Path, **options: Any) -> StudyResult:
    """Rerun a paper's experiments, and set our figures beside the paper's.

    Args:
        which: `name`, `name(key=value, …)` or a spec. `list("studies")` gives the names and their settings.
        **options: The flags of the command.

    Returns:
        The figures, by the study's own keys.

    Raises:
        InputError: The input is wrong. Nothing has been played or written.

    Example:
        >>> study("empire(depth=2, positions=1, pairs=2)").study
        'empire'
    """
    if is_yaml(str(which)):
        return launch(JOB, which, options)
    name, arguments = parse_call(str(which))
    return launch(JOB, {"study": name, "settings": arguments}, options)


def resolve(reader: SpecReader, given: StudySpec) -> tuple[dict[str, Any], Rerun]:
    found = load_study(given.study)
    settings = Document(given.settings, given.study).validate(found.settings)
    game = reader.built_in_game(found.game)
    reader.use_agents(game, game.agents)
    reader.depends_on[f"the study {found.name}"] = str(found.version)
    return reader.resolved(settings=settings.model_dump(mode="json")), Rerun(found, settings, given.seed)


def run(job: Job, rerun: Rerun) -> StudyResult:
    findings = rerun.study.run(job, rerun.settings, rerun.seed)
    result = StudyResult(study=rerun.study.name, figures=findings.figures, summary=[*findings.blocks])
    return job.publish(result, f"{rerun.study.summary} Seed {rerun.seed}.", metrics=findings.metrics)


JOB = JobType("study", StudySpec, resolve, run, StudyResult)
