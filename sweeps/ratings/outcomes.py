"""From one table's columns to matches, whether it gives scores, counts, winners or points."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from ...sim.errors import InputError, quoted
from ...sim.numerals import cell_count, cell_number
from ..specs.settings import check_label
from ..stats.tally import Floats, Matches
from .columns import plain_name
from .tables import TextTable

MAX_LABELS = 1000
LABEL_KINDS = np.int8, np.int16
_FLOATS = np.float16, np.float32, np.float64
_COUNTS = ("losses", "draws", "wins")
_NO_RESULT = {"", "*", "na", "n/a"}
_RESULTS = dict.fromkeys(("draw", "tie", "tie (bothbad)", "1/2-1/2", "½-½"), 0.5) | {"1-0": 1.0, "0-1": 0.0}


def read_matches(table: TextTable, agents: Labels, pairs: Labels) -> Matches:
    """A row that has no result yet gets the score NaN. A row of counts becomes three: its losses, draws and wins."""
    if not (
        table.has("winner") or table.has("score") or table.has("wins", "losses") or table.has("points0", "points1")
    ):
        raise table.lacking("the result")
    agent0, agent1 = (table.column(name, agents.number, *LABEL_KINDS) for name in ("agent0", "agent1"))
    if table.has("wins", "losses") and not (table.has("score") and _scores_are_the_matches(table)):
        return _counted(table, agent0, agent1)
    # The log of a user's game may have any scores from 0 to 1, and may lack margins and ticks.
    is_log = table.is_match_log
    has_margins = table.has("margin") and not (is_log and table.has_nulls("margin"))
    margin = table.numbers("margin", cell_number, np.float64) if has_margins else None
    if table.has("score"):
        score = table.numbers("score", cell_number, *_FLOATS) if is_log else table.column("score", _score, np.float16)
    elif table.has("winner"):
        score = _winners(table, agents, agent0, agent1)
    else:
        lead = table.numbers("points0", _points, np.float64) - table.numbers("points1", _points, np.float64)
        score, margin = (1 + np.sign(lead)) / 2, lead if margin is None else margin
    # Ticks serve only to find pairs that repeat each other.
    has_ticks = table.has("ticks", "pair") and (has_margins or not is_log or table.numbers("ticks", float, float).any())
    return Matches(
        agent0,
        agent1,
        score,
        table.numbers("pair", pairs.number, np.int32, np.int64) if table.has("pair") else None,
        margin,
        table.numbers("ticks", cell_number, *_FLOATS) if has_ticks else None,
        table.column("ended", lambda text: text.lower() == "forfeit", bool) if table.has("ended") else None,
    )


def _counted(table: TextTable, agent0: Any, agent1: Any) -> Matches:
    if not table.has("draws") and table.ignored:
        raise InputError(
            f"{table.source}: the table has no column draws. If {' or '.join(map(quoted, table.ignored[:5]))} holds "
            "them, say so with --column draws=NAME. If there were none, add the column with zeros."
        )
    games = [table.column(name, cell_count, float) if table.has(name) else np.zeros(len(agent0)) for name in _COUNTS]
    scores = np.repeat([0, 0.5, 1], len(agent0))
    return Matches(np.tile(agent0, 3), np.tile(agent1, 3), scores, games=np.concatenate(games))


def _winners(table: TextTable, agents: Labels, agent0: Any, agent1: Any) -> Floats:
    """A cell names the agent, or the agent's column, or says that it was a draw."""
    sides = {table.roles.get("agent0"): 1.0, table.roles.get("agent1"): 0.0}
    sides |= {name.removesuffix("team"): score for name, score in sides.items() if name}

    def word(text: str) -> float:
        return math.nan if text.lower() in _NO_RESULT else _RESULTS.get(text.lower(), sides.get(plain_name(text), -1))

    named = table.column("winner", lambda text: agents.numbers.get(_as_label(text), -1), np.int32)
    score = np.select([named == agent0, named == agent1], [1.0, 0.0], table.column("winner", word, float))
    if (score < 0).any():
        row = int(np.argmax(score < 0))
        written = quoted(table.cell("winner", row))
        raise table.error(
            row, f"winner: expected one of the two agents, its column's name, draw or tie, not {written}."
        )
    return score


def _points(text: str) -> float:
    return math.nan if text.lower() in _NO_RESULT else cell_number(text)


def _scores_are_the_matches(table: TextTable) -> bool:
    """For a table that has both `score` and counts. It must be clear which to go by, so that no row is lost."""
    games = sum(table.column(name, cell_count, float) for name in _COUNTS if table.has(name))
    if table.has("draws") and np.all(games > 0):
        return False
    scores = table.column("score", lambda text: cell_number(text) if text else math.nan, float)
    wins, losses = (table.column(name, cell_count, float) for name in ("wins", "losses"))
    if np.all(games <= 1) and np.array_equal(scores, (1 + wins - losses) / 2):
        return True
    if np.all(games > 0) and (np.allclose(scores, wins / games, atol=0.01) or np.array_equal(scores, wins)):
        return False
    if table.has("draws") and not np.nan_to_num(scores[games == 0]).any():  # pairings that have not met yet
        return False
    raise InputError(
        f"{table.source}: it has both score and counts, and they do not tell the same matches. "
        "Keep either score, with a row for each match, or wins, draws and losses."
    )


@dataclass
class Labels:
    kind: str
    most: float = MAX_LABELS
    numbers: dict[str, int] = field(default_factory=dict)

    def number(self, text: str) -> int:
        label = check_label(_as_label(text))
        if label not in self.numbers and len(self.numbers) == self.most:
            raise ValueError(f"there are more {self.kind} than the limit of {self.most:,}.")
        return self.numbers.setdefault(label, len(self.numbers))

    def refuse_look_alikes(self, source: str, unless: Callable[[tuple[int, int]], bool] = lambda _: False) -> None:
        alike: defaultdict[str, list[str]] = defaultdict(list)
        for label in self.numbers:
            alike[unicodedata.normalize("NFKC", label).casefold().rstrip(".")].append(label)
        for labels in alike.values():
            for first, second in pairwise(labels):
                if not unless((self.numbers[first], self.numbers[second])):
                    raise InputError(
                        f"{source}: the {self.kind} {quoted(first)} and {quoted(second)} look alike. "
                        "If they are one, spell it in one way. If not, rename one."
                    )


def _score(text: str) -> float:
    allowed = "1, 0.5 or 0"
    if (score := cell_number(text, allowed)) not in (0, 0.5, 1):
        raise ValueError(f"expected {allowed}, not {quoted(text)}.")
    return score


def _as_label(text: str) -> str:
    # An apostrophe in front is a spreadsheet's mark for text, which Tiltyard's own tables use too.
    return unicodedata.normalize("NFC", " ".join(text.removeprefix("'").split()))
