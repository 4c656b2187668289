"""Freeburg's hierarchical search: what it costs, what lookahead gains, and two positions that show it."""

from pydantic import Field

from .....sim.documents import Model
from ....jobs.job import Job
from ....jobs.studies import Findings, Study
from .effort import measure_effort
from .examples import play_examples
from .strength import compare_agents, compare_depths


class Settings(Model):
    depth: int = Field(8, ge=2, le=10)
    """The deepest search."""
    positions: int = Field(10, ge=1, le=1000)
    """Mid-game positions in which states are counted, for each number of pieces."""
    pairs: int = Field(200, ge=2, le=1_000_000)
    """Seeds for each comparison."""


def run(job: Job, settings: Settings, seed: int) -> Findings:
    return Findings.joined(
        measure_effort(job, settings.depth, settings.positions, seed),
        compare_depths(job, settings.depth, settings.pairs, seed),
        compare_agents(job, settings.pairs, seed),
        play_examples(job, settings.pairs, seed),
    )


STUDY = Study("empire", "Hierarchical heuristic search in an empire game (Freeburg, 2002).", "empire", Settings, run)
