"""The paper's learner, random search and TPE, given the same numbers of matches."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from .....agents.agent import player
from .....sim.battle import GAME
from ....jobs.job import Job
from ....jobs.studies import Findings, play_fixtures
from ....play.entrants import entrant
from ....play.fixture import Entrant, Fixture, named_scenario
from ....report.blocks import Block, Cell, Plot, Table
from ....report.cells import estimate_cell
from ....stats.intervals import Estimate
from .learning import mean_margin
from .settings import SCENARIO, Settings
from .training import Arena, Outcome, SamplerRun, WeightRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OPPONENT = "line"  # of the five weaker ones, the one that the fewest formations beat
# By budget, the rate σ and the floor with which the learner did best against OPPONENT on seeds from 100 up.
_TUNED = {200: (50, 0.001), 2000: (200, 0.01)}


def tuned_learner(arena: Arena, budget: int) -> WeightRun:
    """The weight learner as it was tuned for the nearest budget. A short run needs to settle on a win sooner."""
    rate, floor = _TUNED[min(_TUNED, key=lambda tuned: abs(math.log(tuned / budget)))]
    return WeightRun(arena, budget, rate, floor=floor)


_METHODS: dict[str, Callable[[Arena, int], Callable[[], Outcome]]] = {
    "weights": tuned_learner,
    "random": partial(SamplerRun, sampler="random"),
    "tpe": partial(SamplerRun, sampler="tpe"),
}


def _hold_out(job: Job, settings: Settings, seed: int, budgets: Sequence[int]) -> dict[str, dict[int, Estimate]]:
    """By method and budget, the margin on unseen seeds of the formations that its runs end with."""
    runs = range(settings.runs)
    tasks = {
        (method, budget, run): make(Arena(OPPONENT, seed, f"comparison {budget} {run}"), budget)
        for budget in budgets
        for method, make in _METHODS.items()
        for run in runs
    }
    fixtures, place, opponent = {}, named_scenario(GAME, SCENARIO), entrant(GAME.name, OPPONENT)
    for (method, budget, run), outcome in job.run_all("Comparing", tasks).items():
        chosen = player(GAME.name, "formation", outcome["formation"])
        learned = Entrant(f"{method} {budget} run {run}: {chosen}", chosen)
        fixtures[method, budget, run] = Fixture(place, learned, opponent, seed, "holdout")
    margins = play_fixtures(job, fixtures, settings.pairs, "margin", "Holdout")
    return {
        method: {budget: mean_margin([margins[method, budget, run].mean() for run in runs]) for budget in budgets}
        for method in _METHODS
    }


def compare_methods(job: Job, settings: Settings, seed: int) -> Findings:
    budgets = sorted(set(settings.budgets))
    results = _hold_out(job, settings, seed, budgets)
    rows: list[list[Cell | str]] = [
        [f"{budget:,}", *(estimate_cell(results[method][budget], "+.1f") for method in _METHODS)] for budget in budgets
    ]
    caption = (
        f"The margin against {OPPONENT}, on {settings.pairs} unseen seeds, of the formation that each method ends "
        f"with: the heaviest values, or the best trial. Means of {settings.runs} runs, with 95% intervals over runs. "
        f"The learner's rate and floor were tuned on other seeds, for {' and '.join(f'{n:,}' for n in _TUNED)} matches."
    )
    blocks: list[Block] = [
        Table("The weight learner, random search and TPE", ["matches", *_METHODS], rows, caption),
        Plot("Margin by budget", partial(_draw, results), "The same figures.", (6, 3.5)),
    ]
    figures = {method: {str(budget): asdict(value) for budget, value in row.items()} for method, row in results.items()}
    metrics: dict[str, float | None] = {
        f"{method}_{budget}": value.value for method, row in results.items() for budget, value in row.items()
    }
    return Findings(blocks, {"comparison": figures}, metrics)


def _error_bar(estimate: Estimate) -> tuple[float, float]:
    """Its lengths below and above the value, which differ where the interval ends at the limit of the margin."""
    return 0.0 if estimate.low is None else estimate.value - estimate.low, estimate.half_width


def _draw(results: Mapping[str, Mapping[int, Estimate]], figure: Figure) -> None:
    axes = figure.subplots()
    for index, (method, row) in enumerate(results.items()):
        errors = np.transpose([_error_bar(value) for value in row.values()])
        side_by_side = np.array([*row]) * (1 + 0.06 * (index - 1))
        axes.errorbar(side_by_side, [value.value for value in row.values()], errors, marker="o", label=method)
    axes.set(xscale="log", xlabel="matches", ylabel=f"margin against {OPPONENT}")
    axes.set_xticks([*row], [f"{budget:,}" for budget in row])
    axes.minorticks_off()
