"""Van der Heijden, Bakkes and Spronck's experiments with dynamic formations, and their learner against two others."""

from ....jobs.job import Job
from ....jobs.studies import Findings, Study
from .comparison import compare_methods
from .learning import learn_from_models, learn_from_nothing
from .recognition import recognise
from .settings import Settings


def _run(job: Job, settings: Settings, seed: int) -> Findings:
    learning, trained = learn_from_nothing(job, settings, seed)
    recognition, likeliest = recognise(job, settings, seed)
    # Each run goes by a fit of its own, so that the intervals over runs include the fitting.
    starts = {
        unseen: [trained[by_fit[run % settings.fits]][run] for run in range(settings.runs)]
        for unseen, by_fit in likeliest.items()
    }
    transfer = learn_from_models(job, settings, seed, starts)
    return Findings.joined(learning, recognition, transfer, compare_methods(job, settings, seed))


STUDY = Study(
    "formations",
    "Dynamic formations: learning them, and recognising the opponent.",
    "battle",
    Settings,
    _run,
    version=2,
)
