"""Test scenarios 2 and 3: the penalty against the grid's size and its states, in the open and under fog."""

from dataclasses import asdict
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from ....jobs.studies import Findings
from ....report.blocks import Block, Cell, Plot, Table
from ....report.cells import estimate_cell
from ....report.figures import panels
from ....stats.intervals import Estimate
from .marking import FILTER, MEASURES, NAIVES, WEATHERS, Marks, grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TITLES = {"open": "Test 2: penalty in the open", "fog": "Test 3: penalty under fog"}


def compare_sizes(marks: Marks) -> Findings:
    sizes, states = sorted(set(marks.settings.grids)), sorted(set(marks.settings.states))
    blocks: list[Block] = []
    for weather in WEATHERS:
        rows: list[list[Cell | str]] = [
            [
                f"{size}x{size}",
                *(estimate_cell(marks.mean("penalty", grid(size, count), weather), ".2f") for count in states),
            ]
            for size in sizes
        ]
        caption = "Models on percentages, as in the paper. The report's plots have those on counts too."
        blocks.append(Table(_TITLES[weather], ["grid", *(f"{count} states" for count in states)], rows, caption))
    caption = "Bars and bands are 95% intervals over the test matches."
    blocks += [
        Plot("Penalty against grid size", partial(_draw, marks, sizes, states, True), caption, (9, 6)),
        Plot("Penalty against states", partial(_draw, marks, states, sizes, False), caption, (9, 6)),
    ]
    figures = {
        weather: {str(one): asdict(marks.mean("penalty", one, weather)) for one in marks.values["penalty"]}
        for weather in WEATHERS
    }
    return Findings(blocks, {"penalties": figures})


def _low(mean: Estimate) -> float:
    return mean.value if mean.low is None else mean.low


def _draw(marks: Marks, along: list[int], lines: list[int], by_size: bool, figure: Figure) -> None:
    grid_of_axes = panels(figure, len(MEASURES) * len(WEATHERS), len(WEATHERS), sharey=True)
    for axes, (measure, weather) in zip(grid_of_axes, product(MEASURES, WEATHERS), strict=True):
        for line in lines:
            models = [grid(x, line, measure) if by_size else grid(line, x, measure) for x in along]
            means = [marks.mean("penalty", model, weather) for model in models]
            label = f"{line} states" if by_size else f"{line}x{line}"
            widths = [[mean.value - _low(mean) for mean in means], [mean.half_width for mean in means]]
            axes.errorbar(along, [mean.value for mean in means], widths, marker=".", label=label)
        for label, candidate, style in (("naive", marks.best(NAIVES, weather), "--"), ("filter", FILTER, "-")):
            mean = marks.mean("penalty", candidate, weather)
            axes.axhline(mean.value, color="black", linestyle=style, linewidth=1, label=label)
            axes.axhspan(_low(mean), mean.value + mean.half_width, color="0.9", zorder=0)
        axes.set(title=f"{weather}, {measure}", xlabel="cells each way" if by_size else "states", ylabel="mean penalty")
        axes.set_xticks(along)
    axes.set_ylim(bottom=0)
