"""States visited in a turn, beside the paper's bound and the size of the full search."""

from functools import partial
from itertools import product
from statistics import fmean
from typing import TYPE_CHECKING, Any

from .....agents.empire.analysis import analyse, midgame_positions
from .....agents.empire.parameters import SearchParameters
from .....sim.empire.state import MOVES
from ....jobs.job import Job
from ....jobs.studies import Findings
from ....report.blocks import Plot, Table, Text
from ....report.figures import panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ARMIES = (1, 2, 4, 8)
_COUNTS = {
    "alpha_beta": "alpha-beta",
    "probes": "its one-ply probes",
    "minimax": "plain minimax",
    "bound": "the paper's bound",
    "full": "full search",
}
_LONGEST_IN_FULL = 10**9


def measure_effort(job: Job, deepest: int, positions: int, seed: int) -> Findings:
    tasks = [partial(_count, *case, positions, seed) for case in product(ARMIES, range(1, deepest + 1))]
    rows = list(job.run_all("Counting states", dict(enumerate(tasks))).values())
    table = Table(
        "States visited in one turn",
        ["pieces", "depth", *_COUNTS.values()],
        [
            [str(row["pieces"]), str(row["depth"]), *(_number(row[key]) for key in _COUNTS)]
            for row in rows
            if row["depth"] % 2 == 0
        ],
        f"Means over {positions:,} mid-game positions. With n pieces and depth d, the paper's bound is n × 5^(d+1) "
        "and the full search has (5^n)^d leaves. A probe values one piece's move alone; the bound leaves them out.",
        text_columns=0,
    )
    agreed, turns = sum(row["agreed"] for row in rows), positions * len(rows)
    agreement = Text(f"Alpha-beta chose the same lines as plain minimax in {agreed:,} of {turns:,} turns.\n")
    plot = Plot("States against depth", partial(_draw, rows), "The full search runs off the top.", size=(9, 3.4))
    return Findings([table, agreement, plot], {"states": rows})


def _count(pieces: int, depth: int, positions: int, seed: int) -> dict[str, float]:
    boards, parameters = midgame_positions(f"4v4(pieces={pieces})", positions, seed), SearchParameters(depth=depth)
    pruned, plain = ([analyse(board, parameters, prune=prune) for board in boards] for prune in (True, False))
    return {
        "pieces": pieces,
        "depth": depth,
        "alpha_beta": fmean(plan.states for plan in pruned),
        "probes": fmean(plan.probes for plan in pruned),
        "minimax": fmean(plan.states for plan in plain),
        "bound": pieces * MOVES ** (depth + 1),
        "full": float(MOVES ** (pieces * depth)),
        "agreed": sum(one.lines.tolist() == other.lines.tolist() for one, other in zip(pruned, plain, strict=True)),
    }


def _number(count: float) -> str:
    return f"{count:,.0f}" if count < _LONGEST_IN_FULL else f"{count:.1e}"


def _draw(rows: list[dict[str, Any]], figure: Figure) -> None:
    for axes, pieces in zip(panels(figure, len(ARMIES), len(ARMIES), sharey=True), ARMIES, strict=True):
        own = [row for row in rows if row["pieces"] == pieces]
        depths = [row["depth"] for row in own]
        for key, label in _COUNTS.items():
            axes.plot(depths, [row[key] for row in own], "--" if key in ("bound", "full") else ".-", label=label)
        axes.set(title=f"{pieces} v {pieces}", xlabel="depth", xticks=depths, yscale="log")
        axes.set(ylabel="states", ylim=(1, 100 * max(row["bound"] for row in rows)))
        axes.yaxis.set_major_formatter("{x:.0e}")
