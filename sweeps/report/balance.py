"""How fair scenarios are, as tables, curves and heat maps."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..stats.intervals import Estimate
from . import terms
from .blocks import Block, Cell, Plot, Table
from .cells import estimate_cell, number, score_cell
from .fairness import Balance, Curve
from .figures import COLOURS, as_label, panels, wrapped
from .standings import means_tables

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_EVEN = {"score": 0.5, "margin": 0.0}
_MOST_LABELLED_ACROSS = 12


def balance_table(rows: Sequence[Balance], stats: Sequence[str], margin: str) -> Table:
    columns = {
        "score": [score_cell(row.score, shaded=True) for row in rows],
        "margin": [_cell(row.margin, "+z.2f") for row in rows],
        "change of score": [_cell(row.score_change, "+z.1%") for row in rows],
        "change of margin": [_cell(row.margin_change, "+z.2f") for row in rows],
    } | {name: [_cell(row.statistics.get(name), "z.2f") for row in rows] for name in stats if name not in _EVEN}
    shown = {name: cells for name, cells in columns.items() if any(cell.text for cell in cells)}
    lines = [[row.scenario, row.agent, *cells] for row, *cells in zip(rows, *shown.values(), strict=True)]
    caption = (
        "Each agent plays against itself, so a fair scenario gives side 0 a score of 50%. "
        "Changes are from the first scenario, on the same starts. Those of the score are in percentage points."
    )
    meanings = (
        terms.SCORE | (terms.margin(margin) if "margin" in shown else {}) | terms.statistics(stats) | terms.INTERVAL
    )
    return Table("Side 0 in self-play", ["scenario", "agent", *shown], lines, caption, 2, meanings)


def _cell(estimate: Estimate | None, form: str) -> Cell:
    return estimate_cell(estimate, form) if estimate else Cell()


def balance_plots(rows: Sequence[Balance], curves: Sequence[Curve], stats: Sequence[str]) -> list[Block]:
    measures = [name for name in dict.fromkeys([*_EVEN, *stats]) if any(row.measure(name) for row in rows)]
    plots: list[Block] = []
    for curve in curves:
        own = [row for row in rows if row.scenario in curve.values]
        title = f"Side 0 in {curve.name}, by {' and '.join(curve.keys)}"
        if len(curve.keys) == 1:
            plots.append(
                _plot(
                    title,
                    partial(_draw_curves, curve, own),
                    measures,
                    3.2,
                    "The dashed line is an even fight, and a band is the 95% interval.",
                )
            )
            continue
        for agent in dict.fromkeys(row.agent for row in own):
            draw = partial(_draw_heat_map, curve, [row for row in own if row.agent == agent])
            caption = "Blue favours side 0, and orange side 1. Along the line, if there is one, the fight is even."
            plots.append(_plot(f"{title}, with {agent}", draw, measures, 4, caption))
    if stats and not curves:
        plots.append(_plot("By scenario", partial(_draw_points, rows), measures, 1 + 0.45 * len(rows)))
    return plots


def statistics_tables(rows: Sequence[Balance]) -> list[Block]:
    means = {
        f"{row.agent} on {row.scenario}": {name: one.value for name, one in row.statistics.items()} for row in rows
    }
    return means_tables(means, "")


def _plot(title: str, draw: Any, measures: Sequence[str], height: float, caption: str = "") -> Plot:
    """With a panel for each measure, two across."""
    lines, across = (len(measures) + 1) // 2, min(len(measures), 2)

    def draw_panels(figure: Figure) -> None:
        for measure, axes in zip(measures, panels(figure, len(measures), across), strict=True):
            draw(measure, axes)

    return Plot(title, draw_panels, caption, (5 * across + (across == 1), height * lines))


def _numbers(estimate: Estimate | None) -> list[float | None]:
    return [estimate.value, estimate.low, estimate.high] if estimate else [None] * 3


def _draw_curves(curve: Curve, rows: Sequence[Balance], measure: str, axes: Axes) -> None:
    for agent in dict.fromkeys(row.agent for row in rows):
        points = [(*curve.values[row.scenario], *_numbers(row.measure(measure))) for row in rows if row.agent == agent]
        x, value, low, high = np.array(sorted(points, key=lambda point: point[0] or 0), float).T
        axes.plot(x, value, ".-", label=as_label(agent))
        axes.fill_between(x, low, high, alpha=0.2)
    if measure in _EVEN:
        axes.axhline(_EVEN[measure], color="grey", linewidth=0.7, linestyle="--")
    if measure == "score":
        axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set(xlabel=curve.keys[0], ylabel=measure)


def _draw_points(rows: Sequence[Balance], measure: str, axes: Axes) -> None:
    value, low, high = np.array([_numbers(row.measure(measure)) for row in rows], float).T
    axes.errorbar(value, range(len(rows)), xerr=np.nan_to_num([value - low, high - value]), fmt=".")
    axes.set_yticks(range(len(rows)), [wrapped(f"{row.agent} on {row.scenario}", 2) for row in rows])
    axes.set(xlabel=measure, ylim=(len(rows) - 0.5, -0.5))


def _draw_heat_map(curve: Curve, rows: Sequence[Balance], measure: str, axes: Axes) -> None:
    from matplotlib.colors import CenteredNorm, LinearSegmentedColormap

    xs, ys = (sorted(set(axis)) for axis in zip(*curve.values.values(), strict=True))
    values, scores = np.full((2, len(ys), len(xs)), np.nan)
    for row in rows:
        x, y = curve.values[row.scenario]
        values[ys.index(y), xs.index(x)], scores[ys.index(y), xs.index(x)] = (
            _numbers(row.measure(measure))[0],
            row.score.value,
        )
    colours = LinearSegmentedColormap.from_list(
        "", [COLOURS[1], "white", COLOURS[0]] if measure in _EVEN else ["white", COLOURS[2]]
    )
    scale = CenteredNorm(_EVEN[measure], 0.5 if measure == "score" else None) if measure in _EVEN else None
    mesh = axes.pcolormesh(xs, ys, values, shading="nearest", cmap=colours, norm=scale, alpha=0.85)
    axes.figure.colorbar(mesh, ax=axes, location="top", label=measure, format="{x:.0%}" if measure == "score" else None)
    if min(len(xs), len(ys)) > 1 and np.nanmin(scores) < 0.5 < np.nanmax(scores):
        axes.contour(xs, ys, scores, [0.5], colors="black")
    if max(values.shape) <= _MOST_LABELLED_ACROSS:
        backing = {
            "color": "white",
            "alpha": 0.6,
            "linewidth": 0,
            "pad": 0.5,
        }  # or the fair line would hide a minus sign
        for line, column in np.argwhere(np.isfinite(values)):
            value = values[line, column]
            text = f"{100 * value:.0f}" if measure == "score" else number(float(f"{value:.2g}"))
            axes.text(xs[column], ys[line], text, ha="center", va="center", fontsize=7.5, bbox=backing, in_layout=False)
        axes.set(xticks=xs, yticks=ys)
    axes.set(xlabel=curve.keys[0], ylabel=curve.keys[1])
