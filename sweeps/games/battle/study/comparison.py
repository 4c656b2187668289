"""The paper's learner, random search and TPE, given the same numbers of matches."""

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
from ....stats.intervals import Estimate, mean_of
from .settings import SCENARIO, Settings
from .training import Arena, Outcome, SamplerRun, WeightRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OPPONENT = "line"  # of the five weaker ones, the one that the fewest formations beat
_METHODS: dict[str, Callable[[Arena, int], Callable[[], Outcome]]] = {
    "weights": WeightRun,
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
        method: {budget: mean_of(np.array([margins[method, budget, run].mean() for run in runs])) for budget in budgets}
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
        f"with: the heaviest values, or the best trial. Means of {settings.runs} runs, with 95% intervals over runs."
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


def _draw(results: Mapping[str, Mapping[int, Estimate]], figure: "Figure") -> None:
    axes = figure.subplots()
    for index, (method, row) in enumerate(results.items()):
        errors = [value.half_width for value in row.values()]
        side_by_side = np.array([*row]) * (1 + 0.06 * (index - 1))
        axes.errorbar(side_by_side, [value.value for value in row.values()], errors, marker="o", label=method)
    axes.set(xscale="log", xlabel="matches", ylabel=f"margin against {OPPONENT}")
    axes.set_xticks([*row], [f"{budget:,}" for budget in row])
    axes.minorticks_off()
    axes.legend()
