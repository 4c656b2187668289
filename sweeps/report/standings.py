"""A leaderboard as a sentence and as tables."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from ..stats.intervals import Estimate
from ..stats.leaderboard import Leaderboard, Pairing, Performance, ScenarioPairing
from . import terms
from .blocks import Answer, Block, Cell, Table, Text
from .cells import estimate_cell, listed, number, score_cell

_MOST_IN_MATRIX = 200
_MOST_CELLS_BY_SCENARIO = 20_000
_MOST_STATISTICS = 24
_MOST_REVERSALS = 5
_NASH = (
    "Some agents beat each other in a circle, which one rating cannot show. If you picked an agent at random with "
    "these chances, no agent here would beat you on average."
)


def score_of_row(row: Performance | Pairing) -> Estimate:
    return Estimate(row.score, row.score_low, row.score_high)


def pairing_between(board: Leaderboard, agent: str, other: str) -> Pairing | None:
    """From `agent`'s view."""
    found = next((row for row in board.pairings if {row.agent0, row.agent1} == {agent, other}), None)
    return found.turned() if found and found.agent0 != agent else found


def who_is_best(board: Leaderboard) -> Answer:
    rows = board.leaderboard
    if (groups := rows[-1].group) > 1:
        leaders = [row.agent for row, rank in zip(rows, rank_in_group(board), strict=True) if rank == 1]
        return Answer(
            f"No agent can be called the best, as {groups} groups never met. Their leaders are {listed(leaders)}."
        )
    first, second = rows[:2]
    met = pairing_between(board, first.agent, second.agent)
    against = f" When the two meet, {first.agent} scores {score_cell(score_of_row(met))}." if met else ""
    if any(first.agent in cycle for cycle in board.cycles):
        return Answer(
            f"{first.agent} has the highest rating, but no agent beats all the others: wins go round in a circle."
        )
    if met and met.score_high < 0.5:
        return Answer(f"{first.agent} has the highest rating, but loses to the runner-up, {second.agent}.{against}")
    if first.elo_low > second.elo_high or (met and met.score_low > 0.5):
        lead = f"{first.elo - second.elo:.0f} Elo ahead of {second.agent}"
        return Answer(f"{first.agent} is the best of the {len(rows)} agents, {lead}.{against}")
    return Answer(
        f"{first.agent} leads the {len(rows)} agents, but is not clearly better than {second.agent}.{against}"
    )


def rank_in_group(board: Leaderboard) -> list[int]:
    first_of_group = {row.group: place for place, row in reversed(list(enumerate(board.leaderboard)))}
    return [place - first_of_group[row.group] + 1 for place, row in enumerate(board.leaderboard)]


def _margin(row: Performance) -> Cell:
    return (
        Cell() if row.margin is None else estimate_cell(Estimate(row.margin, row.margin_low, row.margin_high), "+z.2f")
    )


def _has_margins(board: Leaderboard) -> bool:
    return any(row.margin is not None for row in board.leaderboard)


def record_of(row: Performance | Pairing) -> str:
    return f"{row.wins}-{row.draws}-{row.losses}"


def leaderboard_table(board: Leaderboard, caption: str = "", margin: str = "", with_record: bool = True) -> Table:
    """`margin` is the game's description of it."""
    rows, ranks = board.leaderboard, rank_in_group(board)
    lowest = min(row.elo_low for row in rows)
    span = max(row.elo_high for row in rows) - lowest
    several_groups = rows[-1].group > 1
    columns: dict[str, Sequence[Cell | str]] = {
        "#": [
            f"group {row.group}: {rank}" if several_groups else str(rank) for row, rank in zip(rows, ranks, strict=True)
        ],
        "agent": [row.agent for row in rows],
        "Elo": [estimate_cell(Estimate(row.elo, row.elo_low, row.elo_high), "+z.0f") for row in rows],
        "": [
            Cell(bar=((row.elo_low - lowest) / span, (row.elo - lowest) / span, (row.elo_high - lowest) / span))
            for row in rows
        ],
        "score": [score_cell(score_of_row(row)) for row in rows],
    }
    meanings = terms.ELO | terms.SCORE
    if _has_margins(board):
        columns["margin"], meanings = [*map(_margin, rows)], meanings | terms.margin(margin)
    if with_record:
        columns["W-D-L"], meanings = [*map(record_of, rows)], meanings | terms.RECORD
    if board.cycles and rows[0].nash is not None:
        columns["Nash"], meanings = [f"{row.nash:.1%}" for row in rows], meanings | {"Nash": _NASH}
    lines = [*zip(*columns.values(), strict=True)]
    return Table("Leaderboard", [*columns], lines, caption, text_columns=2, terms=meanings | terms.INTERVAL)


def scenario_table(
    board: Leaderboard, title: str = "Score by scenario", cell: Callable[[Performance], Cell] | None = None
) -> Table:
    cells = {
        (row.agent, row.scenario): cell(row) if cell else score_cell(score_of_row(row), shaded=True)
        for row in board.by_scenario
    }
    scenarios = list(dict.fromkeys(scenario for _, scenario in cells))
    rows = [[row.agent, *(cells.get((row.agent, name), "") for name in scenarios)] for row in board.leaderboard]
    return Table(title, ["agent", *scenarios], rows, "Against all the opponents that the agent met there.")


def head_to_head_table(board: Leaderboard) -> Table:
    caption = "The score of the row's agent against the column's, in per cent. Blue is a win, and orange a loss."
    if len(board.leaderboard) > _MOST_IN_MATRIX:
        caption += f" These are the best {_MOST_IN_MATRIX}; pairings.csv has all."
    return replace(_matrix("Head to head", board, board.pairings), caption=caption)


def _matrix(title: str, board: Leaderboard, pairings: Iterable[Pairing]) -> Table:
    agents = [row.agent for row in board.leaderboard[:_MOST_IN_MATRIX]]
    rows: dict[str, dict[str, Cell | str]] = {agent: dict.fromkeys(agents, "") for agent in agents}
    for row in pairings:
        if row.agent0 in rows and row.agent1 in rows:
            turned = Estimate(1 - row.score, 1 - row.score_high, 1 - row.score_low)
            rows[row.agent0][row.agent1] = score_cell(score_of_row(row), shaded=True)
            rows[row.agent1][row.agent0] = score_cell(turned, shaded=True)
    return Table(title, ["agent", *agents], [[agent, *row.values()] for agent, row in rows.items()], is_matrix=True)


def _head_to_head_by_scenario(board: Leaderboard) -> list[Block]:
    by_scenario: defaultdict[str, list[ScenarioPairing]] = defaultdict(list)
    for row in board.pairings_by_scenario:
        by_scenario[row.scenario].append(row)
    if len(by_scenario) < 2:
        return []
    if len(by_scenario) * len(board.leaderboard) ** 2 > _MOST_CELLS_BY_SCENARIO:
        return [*_reversals(board), Text("pairings-by-scenario.csv has the head-to-head on each scenario.")]
    matrices = (_matrix(f"Head to head on {name}", board, rows) for name, rows in by_scenario.items())
    return [*_reversals(board), *(replace(matrix, is_folded=True) for matrix in matrices)]


def _reversals(board: Leaderboard) -> list[Block]:
    """Pairings whose winner over all scenarios clearly loses on some."""
    overall = {(row.agent0, row.agent1): row.score for row in board.pairings}
    lost_on: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for row in board.pairings_by_scenario:
        if overall[row.agent0, row.agent1] > 0.5 > row.score_high:
            lost_on[row.agent0, row.agent1].append(row.scenario)
        elif overall[row.agent0, row.agent1] < 0.5 < row.score_low:
            lost_on[row.agent1, row.agent0].append(row.scenario)
    return [
        Text(f"{winner} beats {loser} over all scenarios, but loses to it on {listed(scenarios)}.")
        for (winner, loser), scenarios in [*lost_on.items()][:_MOST_REVERSALS]
    ]


def side_table(board: Leaderboard) -> Table:
    rows = [
        [
            row.agent,
            *(
                "" if score is None else Cell(f"{score:.1%}", shade=score)
                for score in (row.score_side0, row.score_side1)
            ),
        ]
        for row in board.leaderboard
    ]
    caption = "A match has two starting positions, side 0 and side 1. The ranking uses both."
    return Table("Score by side", ["agent", "as side 0", "as side 1"], rows, caption)


def detail_tables(board: Leaderboard) -> list[Block]:
    blocks = [head_to_head_table(board), *_head_to_head_by_scenario(board)]
    if len({row.scenario for row in board.by_scenario}) > 1:
        blocks.append(scenario_table(board))
        blocks += [scenario_table(board, "Margin by scenario", _margin)] if _has_margins(board) else []
    return [*blocks, side_table(board)]


def means_tables(means: Mapping[str, Mapping[str, float]], heading: str = "agent") -> list[Block]:
    """The game's statistics by label. Nothing if it has none."""
    names = [*dict.fromkeys(name for row in means.values() for name in row)][:_MOST_STATISTICS]
    rows = [[label, *(number(row[name]) if name in row else "" for name in names)] for label, row in means.items()]
    caption = "Means for a match. Forfeited matches are left out."
    return [Table("Match statistics", [heading, *names], rows, caption, terms=terms.statistics(names))] if names else []
