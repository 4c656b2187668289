from pathlib import Path
from typing import Any, Unpack

from ...sim.documents import Document, Model
from ...sim.game import load_game
from ...sim.notation import parse_call
from ..job import JobResult, start_job
from ..options import Options
from ..spec import Seed, Spec, is_yaml
from ..studies import load_study


class StudySpec(Model):
    study: str
    settings: dict[str, Any] = {}
    seed: Seed = 0


class StudyResult(JobResult):
    study: str
    figures: dict[str, Any]


def study(which: str | Path, **options: Unpack[Options]) -> StudyResult:
    """Rerun a paper's experiment, written `name` or `name(key=value, …)`, or given as a spec."""
    if is_yaml(str(which)):
        source = Spec(which, seed=options.get("seed"))
    else:
        name, arguments = parse_call(str(which))
        source = Spec({"study": name, "settings": arguments}, seed=options.get("seed"))
    given = source.document.validate(StudySpec)
    found = load_study(given.study)
    settings = Document(given.settings, given.study).validate(found.settings)
    resolved = {"study": given.study, "settings": settings.model_dump(mode="json"), "seed": given.seed}
    with start_job("study", resolved, options, load_game(found.game)) as job:
        findings = found.run(job, settings, given.seed)
        result = StudyResult(study=given.study, figures=findings.figures, summary=[*findings.blocks])
        return job.publish(result, f"{found.summary} Seed {given.seed}.", metrics=findings.metrics)
