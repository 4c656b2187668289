"""Who forfeited, and why."""

from collections import Counter

from .blocks import Block, Table, Text

_MOST_SHOWN = 20


def _commonest(forfeits: Counter[tuple[str, str]]) -> list[tuple[tuple[str, str], int]]:
    return sorted(forfeits.items(), key=lambda item: (-item[1], item[0]))[:_MOST_SHOWN]


def forfeits_table(forfeits: Counter[tuple[str, str]]) -> Table:
    rows = [[agent, reason.splitlines()[-1][:200], f"{times:,}"] for (agent, reason), times in _commonest(forfeits)]
    caption = "The column `reason` of the match log has the cause of each."
    return Table("Forfeits", ["agent", "reason", "matches"], rows, caption, text_columns=2)


def tracebacks(forfeits: Counter[tuple[str, str]]) -> list[Block]:
    return [
        Text(reason, f"Traceback of {agent}", verbatim=True)
        for (agent, reason), _ in _commonest(forfeits)
        if "\n" in reason
    ]
