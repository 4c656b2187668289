"""What the studies share. A study reruns a paper's experiments, and lives in its game's folder under games/."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from ...sim.documents import Model
from ...sim.errors import InputError, unknown
from ..play.fixture import Fixture
from ..report.blocks import Block
from ..stats.intervals import Estimate
from ..stats.tally import Floats
from .catalog import study_modules
from .job import Job


@dataclass(frozen=True)
class Findings:
    blocks: Sequence[Block]  # the terminal shows the tables and text, and the report shows all
    figures: dict[str, Any]  # the same numbers, for `--json`
    metrics: dict[str, float | None] = field(default_factory=dict)  # the main ones, for MLflow

    @classmethod
    def joined(cls, *parts: Findings) -> Findings:
        return cls(
            [block for part in parts for block in part.blocks],
            {key: value for part in parts for key, value in part.figures.items()},
            {key: value for part in parts for key, value in part.metrics.items()},
        )


@dataclass(frozen=True)
class Study:
    name: str
    summary: str
    game: str
    settings: type[Model]  # what `name(key=value)` may set; every field has a default
    run: Callable[[Job, Any, int], Findings]  # takes the job, the settings and the seed
    version: int = 1  # goes up when what a stored run holds would no longer mean the same


def all_studies() -> dict[str, Study]:
    return {module.STUDY.name: module.STUDY for module in study_modules()}


def load_study(name: str) -> Study:
    for module in study_modules():
        if name == (study := module.STUDY).name:
            return cast(Study, study)
    raise InputError(unknown("study", name, all_studies()))


def play_fixtures[Key](
    job: Job, fixtures: Mapping[Key, Fixture], pairs: int, column: Literal["score", "margin"], title: str = "Playing"
) -> dict[Key, Floats]:
    """For each fixture, its first agent's result in each pair."""
    for fixture in fixtures.values():
        job.schedule.add(fixture, range(pairs))
    job.schedule.play_all(title)
    return {key: job.schedule.log.for_first(fixture.series, column, range(pairs)) for key, fixture in fixtures.items()}


def verdict(room: Estimate) -> Literal["holds", "fails", "undecided"]:
    """On a claim that `room` is above zero. Samples that never vary are taken at their value."""
    low, high = (room.value if end is None else end for end in (room.low, room.high))
    return "holds" if low > 0 else "fails" if high < 0 else "undecided"
