"""Every identifier tried on the same unseen matches, in the open and under patches of fog."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .....agents.minirts.answers import penalties
from .....agents.minirts.experience import Experience, Sightings
from .....agents.minirts.identifiers import Identifier
from .....agents.minirts.trials import Trials
from .....sim.dice import match_seeds, seed_stream
from ....jobs.job import Job
from ....stats.intervals import Estimate, mean_of
from ....stats.tally import Floats
from .settings import Settings

WEATHERS = ("open", "fog")
MEASURES = ("percent", "count")
_TRIALS_IN_A_TASK = 50
_ZONE_RADII = range(3, 10)


class Candidate(NamedTuple):
    identifier: Identifier
    drilled: bool = False  # whether a grid model also learns from the drills that the filter has had

    def __str__(self) -> str:
        own = self.identifier
        if own.identifier != "grid":
            return "filter" if own.identifier == "filter" else f"naive, radius {own.zone_radius}"
        return f"{own.columns}x{own.rows}x{own.states} {own.measure}" + ", drilled" * self.drilled


def grid(size: int, states: int, measure: Any = "percent", drilled: bool = False) -> Candidate:
    return Candidate(Identifier(identifier="grid", columns=size, rows=size, states=states, measure=measure), drilled)


FILTER = Candidate(Identifier())
NAIVES = [Candidate(Identifier(identifier="naive", zone_radius=radius)) for radius in _ZONE_RADII]
IN_THE_TIMELINES = [grid(3, 3), grid(9, 9), grid(11, 9)]


@dataclass(frozen=True)
class Marks:
    settings: Settings
    strategies: list[str]
    # By measure, candidate and weather: one number for each test match.
    values: Mapping[str, Mapping[Candidate, Mapping[str, Floats]]]
    truth: list[int]  # in the first match
    answers: Mapping[Candidate, list[int]]  # in the first match, in the open
    most: Mapping[str, float]  # by measure: the highest value that it can have

    def penalty(self, candidate: Candidate, weather: str) -> Floats:
        return self.values["penalty"][candidate][weather]

    def mean(self, measure: str, candidate: Candidate, weather: str) -> Estimate:
        return mean_of(self.values[measure][candidate][weather]).within(0, self.most[measure])

    def best(self, candidates: list[Candidate], weather: str) -> Candidate:
        """Chosen on the test matches themselves, which can only flatter it."""
        return min(candidates, key=lambda candidate: self.penalty(candidate, weather).mean())


def grids(settings: Settings, drilled: bool = False) -> list[Candidate]:
    return [grid(*shape, drilled) for shape in product(settings.grids, settings.states, MEASURES)]


@dataclass(frozen=True)
class _Marking:
    candidates: list[Candidate]
    experience: Experience
    drills: Sightings
    seeds: NDArray[np.int64]
    period: int

    def __call__(self) -> dict[str, Any]:
        trials = Trials.play(self.experience.scenario, self.seeds, self.period)
        drilled = replace(self.experience, sightings=Sightings.joined([self.experience.sightings, self.drills]))
        table, truth = penalties(trials.world), trials.truth
        result: dict[str, Any] = {"truth": truth[0].tolist(), "answers": [], "penalty": [], "right": [], "delay": []}
        for identifier, is_drilled in self.candidates:
            fitted = identifier.fit(drilled if is_drilled else self.experience)
            answers = np.array([trials.answers(fitted, weather == "fog") for weather in WEATHERS])
            result["answers"].append(answers[0, 0].tolist())
            result["penalty"].append(table[truth, answers].mean(axis=-1).tolist())
            result["right"].append((answers == truth).mean(axis=-1).tolist())
            result["delay"].append(delays(truth, answers).tolist())
        return result


def delays(truth: NDArray[np.int8], answers: NDArray[np.int8]) -> Floats:
    """The mean number of looks from the start of a strategy to its first right answer, or to its end if none comes."""
    changed = np.diff(truth, prepend=-1) != 0
    looks = np.arange(truth.shape[-1])
    last_change = np.maximum.accumulate(np.where(changed, looks, 0), axis=-1)
    last_right = np.maximum.accumulate(np.where(answers == truth, looks, -1), axis=-1)
    return np.asarray((last_right < last_change).sum(axis=-1) / changed.sum(axis=-1))


def mark_all(job: Job, settings: Settings, seed: int, experience: Experience, drills: Sightings) -> Marks:
    candidates = [*dict.fromkeys([FILTER, *NAIVES, *IN_THE_TIMELINES, *grids(settings), *grids(settings, True)])]
    seeds = match_seeds(seed_stream(seed, "trials", "open"), range(settings.trials))
    tasks = {
        first: _Marking(candidates, experience, drills, seeds[first : first + _TRIALS_IN_A_TASK], settings.period)
        for first in range(0, settings.trials, _TRIALS_IN_A_TASK)
    }
    parts = job.run_all("Identifying", tasks)
    values = {}
    for measure in ("penalty", "right", "delay"):
        rows = np.concatenate([part[measure] for part in parts.values()], axis=-1)
        values[measure] = {
            candidate: dict(zip(WEATHERS, row, strict=True)) for candidate, row in zip(candidates, rows, strict=True)
        }
    answers = dict(zip(candidates, parts[0]["answers"], strict=True))
    most = {"penalty": float(penalties(experience.scenario.world()).max()), "right": 1, "delay": len(parts[0]["truth"])}
    return Marks(settings, [*experience.scenario.strategies], values, parts[0]["truth"], answers, most)
