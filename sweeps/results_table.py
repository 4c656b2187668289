"""Results played elsewhere: a table with a row for each match, or for each pairing."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..sim.documents import read_bytes
from ..sim.errors import InputError, quoted
from .files import Copy
from .options import check_label
from .stats.leaderboard import Known, Leaderboard, rank
from .stats.tally import Ints, Matches, Tally, tally
from .tables import TextTable, read_table

MAX_BYTES = 500 * 2**20
MAX_ROWS = 20_000_000
MAX_LABELS = 1000
_BLOCK_ROWS = 2**16  # tallied at a time, which bounds the memory that this takes
_COUNTS = ("losses", "draws", "wins")
_COLUMNS = ("agent0", "agent1", "score", *_COUNTS, "scenario", "pair", "margin", "ticks", "ended")


def read_files(path: Path) -> Copy:
    """A file, or a folder of Parquet files such as a run's matches."""
    if not path.is_dir():
        return Copy(((path.name, read_bytes(path, MAX_BYTES)),))
    parts = sorted(path.glob("[!.]*.parquet")) or sorted(path.glob("matches/[!.]*.parquet"))
    if not parts or sum(part.stat().st_size for part in parts) > MAX_BYTES:
        raise InputError(f"{path}: a folder must hold Parquet files, of at most {MAX_BYTES:,} bytes together.")
    return Copy(tuple((f"matches/{part.name}", read_bytes(part, MAX_BYTES)) for part in parts))


def rank_results(source: str, files: Copy, prior: float) -> tuple[Leaderboard, Known]:
    table = read_table(source, [content for _, content in files.files], "agent0", _COLUMNS)
    if table.table.num_rows > MAX_ROWS:
        raise InputError(f"{source}: over the limit of {MAX_ROWS:,} rows. Sum them into wins, draws and losses.")
    counted = table.has("wins", "losses")
    if not table.has("agent0", "agent1") or not (counted or table.has("score")):
        raise InputError(f"{source}: the table needs the columns agent0, agent1, and score or wins, draws and losses.")
    if counted and not table.has("draws") and table.ignored:
        raise InputError(
            f"{source}: the table has no column draws. If {' or '.join(map(quoted, table.ignored[:5]))} holds them, "
            "rename it. If there were none, add the column with zeros."
        )
    agents, scenarios = _Labels("agents"), _Labels("scenarios")
    seats = table.column("agent0", agents.number, np.int32), table.column("agent1", agents.number, np.int32)
    matches = _counted(table, *seats) if counted else _listed(table, *seats)
    scenario = (
        table.column("scenario", scenarios.number, np.int16) if table.has("scenario") else scenarios.number("all")
    )
    scenario_of_row = np.tile(scenario, len(_COUNTS)) if counted and table.has("scenario") else scenario
    self_play = matches.agent0 == matches.agent1
    played = ~self_play if matches.games is None else ~self_play & (matches.games > 0)
    if not played.any():
        raise InputError(f"{source}: the table holds no match between two different agents.")

    def play_each_other(two: tuple[int, int]) -> bool:
        return bool((np.isin(matches.agent0, two) & np.isin(matches.agent1, two) & played).any())

    agents.refuse_look_alikes(source, unless=play_each_other)
    scenarios.refuse_look_alikes(source)
    known = Known(*(values is not None for values in (matches.pair, matches.margin, matches.forfeit)))
    tallies = (
        (label, _tally(matches, np.flatnonzero(rows), len(agents.numbers)))
        for label, number in scenarios.numbers.items()
        if (rows := played & (scenario_of_row == number)).any()
    )
    board = rank(list(agents.numbers), tallies, known, prior)
    if self_play.any():
        board.notes.append("Matches of an agent against itself are left out.")
    return board, known


def _tally(matches: Matches, rows: Ints, agents: int) -> Tally:
    if matches.pair is None:
        return tally(lambda _: map(matches.select, np.array_split(rows, len(rows) // _BLOCK_ROWS + 1)), agents, 1)
    rows = rows[np.argsort(matches.pair[rows], kind="stable")]
    edges = np.r_[0, np.flatnonzero(np.diff(matches.pair[rows])) + 1, len(rows)]  # of each pair's rows
    step = max(_BLOCK_ROWS * len(edges) // len(rows), 1)

    def blocks(pairs: range) -> Iterator[Matches]:
        for first in pairs[::step]:
            own = edges[first : min(first + step, pairs.stop) + 1]
            numbers = np.arange(first, first + len(own) - 1).repeat(np.diff(own))
            yield replace(matches.select(rows[own[0] : own[-1]]), pair=numbers)

    return tally(blocks, agents, len(edges) - 1)


def _counted(table: TextTable, agent0: Any, agent1: Any) -> Matches:
    games = [table.column(name, _count, float) if table.has(name) else np.zeros(len(agent0)) for name in _COUNTS]
    scores = np.repeat([0, 0.5, 1], len(agent0))
    return Matches(np.tile(agent0, 3), np.tile(agent1, 3), scores, games=np.concatenate(games))


def _listed(table: TextTable, agent0: Any, agent1: Any) -> Matches:
    return Matches(
        agent0,
        agent1,
        table.column("score", _score, float),
        table.numbers("pair", _Labels("pairs", most=math.inf).number, np.int64) if table.has("pair") else None,
        table.numbers("margin", _number, np.float64) if table.has("margin") else None,
        table.numbers("ticks", _number, np.float64) if table.has("ticks") else None,
        table.column("ended", lambda text: text.lower() == "forfeit", bool) if table.has("ended") else None,
    )


@dataclass
class _Labels:
    kind: str
    most: float = MAX_LABELS
    numbers: dict[str, int] = field(default_factory=dict)

    def number(self, text: str) -> int:
        # An apostrophe in front is a spreadsheet's mark for text, which Tiltyard's own tables use too.
        label = check_label(unicodedata.normalize("NFC", " ".join(text.removeprefix("'").split())))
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


def _number(text: str, allowed: str = "a number") -> float:
    """With a decimal point or comma. A comma before exactly three digits could also separate thousands."""
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"{text} can be read in two ways. Use a decimal point, and no thousands separator.")
    with suppress(ValueError):
        if math.isfinite(number := float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))):
            return number
    raise ValueError(f"expected {allowed}, not {quoted(text)}.")


def _score(text: str) -> float:
    allowed = "1, 0.5 or 0"
    if (score := _number(text, allowed)) not in (0, 0.5, 1):
        raise ValueError(f"expected {allowed}, not {quoted(text)}.")
    return score


def _count(text: str) -> float:
    # 1.000 is one in some places and a thousand in others.
    is_whole_power = re.fullmatch(r"\d([.,]\d+)?[Ee]\+?0?\d", text) and _number(text).is_integer()
    if not (is_whole_power or re.fullmatch(r"\d{1,12}([.,]0{1,2})?", text)):
        raise ValueError(f"expected a whole number from 0 up, without separators, not {quoted(text)}.")
    return _number(text)
