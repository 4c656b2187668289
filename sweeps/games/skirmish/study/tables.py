"""Tables 7.1 to 7.11, with the thesis's values beside ours."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from .....sim.documents import read_document
from ....jobs.studies import Findings
from ....report.blocks import Block, Cell, Plot, Table, Text
from ....report.cells import estimate_cell
from ....report.figures import panels
from ....stats.intervals import Estimate
from .margins import AS_WRITTEN, BUILT_IN, GROUPS, RATINGS, SEQUENCES, USUAL_LOOKAHEAD, VARIANTS, Margins, variants_with

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Rows = dict[str, dict[str, Estimate]]

_LEGEND = (
    "Values are margins, with 95% intervals. A variant is named by its rater, backup and rules, and `net` is the "
    f"400-400-1 net. {AS_WRITTEN} is tree(rules={SEQUENCES[AS_WRITTEN]}), as the thesis lists it. "
    f"Those with `average` look {USUAL_LOOKAHEAD} cycles ahead. "
    "The fair scenarios are 7v7 and archer-ambush; the unfair ones are 3v2 and captured."
)


def _tables(margins: Margins) -> Iterator[tuple[str, Rows]]:
    def by_group(agents: list[str], *opponents: str) -> dict[str, Estimate]:
        return {name: margins.samples(agents, some, opponents or BUILT_IN).mean() for name, some in GROUPS.items()}

    for scenario in ("1v1", "3v2", "captured"):
        for side in range(2):
            yield (
                f"{scenario}, as side {side}",
                {
                    agent: {other: margins.samples([agent], [scenario], [other], [side]).mean() for other in BUILT_IN}
                    for agent in (*VARIANTS, *BUILT_IN)
                },
            )
    rivals = zip(BUILT_IN[::-1], BUILT_IN, strict=True)
    yield "the built-in agents against each other", {agent: by_group([agent], other) for agent, other in rivals}
    for opponent in BUILT_IN[::-1]:
        yield f"against {opponent}", {variant: by_group([variant], opponent) for variant in VARIANTS}
    yield "by rules", {rules: by_group(variants_with(rules)) for rules in SEQUENCES}
    yield "by rater and backup", {rating: by_group(variants_with(rating)) for rating in RATINGS}


def rebuild_tables(margins: Margins) -> Findings:
    thesis = read_document(Path(__file__).with_name("thesis.yaml")).values
    blocks: list[Block] = [Text(_LEGEND)]
    tables = {}
    for number, (title, rows) in zip(thesis, _tables(margins), strict=True):
        lines: list[list[Cell | str]] = [[name] for name in rows]
        for line, (name, row) in zip(lines, rows.items(), strict=True):
            for ours, theirs in zip(row.values(), thesis[number][name], strict=True):
                line += [estimate_cell(ours, "+z.2f"), f"{float(theirs):+z.2f}"]
        header = [heading for column in next(iter(rows.values())) for heading in (column, "thesis")]
        blocks.append(Table(f"Table {number}: {title}", ["agent", *header], lines))
        tables[number] = rows
    draw = partial(_draw, {"attack-move": "7.8", "attack-nearest": "7.9"}, tables, thesis)
    blocks.append(Plot("The variants on the fair scenarios", draw, size=(9, 5)))
    figures = {
        number: {name: {column: asdict(value) for column, value in row.items()} for name, row in rows.items()}
        for number, rows in tables.items()
    }
    return Findings(blocks, {"tables": figures})


def _draw(
    numbers: dict[str, str], tables: dict[str, Rows], thesis: dict[str, dict[str, list[str]]], figure: Figure
) -> None:
    for axes, (opponent, number) in zip(
        panels(figure, len(numbers), len(numbers), sharex=True, sharey=True), numbers.items(), strict=True
    ):
        ours = [tables[number][variant]["fair"] for variant in VARIANTS]
        widths = [[0.0 if one.low is None else one.value - one.low for one in ours], [one.half_width for one in ours]]
        axes.axvline(0, color="grey", linewidth=0.8)
        axes.errorbar([one.value for one in ours], VARIANTS, xerr=widths, fmt="o", markersize=4, label="Tiltyard")
        axes.plot([float(thesis[number][variant][1]) for variant in VARIANTS], VARIANTS, "x", label="the thesis")
        axes.set(title=f"against {opponent}", xlabel="margin")
    axes.invert_yaxis()
