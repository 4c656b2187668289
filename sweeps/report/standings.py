"""A leaderboard as tables."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from ..stats.intervals import Estimate
from ..stats.leaderboard import Leaderboard, Performance
from .blocks import Block, Cell, Table
from .cells import estimate_cell, number, score_cell

_MOST_IN_MATRIX = 100
_MOST_STATISTICS = 24
_LONGEST_HEADING = 16


def _score(row: Performance, shaded: bool = False) -> Cell:
    return score_cell(Estimate(row.score, row.score_low, row.score_high), shaded)


def _margin(row: Performance) -> Cell:
    return (
        Cell() if row.margin is None else estimate_cell(Estimate(row.margin, row.margin_low, row.margin_high), "+z.2f")
    )


def _has_margins(board: Leaderboard) -> bool:
    return any(row.margin is not None for row in board.leaderboard)


def leaderboard_table(board: Leaderboard, paired: bool) -> Table:
    rows = board.leaderboard
    lowest, highest = min(row.elo_low for row in rows), max(row.elo_high for row in rows)
    several_groups, margins = rows[-1].group > 1, _has_margins(board)
    first_of_group = {row.group: place for place, row in reversed(list(enumerate(rows)))}
    lines = []
    for place, row in enumerate(rows):
        rank = str(place - first_of_group[row.group] + 1)
        low, value, high = ((elo - lowest) / (highest - lowest) for elo in (row.elo_low, row.elo, row.elo_high))
        line: list[Cell | str] = [f"group {row.group}: {rank}" if several_groups else rank, row.agent]
        line += [estimate_cell(Estimate(row.elo, row.elo_low, row.elo_high), "+z.0f"), Cell(bar=(low, value, high))]
        lines.append([*line, _score(row), *([_margin(row)] if margins else []), f"{row.wins}-{row.draws}-{row.losses}"])
    unit = "take all matches on one seed as one observation" if paired else "take the games as independent"
    caption = f"Bradley-Terry ratings with mean zero. The 95% intervals {unit}."
    header = ["#", "agent", "Elo", "", "score", *(["margin"] if margins else []), "W-D-L"]
    return Table("Leaderboard", header, lines, caption, text_columns=2)


def scenario_table(
    board: Leaderboard, title: str = "Score by scenario", cell: Callable[[Performance], Cell] | None = None
) -> Table:
    cells = {(row.agent, row.scenario): cell(row) if cell else _score(row, shaded=True) for row in board.by_scenario}
    scenarios = list(dict.fromkeys(scenario for _, scenario in cells))
    rows = [[row.agent, *(cells.get((row.agent, name), "") for name in scenarios)] for row in board.leaderboard]
    return Table(title, ["agent", *scenarios], rows)


def head_to_head_table(board: Leaderboard) -> Table:
    agents = [row.agent for row in board.leaderboard[:_MOST_IN_MATRIX]]
    cells = {}
    for row in board.pairings:
        cells[row.agent0, row.agent1] = Estimate(row.score, row.score_low, row.score_high)
        cells[row.agent1, row.agent0] = Estimate(1 - row.score, 1 - row.score_high, 1 - row.score_low)
    rows = [
        [
            f"{place}. {agent}",
            *(score_cell(cells[agent, other], shaded=True) if (agent, other) in cells else "" for other in agents),
        ]
        for place, agent in enumerate(agents, 1)
    ]
    named = max(map(len, agents)) <= _LONGEST_HEADING
    header = ["agent", *(f"{place}. {agent}" if named else f"{place}." for place, agent in enumerate(agents, 1))]
    table = Table("Head to head", header, rows, "The score of the row's agent against the column's.")
    if len(agents) < len(board.leaderboard):
        return replace(table, caption=f"{table.caption} These are the best {len(agents)}; pairings.csv has all.")
    return table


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
    return Table("Score by side", ["agent", "as side 0", "as side 1"], rows, "The ranking uses both sides.")


def detail_tables(board: Leaderboard) -> list[Block]:
    margins = [scenario_table(board, "Margin by scenario", _margin)] if _has_margins(board) else []
    return [head_to_head_table(board), scenario_table(board), *margins, side_table(board)]


def means_tables(means: Mapping[str, Mapping[str, float]], heading: str = "agent") -> list[Block]:
    """The game's statistics by label. Nothing if it has none."""
    names = [*dict.fromkeys(name for row in means.values() for name in row)][:_MOST_STATISTICS]
    rows = [[label, *(number(row[name]) if name in row else "" for name in names)] for label, row in means.items()]
    caption = "Means for a match. Forfeited matches are left out."
    return [Table("Match statistics", [heading, *names], rows, caption)] if names else []
