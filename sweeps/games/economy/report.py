"""Build orders and strength curves as tables and plots."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ....sim.economy.scenario import EconomyScenario
from ....sim.economy.timing import Step, Timing
from ...report.blocks import Answer, Block, Cell, Note, Plot, Table
from ...report.cells import estimate_cell, listed
from ...report.figures import COLOURS, as_label
from ...stats.intervals import Estimate
from ...stats.tally import Floats
from .curves import average, gaps

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GREY = COLOURS[-1]
_STRENGTHS = {
    "attack": "a unit's damage in one attack",
    "dps": "a unit's damage a second",
    "mix": "a blend of a unit's damage a second, hit points and range",
}


def clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def amount(strength: float) -> str:
    return f"{strength:,.1f}".removesuffix(".0")


def strength_of(scenario: EconomyScenario) -> str:
    return f"Strength is {_STRENGTHS[scenario.objective]}, summed over the fighting units that are finished in time."


def _army_built(scenario: EconomyScenario, timing: Timing) -> Answer:
    army = listed([f"{number} {name}" for name, number in timing.army.items()] or ["no army"], len(timing.army) + 1)
    if not scenario.army:
        return Answer(
            f"By {clock(scenario.seconds)} this order builds {army}, for a strength of {amount(timing.strength)}."
        )
    if timing.missing:
        return Answer(f"The army is {timing.missing} short at {clock(scenario.seconds)}: this order builds {army}.")
    return Answer(f"The army stands after {-timing.strength:.1f} s ({clock(-timing.strength)}): {army}.")


def which_is_stronger(races: Sequence[str], seconds: Sequence[int], strengths: Floats, gap: Estimate) -> Answer:
    """`strengths` is shaped [race, deadline, run]."""
    led: dict[tuple[str, ...], list[str]] = {}
    for deadline, column in zip(seconds, average(strengths).T, strict=True):
        led.setdefault(tuple(races[race] for race in np.flatnonzero(column == column.max()).tolist()), []).append(
            str(deadline)
        )
    leaders = [
        f"{listed(best)} {'is the strongest' if len(best) == 1 else 'are level'} at "
        + ("every deadline" if len(own) == len(seconds) > 1 else f"{listed(own, 8)} s")
        for best, own in led.items()
    ]
    behind = f"The weakest race is {estimate_cell(gap, '.1%')} behind the strongest, on average."
    return Answer(f"{'; '.join(leaders)}. {behind}")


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
    meanings = {
        "supply": "The room for units that is used, and all that there is, just after the start.",
        "frame": f"The game's step. {rate:g} make a second.",
    }
    blocks: list[Block] = [_army_built(scenario, timing), Table("Build order", header, rows, terms=meanings)]
    if timing.skipped:
        blocks.append(Note(f"Skipped, as nothing before them makes them possible: {', '.join(timing.skipped)}."))
    if late := sum(step.end_frame > scenario.seconds * rate for step in timing.steps):
        blocks.append(Note(f"Actions that end after {scenario.seconds} s, and so add no strength: {late}."))
    return blocks


def timeline(scenario: EconomyScenario, timing: Timing) -> Plot:
    kinds = list(dict.fromkeys(step.action for step in timing.steps))
    caption = (
        "A bar for each action, from its start to its end. The army is orange, workers are green, and the rest is blue."
    )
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
    caption = (
        "How the search improved. It starts afresh several times, and the coloured marks are those of the start that "
        "won. The higher its temperature, the more readily it tries a worse order."
    )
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
    lower.set(xlabel="orders tried", ylabel="temperature", ylim=(0, None))
    lower.locator_params(axis="x", nbins=4)
    lower.xaxis.set_major_formatter("{x:,.0f}")


def curves_table(title: str, races: Sequence[str], seconds: Sequence[int], strengths: Floats) -> Table:
    best, averages, shortfalls = strengths.max(axis=2), average(strengths), gaps(strengths)
    rows: list[list[Cell | str]] = [
        [
            str(deadline),
            *(
                Cell(
                    amount(averages[race, row]),
                    f"best {amount(best[race, row])}",
                    numbers=(averages[race, row], None, None),
                )
                for race in range(len(races))
            ),
            f"{shortfalls[row]:.1%}",
        ]
        for row, deadline in enumerate(seconds)
    ]
    caption = (
        f"The army that each can build by a deadline: the average of those of {strengths.shape[2]} searches "
        "that reach 90% of the best. "
        "The gap is the share by which the weakest average falls short of the strongest."
    )
    return Table(title, ["seconds", *races, "gap"], rows, caption)


def curves_plot(title: str, labels: Sequence[str], seconds: Sequence[int], strengths: Floats) -> Plot:
    caption = "Solid: the best run. Dashed: the average within 90% of the best. Shaded: down to the worst run."
    return Plot(title, partial(_draw_curves, labels, seconds, strengths), caption)


def _draw_curves(labels: Sequence[str], seconds: Sequence[int], strengths: Floats, figure: Figure) -> None:
    axes = figure.subplots()
    for label, runs in zip(labels, strengths, strict=True):
        (line,) = axes.plot(seconds, runs.max(axis=1), marker=".", label=as_label(label))
        axes.plot(seconds, average(runs), linestyle="--", color=line.get_color())
        axes.fill_between(seconds, runs.min(axis=1), runs.max(axis=1), color=line.get_color(), alpha=0.12, linewidth=0)
    axes.set(xlabel="deadline, seconds", ylabel="strength", ylim=(0, None))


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
