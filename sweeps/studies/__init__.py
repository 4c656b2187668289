"""The papers' experiments. Each module or package here defines STUDY; `grid_models` is the study `grid-models`."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal, TypeVar

from ...sim.documents import Model
from ...sim.errors import InputError, unknown
from ..batch import Fixture
from ..job import Job
from ..report.blocks import Block
from ..stats.intervals import Estimate
from ..stats.tally import Floats

STUDIES = [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]

Key = TypeVar("Key")


@dataclass(frozen=True)
class Findings:
    blocks: Sequence[Block]  # the terminal shows the tables and text, and the report shows all
    figures: dict[str, Any]  # the same numbers, for `--json`
    metrics: dict[str, float | None] = field(default_factory=dict)  # the main ones, for MLflow

    @classmethod
    def joined(cls, *parts: "Findings") -> "Findings":
        return cls(
            [block for part in parts for block in part.blocks],
            {key: value for part in parts for key, value in part.figures.items()},
            {key: value for part in parts for key, value in part.metrics.items()},
        )


@dataclass(frozen=True)
class Study:
    summary: str
    game: str
    settings: type[Model]  # what `name(key=value)` may set; every field has a default
    run: Callable[[Job, Any, int], Findings]  # takes the job, the settings and the seed


def load_study(name: str) -> Study:
    if name not in STUDIES:
        raise InputError(unknown("study", name, STUDIES))
    study: Study = import_module(f".{name.replace('-', '_')}", __name__).STUDY
    return study


def play_fixtures(
    job: Job, fixtures: Mapping[Key, Fixture], pairs: int, column: Literal["score", "margin"], title: str = "Playing"
) -> dict[Key, Floats]:
    """For each fixture, its first agent's result in each pair."""
    for fixture in fixtures.values():
        job.schedule.add(fixture, range(pairs))
    job.schedule.play_all(title)
    return {key: job.schedule.log.for_first(fixture.series, column, pairs) for key, fixture in fixtures.items()}


def verdict(room: Estimate) -> Literal["holds", "fails", "undecided"]:
    """On a claim that `room` is above zero. Samples that never vary are taken at their value."""
    low, high = (room.value if end is None else end for end in (room.low, room.high))
    return "holds" if low > 0 else "fails" if high < 0 else "undecided"
