"""Everything that a sweep plays before its holdout, with any sampler."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..play.schedule import Schedule
from ..specs.jobs import SweepSpec
from .holdout import Finalist, pick
from .model import Model
from .objective import Candidate, Objective
from .optimiser import Optimiser
from .space import Space
from .trials import Search, Trial, worth
from .tuner import Tuner

_MOST_MODELLED = 250  # of the best trials, and again of the others. A model's cost grows with their cube


@dataclass(frozen=True)
class Found:
    params: dict[str, Any]
    candidate: Candidate
    trials: Sequence[Trial]
    finalists: Sequence[Finalist]  # none for the sampler auto
    model: Model
    seconds: float  # of the search
    busy: float | None


def find_best(
    schedule: Schedule,
    objective: Objective,
    space: Space,
    spec: SweepSpec,
    journal: Path,
    report: Callable[[Trial], object],
) -> Found:
    """`spec` must be resolved. Each trial is given to `report` when it is over."""
    assert spec.sampler
    optimiser = Optimiser(space, spec.sampler, spec.seed, journal, spec.in_flight)
    model = Model(schedule.log, objective, space)
    if spec.sampler == "auto":
        assert spec.matches
        trials, params = Tuner(schedule, objective, optimiser, model).run(spec.matches, report)
        return Found(params, objective.candidate("best", params), trials, [], model, *_times(schedule))
    assert spec.trials and spec.pick_pairs
    trials = Search(schedule, objective, optimiser, spec.pairs, spec.in_flight, spec.prune).run(spec.trials, report)
    times, finalists = _times(schedule), pick(schedule, objective, trials, spec.finalists, range(spec.pick_pairs))
    ranked = sorted((trial for trial in trials if trial.value is not None), key=worth, reverse=True)
    for trial in ranked[:_MOST_MODELLED] + ranked[_MOST_MODELLED :: len(ranked) // _MOST_MODELLED or 1]:
        model.add(trial)
    return Found(finalists[0].trial.params, finalists[0].candidate, trials, finalists, model, *times)


def _times(schedule: Schedule) -> tuple[float, float | None]:
    return schedule.play_seconds, schedule.worker_seconds / schedule.pool_seconds if schedule.pool_seconds else None
