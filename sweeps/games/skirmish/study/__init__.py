"""Laursen and Nielsen's 18 game-tree agents against the two built-in ones: their tables, and their findings tested."""

from pydantic import Field

from .....sim.documents import Model
from ....jobs.job import Job
from ....jobs.studies import Findings, Study
from .controls import compare_with_no_search
from .findings import judge_findings
from .margins import USUAL_LOOKAHEAD, play_variants
from .tables import rebuild_tables


class Settings(Model):
    pairs: int = Field(200, ge=2, le=100_000)
    """Seeds for each agent, opponent and scenario."""


def run(job: Job, settings: Settings, seed: int) -> Findings:
    by_lookahead = play_variants(job, settings.pairs, seed)
    return Findings.joined(
        rebuild_tables(by_lookahead[USUAL_LOOKAHEAD]),
        compare_with_no_search(by_lookahead),
        judge_findings(by_lookahead),
    )


STUDY = Study("game-trees", "Game trees in small-scale combat (Laursen and Nielsen, 2005).", "skirmish", Settings, run)
