"""Build orders and strength curves as tables and plots."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ....sim.economy.scenario import EconomyScenario
from ....sim.economy.timing import Step, Timing
from ...report.blocks import Block, Cell, Note, Plot, Table, Text
from ...report.page import COLOURS
from ...stats.tally import Floats
from .curves import average, gaps

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GREY = COLOURS[-1]


def clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def amount(strength: float) -> str:
    return f"{strength:,.1f}".removesuffix(".0")


def order_summary(scenario: EconomyScenario, timing: Timing) -> list[Block]:
    rate = scenario.frames_per_second
    rows = [
        [
            step.action,
            clock(step.start_frame / rate),
            clock(step.end_frame / rate),
            f"{step.supply_used:g}/{step.supply:g}",
            str(step.start_frame),
            str(step.end_frame),
        ]
        for step in timing.steps
    ]
    header = ["action", "starts", "ends", "supply", "start frame", "end frame"]
    blocks: list[Block] = [Table("Build order", header, rows, "Supply is as it stands just after the start.")]
    army = ", ".join(f"{number} {name}" for name, number in timing.army.items()) or "no army"
    if not scenario.army:
        blocks.append(
            Text(f"Strength {amount(timing.strength)} ({scenario.objective}) at {scenario.seconds} s: {army}.")
        )
    elif timing.missing:
        blocks.append(Note(f"The army is {timing.missing} short at {scenario.seconds} s: {army}."))
    else:
        blocks.append(Text(f"The army stands after {-timing.strength:.1f} s ({clock(-timing.strength)}): {army}."))
    if timing.skipped:
        blocks.append(Note(f"Skipped, as nothing before them makes them possible: {', '.join(timing.skipped)}."))
    if late := sum(step.end_frame > scenario.seconds * rate for step in timing.steps):
        blocks.append(Note(f"Actions that end after {scenario.seconds} s, and so add no strength: {late}."))
    return blocks


def timeline(scenario: EconomyScenario, timing: Timing) -> Plot:
    kinds = list(dict.fromkeys(step.action for step in timing.steps))
    caption = "A bar for each action; bars that overlap in time are stacked."
    return Plot("Timeline", partial(_draw_timeline, scenario, timing, kinds), caption, (9, 1.1 + 0.36 * len(kinds)))


def _lanes(steps: Sequence[Step]) -> list[list[Step]]:
    lanes: list[list[Step]] = []
    for step in steps:
        free = next((lane for lane in lanes if lane[-1].end_frame <= step.start_frame), None)
        if free is None:
            lanes.append([step])
        else:
            free.append(step)
    return lanes


def _draw_timeline(scenario: EconomyScenario, timing: Timing, kinds: Sequence[str], figure: Figure) -> None:
    axes, rate, labels = figure.subplots(), scenario.frames_per_second, []
    for row, kind in enumerate(kinds):
        steps = [step for step in timing.steps if step.action == kind]
        lanes = _lanes(steps)
        colour = COLOURS[1] if kind in timing.army else COLOURS[2] if kind == scenario.worker else COLOURS[0]
        for place, lane in enumerate(lanes):
            bars = [(step.start_frame / rate, (step.end_frame - step.start_frame) / rate) for step in lane]
            height = 0.8 / len(lanes)
            axes.broken_barh(bars, (row - 0.4 + place * height, height), color=colour, ec="white", linewidth=0.5)
        labels.append(f"{kind} × {len(steps)}")
    if not scenario.army:
        axes.axvline(scenario.seconds, color=_GREY, linestyle=":")
    axes.set_yticks(range(len(kinds)), labels)
    axes.set(xlabel="seconds", xlim=(0, None))
    axes.invert_yaxis()


def convergence(paths: Sequence[Mapping[str, Any]], best: int, measure: str) -> Plot:
    caption = "The best order so far in each restart and, for the restart that won, its current order and temperature."
    return Plot("Convergence", partial(_draw_convergence, paths, best, measure), caption, (9, 5))


def _draw_convergence(paths: Sequence[Mapping[str, Any]], best: int, measure: str, figure: Figure) -> None:
    upper, lower = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    for number, path in enumerate(paths):
        label = "" if number else "best, all restarts"
        upper.plot(path["evaluations"], np.abs(path["best"]), color=_GREY, linewidth=0.7, alpha=0.6, label=label)
    path = paths[best]
    upper.plot(path["evaluations"], np.abs(path["current"]), ".", color=COLOURS[0], markersize=3, label="current")
    upper.plot(path["evaluations"], np.abs(path["best"]), color=COLOURS[1], label="best")
    upper.set(ylabel=measure)
    lower.plot(path["evaluations"], path["temperature"], color=COLOURS[0])
    lower.set(xlabel="evaluations", ylabel="temperature", ylim=(0, None))
    lower.xaxis.set_major_formatter("{x:,.0f}")
    figure.legend(loc="outside upper right", ncols=3)


def curves_table(title: str, races: Sequence[str], seconds: Sequence[int], strengths: Floats) -> Table:
    best, averages, shortfalls = strengths.max(axis=2), average(strengths), gaps(strengths)
    rows: list[list[Cell | str]] = [
        [
            str(deadline),
            *(Cell(amount(averages[race, row]), f"best {amount(best[race, row])}") for race in range(len(races))),
            f"{shortfalls[row]:.1%}",
        ]
        for row, deadline in enumerate(seconds)
    ]
    caption = (
        f"The average of those of {strengths.shape[2]} runs that reach 90% of the best. "
        "The gap is the share by which the weakest average falls short of the strongest."
    )
    return Table(title, ["seconds", *races, "gap"], rows, caption)


def curves_plot(title: str, labels: Sequence[str], seconds: Sequence[int], strengths: Floats) -> Plot:
    caption = "Solid: the best run. Dashed: the average within 90% of the best. Shaded: down to the worst run."
    return Plot(title, partial(_draw_curves, labels, seconds, strengths), caption)


def _draw_curves(labels: Sequence[str], seconds: Sequence[int], strengths: Floats, figure: Figure) -> None:
    axes = figure.subplots()
    for label, runs in zip(labels, strengths, strict=True):
        (line,) = axes.plot(seconds, runs.max(axis=1), marker=".", label=label)
        axes.plot(seconds, average(runs), linestyle="--", color=line.get_color())
        axes.fill_between(seconds, runs.min(axis=1), runs.max(axis=1), color=line.get_color(), alpha=0.12, linewidth=0)
    axes.set(xlabel="deadline, seconds", ylabel="strength", ylim=(0, None))
    axes.legend(axes.lines[::2], labels)


def attempts_plot(attempts: Sequence[tuple[float, float]], chosen: tuple[float, float], tolerance: float) -> Plot:
    caption = "Every set of values that was tried, on the search's seeds."
    return Plot("Gap against change", partial(_draw_attempts, attempts, chosen, tolerance), caption)


def _draw_attempts(
    attempts: Sequence[tuple[float, float]], chosen: tuple[float, float], tolerance: float, figure: Figure
) -> None:
    axes = figure.subplots()
    axes.plot(*np.transpose(attempts), ".", label="tried")
    axes.plot(*chosen, "o", label="chosen")
    axes.axhline(tolerance, color=_GREY, linestyle=":", label="tolerance")
    axes.set(xlabel="summed relative change", ylabel="gap", ylim=(0, None))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:.0%}")
    axes.legend()
