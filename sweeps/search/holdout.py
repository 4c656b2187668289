"""After the search: pick among the best trials on new seeds, and measure the gain on a third set.

The best of many noisy values is too high, so neither the search's nor the pick's value is the result.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from optuna.trial import TrialState

from ..play.schedule import Schedule
from ..stats.intervals import Estimate, mean_of, score_change, score_of
from ..stats.tally import Floats
from .objective import Candidate, Objective
from .trials import Trial, nothing_worked, worth


@dataclass(frozen=True)
class Finalist:
    trial: Trial
    candidate: Candidate
    value: Estimate  # on the pick's seeds


@dataclass(frozen=True)
class Holdout:
    chosen: Candidate
    default: Candidate
    chosen_value: Estimate
    default_value: Estimate | None  # None, like the gain, if the defaults are withdrawn, or have no value in any match
    gain: Estimate | None
    repeated: bool  # every seed gave the same matches
    default_forfeits: bool = False


def estimate(objective: Objective, samples: Floats) -> Estimate:
    if objective.measure == "fairness":
        return mean_of(samples, unseen_step=1).within(0, 1)
    return score_of(samples) if objective.is_share else mean_of(samples)


def _gain(objective: Objective, differences: Floats, repeated: bool) -> Estimate:
    if repeated or not objective.is_share:
        return mean_of(differences)
    if objective.measure == "score":
        return score_change(differences)
    return mean_of(differences, unseen_step=1).within(-1, 1)


def pick(schedule: Schedule, objective: Objective, trials: Sequence[Trial], most: int, pairs: range) -> list[Finalist]:
    """The best distinct trials, played again. The first is the choice; ties go to the earlier trial."""
    best: dict[object, tuple[Trial, Candidate]] = {}
    for trial in sorted(trials, key=worth, reverse=True):
        if len(best) < most and trial.candidate and trial.state == TrialState.COMPLETE:
            best.setdefault(trial.candidate.identity, (trial, trial.candidate))
    if not best:
        raise nothing_worked()
    for _, candidate in best.values():
        objective.request(schedule, candidate, "pick", pairs)
    schedule.play_all("Picking")
    # As in the search, values under which the agent fails are not worth having.
    sound = [entry for entry in best.values() if not objective.forfeits(schedule.log, entry[1], "pick", pairs)]
    finalists = [
        Finalist(trial, candidate, estimate(objective, objective.samples(schedule.log, candidate, "pick", pairs)))
        for trial, candidate in sound or best.values()
    ]
    return sorted(finalists, key=lambda finalist: (-finalist.value.value, finalist.trial.number))


def hold_out(schedule: Schedule, objective: Objective, chosen: Candidate, pairs: range) -> Holdout:
    default = objective.candidate("default", {})
    candidates = [default] if chosen.identity == default.identity else [chosen, default]
    for candidate in candidates:
        objective.request(schedule, candidate, "holdout", pairs)
    schedule.play_all("Holdout", allow_withdrawals=True)
    if objective.is_withdrawn(schedule, chosen):
        raise schedule.withdrawn[chosen.entrant.player]
    if objective.is_withdrawn(schedule, default) or not objective.is_measured(schedule.log, default, "holdout", pairs):
        value = estimate(objective, objective.samples(schedule.log, chosen, "holdout", pairs))
        return Holdout(chosen, default, value, None, None, repeated=False)
    fixtures = [fixture for candidate in candidates for fixture in objective.fixtures(candidate, "holdout")]
    repeated = all(schedule.log.repeats(fixture.series, pairs) for fixture in fixtures)
    samples = [
        objective.samples(schedule.log, candidate, "holdout", pairs[:1] if repeated else pairs)
        for candidate in candidates
    ]
    gain = _gain(objective, samples[0] - samples[-1], repeated)
    if len(candidates) == 1 or (gain.low is None and not gain.value):
        gain = Estimate(0, 0, 0)
    values = (estimate(objective, samples[index]) for index in (0, -1))
    forfeits = objective.forfeits(schedule.log, default, "holdout", pairs) > 0
    return Holdout(candidates[0], default, next(values), next(values), gain, repeated, forfeits)
