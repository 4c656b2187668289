"""Tables II and III, the learning curves, and the comparison of learning rates."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .....agents.battle.learner import (
    NORMAL_RATE,
    SLOW_RATE,
    WINDOW,
    Rate,
    absolute_performance,
    relative_performance,
    turning_point,
)
from ....jobs.job import Job
from ....jobs.studies import Findings, verdict
from ....report.blocks import Answer, Block, Cell, Plot, Table
from ....report.cells import estimate_cell
from ....report.figures import panels
from ....stats.intervals import Estimate, mean_of
from .settings import KNOWN, MARINES, UNSEEN, Settings
from .training import Arena, Outcome, WeightRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RATES: tuple[Rate, ...] = (NORMAL_RATE, SLOW_RATE, "variable")
_PLACES = KNOWN | UNSEEN
# Wins in games 1-50 and 151-200, mean fitness in the same, and the turning point.
_TABLE_II = {
    "Blekinge": ("48", "50", "+37.8", "+36.6", "22"),
    "UBC": ("23", "47", "-3.8", "+15.5", "71"),
    "WarsawB": ("21", "49", "-5.4", "+17.0", "57"),
    "WarsawA": ("8", "22", "-10.4", "-1.0", ">174"),
    "UM": ("9", "33", "-11.2", "+4.0", ">174"),
    "NUS": ("10", "6", "-27.2", "-31.5", ">200"),
}
_TABLE_III = {
    "WarsawA": ("34", "33", "+5.2", "+4.8", "22"),
    "UM": ("40", "42", "+7.9", "+8.9", "23"),
    "NUS": ("0", "2", "-39.5", "-37.5", ">200"),
}
_TERMS = {
    "fitness": "The learner's surviving marines, less the enemy's.",
    "turn": "The game from which the learner mostly wins.",
}


class Performance:
    """The paper's three measures, as means over runs."""

    def __init__(self, runs: Sequence[Outcome]) -> None:
        self.fitness = np.array([run["fitness"] for run in runs])
        games = self.fitness.shape[1]
        quarters = self.fitness[:, : games // 4], self.fitness[:, -(games // 4) :]
        wins = [np.array([absolute_performance(run) for run in runs], float) for runs in quarters]
        self.wins = [mean_of(counts, unseen_step=1).within(0, games // 4) for counts in wins]
        self.relative = [mean_margin([relative_performance(run) for run in runs]) for runs in quarters]
        self.turning_points = [turning_point(run) for run in self.fitness]
        self.turning_point = float(np.mean([game or games for game in self.turning_points]))

    def turn_text(self) -> str:
        return f"{'>' * (None in self.turning_points)}{self.turning_point:.0f}"

    def cells(self) -> list[Cell | str]:
        wins = (estimate_cell(value, ".0f") for value in self.wins)
        return [*wins, *(estimate_cell(value, "+.1f") for value in self.relative), self.turn_text()]

    def figures(self) -> dict[str, Any]:
        measures = {"wins": self.wins, "fitness": self.relative}
        return {"turning_points": self.turning_points} | {
            f"{name}_{quarter}": asdict(value)
            for name, values in measures.items()
            for quarter, value in zip(("first", "last"), values, strict=True)
        }


def mean_margin(margins: Sequence[float]) -> Estimate:
    """Over runs, with an interval that stays within the possible margins."""
    return mean_of(np.array(margins)).within(-MARINES, MARINES)


def learn_from_nothing(job: Job, settings: Settings, seed: int) -> tuple[Findings, dict[str, list[Outcome]]]:
    """Also returns each opponent's runs at the normal rate."""
    numbers = range(settings.runs)
    tasks = {
        (opponent, rate, run): WeightRun(
            Arena(opponent, seed, f"learning {opponent} {run}"), settings.games, rate, floor=settings.floor
        )
        for opponent in _PLACES
        for rate in _RATES
        for run in numbers
    }
    outcomes = job.run_all("Learning", tasks)
    by_rate = {
        rate: {opponent: Performance([outcomes[opponent, rate, run] for run in numbers]) for opponent in _PLACES}
        for rate in _RATES
    }
    beaten = sum(verdict(one.relative[1]) == "holds" for one in by_rate[NORMAL_RATE].values())
    blocks: list[Block] = [
        Answer(
            f"After {settings.games} games, the learned formation clearly beats {beaten} of {len(_PLACES)} opponents."
        ),
        _table("Table II: learning from neutral weights", by_rate[NORMAL_RATE], _TABLE_II, settings),
        _rates_table(by_rate),
        Plot(
            "Learning curves",
            partial(_draw_curves, by_rate),
            f"Fitness over the last {WINDOW} games, as a mean of {settings.runs} runs, at each learning rate.",
            (9, 5),
        ),
    ]
    figures = {
        str(rate): {opponent: performance.figures() for opponent, performance in row.items()}
        for rate, row in by_rate.items()
    }
    trained = {opponent: [outcomes[opponent, NORMAL_RATE, run] for run in numbers] for opponent in _PLACES}
    return Findings(blocks, {"learning": figures}), trained


def learn_from_models(job: Job, settings: Settings, seed: int, starts: Mapping[str, list[Outcome]]) -> Findings:
    """`starts` holds, for each unseen opponent and each run, a run against the known one that it was taken for."""
    tasks = {
        (opponent, run): WeightRun(
            Arena(opponent, seed, f"transfer {opponent} {run}"),
            settings.games,
            weights=start["weights"],
            floor=settings.floor,
        )
        for opponent, runs in starts.items()
        for run, start in enumerate(runs)
    }
    outcomes = job.run_all("Learning from models", tasks)
    rows = {opponent: Performance([outcomes[opponent, run] for run in range(settings.runs)]) for opponent in starts}
    table = _table(
        "Table III: starting from the weights learned against the likeliest model", rows, _TABLE_III, settings
    )
    return Findings([table], {"transfer": {opponent: performance.figures() for opponent, performance in rows.items()}})


def _table(
    title: str, ours: Mapping[str, Performance], paper: Mapping[str, Sequence[str]], settings: Settings
) -> Table:
    rows: list[list[Cell | str]] = []
    for opponent, performance in ours.items():
        rows += [[opponent, *performance.cells()], [f"· paper, {_PLACES[opponent]}", *paper[_PLACES[opponent]]]]
    caption = (
        f"The first and last {settings.games // 4} of {settings.games} games (the paper: 50 of 200), as means of "
        f"{settings.runs} runs with 95% intervals. > marks a mean in which some run never turned. Our opponents are "
        "stand-ins, so the paper's rows are for orientation only."
    )
    return Table(
        title,
        ["opponent", "wins first", "wins last", "fitness first", "fitness last", "turn"],
        rows,
        caption,
        terms=_TERMS,
    )


def _rates_table(by_rate: Mapping[Rate, Mapping[str, Performance]]) -> Table:
    header = ["opponent", *(text for rate in by_rate for text in (f"σ {rate}", "turn"))]
    rows: list[list[Cell | str]] = [[opponent] for opponent in _PLACES]
    for performances in by_rate.values():
        for row, performance in zip(rows, performances.values(), strict=True):
            row += [estimate_cell(performance.relative[1], "+.1f"), performance.turn_text()]
    caption = "Fitness in the last quarter, and the turning point. The paper gives no figures, and prefers σ = 200."
    return Table("Learning rates", header, rows, caption)


def _draw_curves(by_rate: Mapping[Rate, Mapping[str, Performance]], figure: Figure) -> None:
    for axes, opponent in zip(panels(figure, len(_PLACES), 3, on_phone=2, sharey=True), _PLACES, strict=True):
        for rate, performances in by_rate.items():
            fitness = performances[opponent].fitness.mean(axis=0)
            window = min(WINDOW, len(fitness))
            smooth = np.convolve(fitness, np.ones(window) / window, "valid")
            axes.plot(range(window, len(fitness) + 1), smooth, label=f"σ {rate}")
        axes.axhline(0, color="0.8", linewidth=0.8, zorder=0)
        axes.set(title=opponent, xlabel="game", ylabel="fitness", ylim=(-50, 50))
