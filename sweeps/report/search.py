"""A sweep as tables and plots."""

import heapq
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from optuna.distributions import CategoricalDistribution
from optuna.trial import TrialState

from ..search.holdout import Finalist, Holdout
from ..search.objective import Aim, Objective, value_name
from ..search.space import Space
from ..search.trials import Trial, worth
from ..stats.intervals import Estimate, mean_of, score_of
from ..stats.tally import Floats
from ..store.match_log import MatchLog
from . import terms
from .blocks import Answer, Block, Cell, Note, Plot, Table, Text
from .cells import estimate_cell, listed, number, score_cell
from .effects import panels_size, parameter_panels, shown
from .figures import COLOURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FAIR_SCORE = 0.53  # a side that is shown to score more has an advantage
_FAIRNESS = "100% if both sides score equally when the agent plays itself, and 0% if one side always wins."
_FEW_SEEDS = "Each plays only a few matches, so a single value says little."
_MARKS = {TrialState.PRUNED: ("stopped early", "#b9bfca"), TrialState.COMPLETE: ("played to the end", COLOURS[0])}
_MOST_LIVE = 10
_MOST_TOLD = 6  # parameters in the answer


def _cell(objective: Objective, value: Estimate) -> Cell:
    return score_cell(value) if objective.is_share else estimate_cell(value, "+z.2f")


def sweep_answer(objective: Objective, holdout: Holdout, chosen: Mapping[str, Any]) -> Answer:
    """`chosen` has the parameters that matter most first."""
    values = listed([f"{name}={shown(value)}" for name, value in chosen.items()], _MOST_TOLD)
    result = f"{value_name(objective.measure)} is {_cell(objective, holdout.chosen_value)}"
    if not holdout.gain or not holdout.default_value:
        return Answer(f"Use {values}. On matches that the search never saw, the {result}.")
    if holdout.chosen.identity == holdout.default.identity:
        return Answer(f"Keep the defaults, since the search found nothing better. With them, the {result}.")
    low, high = (holdout.gain.value if end is None else end for end in (holdout.gain.low, holdout.gain.high))
    against = f"the {result}, against {_cell(objective, holdout.default_value).text} with the defaults"
    if low > 0:
        return Answer(f"Use {values}. On matches that the search never saw, {against}.")
    finding = "did worse" if high < 0 else "did not prove better"
    return Answer(f"Keep the defaults. The search chose {values}, but on new matches that {finding}: {against}.")


def _meaning(objective: Objective, margin: str) -> dict[str, str]:
    aim = Aim.read(objective.measure)
    if objective.measure == "fairness":
        return {"fairness": _FAIRNESS}
    if aim.target is not None:
        return {"closeness": f"Minus the distance of the mean {aim.statistic} from {aim.target:g}, so 0 is best."}
    if aim.statistic == "margin":
        return (
            {"margin": f"What the player achieves: {margin}."}
            if objective.is_solo and not objective.opponents
            else terms.margin(margin)
        )
    return terms.SCORE if objective.is_share else terms.statistics([aim.statistic])


def holdout_summary(
    objective: Objective, holdout: Holdout, log: MatchLog, pairs: range, best: str, margin: str
) -> list[Block]:
    measure, gain = value_name(objective.measure), holdout.gain
    form = "+z.1%" if objective.is_share else "+z.2f"
    rows: list[list[Cell | str]] = [["best", _cell(objective, holdout.chosen_value)]]
    if gain and holdout.default_value:
        rows += [["default", _cell(objective, holdout.default_value)], ["gain", estimate_cell(gain, form)]]
    caption = (
        f"The chosen values and the defaults, on {len(pairs):,} starts for each scenario that the search never saw. "
        "So luck in the search does not flatter these figures."
    )
    blocks: list[Block] = [
        Table("Holdout", ["", measure], rows, caption, terms=_meaning(objective, margin) | terms.INTERVAL)
    ]
    if holdout.repeated:
        blocks.append(Note("Every seed gave the same matches, so this rests on one seed for each scenario."))
    if gain and holdout.default_forfeits:
        blocks.append(Note("With its defaults the agent forfeits matches, and those count against them."))
    if not gain:
        blocks.append(Note("With its defaults the agent always fails, so they have no result."))
    elif holdout.chosen.identity == holdout.default.identity:
        blocks.append(Note("The search found no gain over the defaults. A small one needs more matches to show."))
    elif (gain.value if gain.low is None else gain.low) <= 0:
        worse = (gain.value if gain.high is None else gain.high) < 0
        hint = " A small one needs a larger holdout to show." if gain.value > 0 else ""
        blocks.append(
            Note("The defaults did better." if worse else f"The holdout shows no gain over the defaults.{hint}")
        )
    if objective.target is not None:
        blocks += _means_reached(objective, holdout, log, pairs)
    varied = [new.label for new, old in zip(holdout.chosen.scenarios, objective.scenarios, strict=True) if new != old]
    return [*blocks, Text(" on ".join(filter(None, [f"Chosen by the search: {best}", ", ".join(varied)])))]


def _means_reached(objective: Objective, holdout: Holdout, log: MatchLog, pairs: range) -> list[Block]:
    """For fairness or a target: which side of it the chosen values lie on, in each scenario."""
    blocks: list[Block] = []
    signed = objective.signed_samples(log, holdout.chosen, "holdout", pairs)
    for scenario, samples in zip(objective.scenarios, signed, strict=True):
        if objective.measure != "fairness":
            statistic = Aim.read(objective.measure).statistic
            blocks.append(Text(f"On {scenario.label}, the mean {statistic} is now {number(samples.mean())}."))
            continue
        winner = int(samples.mean() < 0.5)
        if ((score := score_of(1 - samples if winner else samples)).low or 0) > _FAIR_SCORE:
            sentence = f"No fair point was found for {scenario.label}: side {winner} still scores {score.value:.0%}."
            blocks.append(Note(sentence))
        else:
            blocks.append(Text(f"On {scenario.label}, side 0 now scores {samples.mean():.1%}."))
    return blocks


def holdout_details(objective: Objective, holdout: Holdout, log: MatchLog, pairs: range) -> Table:
    columns = ["score", "margin"] if objective.opponents or objective.is_self_play else ["margin"]
    sides = {"best": holdout.chosen} | ({"default": holdout.default} if holdout.gain else {})
    pairs = pairs[:1] if holdout.repeated else pairs
    results = {
        (title, column): objective.results(log, candidate, "holdout", pairs, column)
        for column in columns
        for title, candidate in sides.items()
    }
    results = {key: values for key, values in results.items() if np.isfinite(values).all()}
    opponents = [opponent.label for opponent in objective.opponents] or [""]
    rows: list[list[Cell | str]] = [
        [
            ", against ".join(filter(None, [f"on {scenario.label}", opponent])),
            *(_plain_cell(column, values[row, place]) for (_, column), values in results.items()),
        ]
        for row, scenario in enumerate(objective.scenarios)
        for place, opponent in enumerate(opponents)
    ]
    caption = "Side 0's results in self-play." if objective.is_self_play else ""
    return Table("Holdout in detail", ["", *(f"{column}, {title}" for title, column in results)], rows, caption)


def _plain_cell(column: str, samples: Floats) -> Cell:
    return score_cell(score_of(samples)) if column == "score" else estimate_cell(mean_of(samples), "+z.2f")


def finalists_table(objective: Objective, finalists: Sequence[Finalist]) -> Table:
    rows: list[list[Cell | str]] = [
        [
            str(finalist.trial.number),
            _values(finalist.trial),
            _cell(objective, Estimate(worth(finalist.trial), None, None)),
            _cell(objective, finalist.value),
        ]
        for finalist in finalists
    ]
    caption = "The first was chosen. Both columns flatter it, since it was chosen by them."
    return Table("Finalists", ["trial", "parameters", "in the search", "on new seeds"], rows, caption, text_columns=2)


def _values(trial: Trial) -> str:
    return ", ".join(f"{name}={shown(value)}" for name, value in trial.params.items())


def trials_so_far(objective: Objective, trials: Sequence[Trial]) -> tuple[list[str], list[Block]]:
    """Lines for the terminal, and blocks for the page. Of the trials with the most matches, the best come first."""
    complete = (trial for trial in trials if trial.state == TrialState.COMPLETE)
    best = heapq.nlargest(_MOST_LIVE, complete, key=lambda trial: (trial.pairs, worth(trial)))
    rows: list[list[Cell | str]] = [
        [str(trial.number), _values(trial), _cell(objective, Estimate(worth(trial), None, None))] for trial in best
    ]
    caption = "Luck flatters the best of many trials. The choice will be checked on new matches at the end."
    table = Table("The best trials so far", ["trial", "parameters", value_name(objective.measure)], rows, caption, 2)
    return [f"trial {number}: {value} with {values}" for number, values, value in rows[:1]], [table]


def search_plots(measure: str, space: Space, trials: Sequence[Trial], has_shared_seeds: bool) -> list[Block]:
    caption = "A trial is one set of values. " + (
        "One that did badly was stopped early, so it rests on fewer matches." if has_shared_seeds else _FEW_SEEDS
    )
    return [
        Plot("History", partial(_draw_history, measure, trials, has_shared_seeds), caption, (9, 3.2)),
        Plot("Trials by parameter", partial(_draw_slices, measure, space, trials), size=panels_size(space)),
    ]


def _scatter(axes: Axes, trials: Sequence[Trial], places: Sequence[float]) -> None:
    for state, (label, colour) in _MARKS.items():
        points = [(place, trial.value) for place, trial in zip(places, trials, strict=True) if trial.state == state]
        if points:
            x, y = np.array(points).T
            axes.plot(x, y, ".", color=colour, label=label, markersize=5)


def _draw_history(measure: str, trials: Sequence[Trial], has_shared_seeds: bool, figure: Figure) -> None:
    axes, numbers = figure.subplots(), range(len(trials))
    _scatter(axes, trials, numbers)
    if has_shared_seeds:
        best = np.maximum.accumulate([*map(worth, trials)])
        axes.step(numbers, best, where="post", color=COLOURS[1], label="best so far")
    axes.set(xlabel="trial", ylabel=f"{measure} in the search")
    axes.locator_params(axis="x", integer=True)


def _draw_slices(measure: str, space: Space, trials: Sequence[Trial], figure: Figure) -> None:
    for name, axes in parameter_panels(figure, space, [*space.distributions], measure).items():
        distribution = space.distributions[name]
        places = np.array([distribution.to_internal_repr(trial.params[name]) for trial in trials], float)
        if isinstance(distribution, CategoricalDistribution):
            places += np.random.default_rng(0).uniform(-0.25, 0.25, len(places))
        _scatter(axes, trials, [*places])
