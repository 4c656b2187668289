"""Who forfeited, and why."""

from collections import Counter
from typing import NamedTuple

from .blocks import Block, Table, Text

_MOST_SHOWN = 20


class _Cause(NamedTuple):
    agent: str
    last_line: str
    example: str
    matches: int


def _commonest(forfeits: Counter[tuple[str, str]]) -> list[_Cause]:
    """Reasons that end in the same line, and differ only in their tick or their calls, are one cause."""
    causes: dict[tuple[str, str], _Cause] = {}
    for (agent, reason), matches in sorted(forfeits.items()):
        key = agent, reason.splitlines()[-1][:200]
        cause = causes.get(key, _Cause(*key, reason, 0))
        causes[key] = cause._replace(matches=cause.matches + matches)
    return sorted(causes.values(), key=lambda cause: -cause.matches)[:_MOST_SHOWN]


def by_agent(forfeits: Counter[tuple[str, str]]) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for (agent, _), matches in sorted(forfeits.items()):
        totals[agent] += matches
    return dict(totals)


def forfeits_table(forfeits: Counter[tuple[str, str]]) -> Table:
    rows = [[cause.agent, cause.last_line, f"{cause.matches:,}"] for cause in _commonest(forfeits)]
    caption = "A forfeit counts as a loss. The match log's column reason has the cause of each."
    return Table("Forfeits", ["agent", "reason", "matches"], rows, caption, text_columns=2)


def tracebacks(forfeits: Counter[tuple[str, str]]) -> list[Block]:
    return [
        Text(cause.example, f"A forfeit of {cause.agent}", verbatim=True)
        for cause in _commonest(forfeits)
        if "\n" in cause.example
    ]
