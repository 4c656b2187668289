"""Test scenario 1: what each identifier answers as the army changes its strategy."""

from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from .....agents.minirts.answers import ATTACKING, DEFENDING, UNIDENTIFIED
from ....jobs.studies import Findings
from ....report.blocks import Block, Cell, Plot, Table
from ....report.cells import estimate_cell
from .marking import FILTER, IN_THE_TIMELINES, NAIVES, Candidate, Marks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = {"penalty": ("penalty", ".2f"), "right": ("right", ".1%"), "delay": ("seconds to identify", ".1f")}
_GENERAL = {ATTACKING: "some attack", DEFENDING: "some defence", UNIDENTIFIED: "not identified"}


def follow_in_time(marks: Marks) -> Findings:
    shown = [marks.best(NAIVES, "open"), *IN_THE_TIMELINES, FILTER]
    results = {str(one): {name: marks.mean(name, one, "open") for name in _COLUMNS} for one in shown}
    rows: list[list[Cell | str]] = [
        [label, *(estimate_cell(row[name], form) for name, (_, form) in _COLUMNS.items())]
        for label, row in results.items()
    ]
    caption = (
        "The time runs from a change to the first right answer, or to the next change. "
        "The paper found the naive identifier and 3x3x3 worse than 9x9x9 and 11x11x9, and could not part those two."
    )
    header = ["identifier", *(title for title, _ in _COLUMNS.values())]
    blocks: list[Block] = [
        Table("Test 1: following one army in the open", header, rows, caption),
        Plot("Timelines", partial(_draw, marks, shown), "The first test match. The true strategy is grey.", (9, 10)),
    ]
    figures = {label: {name: asdict(value) for name, value in row.items()} for label, row in results.items()}
    return Findings(blocks, {"timelines": figures})


def _draw(marks: Marks, shown: list[Candidate], figure: Figure) -> None:
    for axes, candidate in zip(figure.subplots(len(shown), sharex=True), shown, strict=True):
        answers = marks.answers[candidate]
        names = dict(enumerate(marks.strategies)) | {key: name for key, name in _GENERAL.items() if key in answers}
        axes.plot(marks.truth, drawstyle="steps-post", color="0.8", linewidth=6)
        axes.plot([[*names].index(answer) for answer in answers], drawstyle="steps-post")
        axes.set_yticks(range(len(names)), names.values(), fontsize="small")
        axes.set_title(str(candidate), loc="left")
        axes.invert_yaxis()
    axes.set(xlabel="seconds")
