"""Dancker-Jensen's experiments with Bayesian grid models, and our filter and `counter` beside them."""

from .....agents.minirts.learning import Course, thinned
from .....agents.model_files import FILE_NAME
from .....sim.grid.minirts.scenario import MiniScenario
from ....jobs.job import Job
from ....jobs.studies import Findings, Study
from ..learn import gather
from .complexity import compare_sizes
from .countering import play_counter
from .marking import mark_all
from .settings import Settings
from .timelines import follow_in_time
from .verdicts import against_ours, judge_findings


def _run(job: Job, settings: Settings, seed: int) -> Findings:
    course = Course(MiniScenario.model_validate({}), seed, range(settings.matches))
    experience = gather(job, course)
    job.run.write(FILE_NAME, experience.to_bytes())
    marks = mark_all(job, settings, seed, experience, thinned([*course.drills()]))
    return Findings.joined(
        against_ours(marks),
        judge_findings(marks),
        follow_in_time(marks),
        compare_sizes(marks),
        play_counter(job, settings, seed),
    )


STUDY = Study(
    "grid-models",
    "Bayesian grid models: identifying the enemy's strategy, and countering it.",
    "minirts",
    Settings,
    _run,
)
