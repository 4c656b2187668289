"""The tables and plots of `train`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from ....jobs.job import Job
from ....ratings.round_robin import RoundRobin
from ....report.blocks import Cell, Plot, Table
from ....report.cells import estimate_cell, score_cell
from ....stats.intervals import Estimate, mean_of, score_of
from .lessons import Curves
from .self_play import GAIN_TO_FIND, OUTCOMES, Generation

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def gauntlet_table(job: Job, gauntlet: RoundRobin, label: str, withdrawn: Sequence[str]) -> Table:
    rows: list[list[Cell | str]] = []
    for scenario in gauntlet.scenarios:
        for fixture in gauntlet.fixtures(scenario):
            series = fixture.series
            scores, margins = (
                job.schedule.log.for_first(series, key, range(gauntlet.pairs)) for key in ("score", "margin")
            )
            opponent = series.second or ""
            if opponent == label:
                opponent, scores, margins = series.first, 1 - scores, -margins
            if opponent not in withdrawn:
                cells = score_cell(score_of(scores), shaded=True), estimate_cell(mean_of(margins), "+z.2f")
                rows.append([scenario.label, opponent, *cells])
    return Table("The new model's gauntlet", ["scenario", "opponent", "score", "margin"], rows, text_columns=2)


def generations_table(generations: Sequence[Generation], pairs: int) -> Table:
    rows: list[list[Cell | str]] = [
        [str(one.number), OUTCOMES[one.verdict], f"{one.test_pairs:,}" if one.verdict else "", elo_cell(one)]
        for one in generations
    ]
    caption = (
        f"A generation is kept if a sequential test, set to find {GAIN_TO_FIND} Elo, shows that it beats the best so "
        f"far. Its Elo over the first is then measured on {pairs:,} other pairs. An exploiter is the script tactics, "
        "tuned against the generation of that number."
    )
    return Table("Generations", ["generation", "outcome", "pairs in the test", "Elo"], rows, caption, text_columns=2)


def elo_cell(generation: Generation) -> Cell:
    elo = Estimate(generation.elo, generation.elo_low, generation.elo_high)
    return estimate_cell(elo, "+z.0f") if generation.verdict else Cell("0")


def elo_plot(generations: Sequence[Generation]) -> Plot:
    return Plot("Elo by generation", partial(_draw_elo, generations), "Over the first generation, with 95% intervals.")


def curves_plot(curves: Curves) -> Plot:
    return Plot(
        "Learning curves", partial(_draw_curves, curves), "The new model's error after each pass over its positions."
    )


def _draw_elo(generations: Sequence[Generation], figure: Figure) -> None:
    axes = figure.subplots()
    for kept, style, label in ((True, "o-", "kept"), (False, "x", "dropped")):
        if some := [one for one in generations if one.kept == kept]:
            errors = [one.elo - one.elo_low for one in some], [one.elo_high - one.elo for one in some]
            axes.errorbar([one.number for one in some], [one.elo for one in some], errors, fmt=style, label=label)
    axes.set(xlabel="generation", ylabel="Elo")
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def _draw_curves(curves: Curves, figure: Figure) -> None:
    axes = figure.subplots()
    for name, values in curves.items():
        axes.plot(range(1, len(values) + 1), values, ".-", label=f"{name} matches")
    axes.set(xlabel="epoch", ylabel="RMSE", ylim=0)
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
