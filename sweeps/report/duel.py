"""A duel as a sentence, tables and a plot."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import BaseModel

from ..specs.jobs import DuelSpec
from ..stats.intervals import Estimate
from ..stats.leaderboard import Pairing, ScenarioPairing
from . import terms
from .blocks import Answer, Block, Cell, Plot, Table, Text
from .cells import estimate_cell, listed, score_cell
from .figures import COLOURS
from .standings import record_of, score_of_row

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Verdict = Literal["stronger", "non-inferior", "not-stronger", "undecided"]

_PAIR_RESULTS = ("lost both", "lost one, drew one", "even", "won one, drew one", "won both")


class Duel(BaseModel):
    """From the first agent's view."""

    verdict: Verdict
    pairs: int
    pentanomial: list[int]  # pairs in which it won 0, ½, 1, 1½ and 2 points
    elo: float
    elo_low: float
    elo_high: float
    llr: float
    llr_bounds: tuple[float, float]
    overall: Pairing | None = None  # results of format 1 lack these two
    by_scenario: list[ScenarioPairing] = []


def duel_summary(duel: Duel, spec: DuelSpec) -> list[Block]:
    assert duel.overall
    first, second, score = duel.overall.agent0, duel.overall.agent1, score_cell(score_of_row(duel.overall))
    unit = "Elo" if spec.model == "logistic" else "normalised Elo"
    verdict = {
        "stronger": f"{first} is stronger than {second}" + f", by over {spec.elo0:g} {unit}" * (spec.elo0 > 0),
        "non-inferior": f"{first} is at most {-spec.elo0:g} {unit} weaker than {second}",
        "not-stronger": f"{first} is weaker than {second}"
        if duel.elo_high < 0 or spec.elo1 <= 0
        else f"{first} leads {second} by less than {spec.elo1:g} {unit}, if at all",
        "undecided": f"It is undecided whether {first} is stronger than {second}",
    }[duel.verdict]
    wins = duel.overall.wins / (2 * duel.pairs)
    answer = f"{verdict}. It wins {wins:.0%} of {2 * duel.pairs:,} matches, and with draws scores {score}."
    if lost := [row.scenario for row in duel.by_scenario if row.score_high < 0.5 < duel.overall.score]:
        answer += f" But it loses on {listed(lost)}."
    row: list[Cell | str] = [duel.verdict, f"{duel.pairs:,}", score, record_of(duel.overall), _elo_cell(duel)]
    caption = f"The results of {first}. The test stops once it is sure, which tends to overstate a lead."
    meanings = {"verdict": f"The test asks whether the lead is above {spec.elo0:g} {unit}, or below {spec.elo1:g}."}
    meanings |= terms.PAIR | terms.SCORE | terms.RECORD | terms.ELO | terms.INTERVAL
    header = ["verdict", "pairs", "score", "W-D-L", "Elo lead"]
    blocks: list[Block] = [Answer(answer), Table("Duel", header, [row], caption, terms=meanings)]
    if len(duel.by_scenario) > 1:
        rows: list[list[Cell | str]] = [
            [one.scenario, score_cell(score_of_row(one), shaded=True), record_of(one)] for one in duel.by_scenario
        ]
        blocks.append(Table("By scenario", ["scenario", "score", "W-D-L"], rows))
    if duel.verdict == "undecided":
        blocks.append(Text("It has reached its cap. To go on, run it again under the same --name with more --pairs."))
    return blocks


def duel_details(duel: Duel, spec: DuelSpec, path: Sequence[tuple[int, float]], is_rounded: bool) -> list[Block]:
    caption = "How the two matches of each pair went for the first agent."
    if is_rounded:
        caption += " The scores are rounded here, but not in the test."
    rows = [[name, f"{count:,}"] for name, count in zip(_PAIR_RESULTS, duel.pentanomial, strict=True)]
    evidence = (
        f"The line is the evidence that the lead is {spec.elo1:g} Elo and not {spec.elo0:g}, as a log-likelihood ratio "
        "(LLR). The test stops when it crosses {:.2f} or {:+.2f}, and it ended at {:+.2f}."
    ).format(*duel.llr_bounds, duel.llr)
    return [
        Table("Pairs by result", ["result", "pairs"], rows, caption),
        Plot("How the verdict was reached", partial(_draw_path, path, duel.llr_bounds, spec), evidence, (8, 3)),
    ]


def _elo_cell(duel: Duel) -> Cell:
    """A perfect score bounds the lead on one side only."""
    assert duel.overall
    cell = estimate_cell(Estimate(duel.elo, duel.elo_low, duel.elo_high), "+z.1f")
    if duel.overall.score == 1:
        return Cell(cell.text, f"{duel.elo_low:+z.1f} or more")
    return Cell(cell.text, f"{duel.elo_high:+z.1f} or less") if duel.overall.score == 0 else cell


def _draw_path(path: Sequence[tuple[int, float]], bounds: tuple[float, float], spec: DuelSpec, figure: Figure) -> None:
    axes = figure.subplots()
    axes.plot(*np.array([(0, 0), *path]).T)
    labels = f"stop: the lead is below {spec.elo1:g}", f"stop: the lead is above {spec.elo0:g}"
    for bound, label, colour in zip(bounds, labels, COLOURS[1:], strict=False):
        axes.axhline(bound, color=colour, linestyle="--", label=label)
    axes.set(xlabel="pairs played", ylabel="evidence (LLR)")
