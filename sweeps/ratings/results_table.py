"""Results played elsewhere: a table with a row for each match, or for each pairing."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ...sim.documents import read_bytes
from ...sim.errors import InputError, quoted
from ...sim.numerals import cell_count, cell_number
from ..specs.settings import check_label
from ..stats.leaderboard import Known, Leaderboard, rank
from ..stats.tally import Ints, Matches, Tally, tally
from ..store.files import PinnedFiles
from ..store.match_log import part_files
from ..store.parts import SPANS_KEY
from ..store.run import MATCHES
from .tables import TextTable, read_table

MAX_BYTES = 500 * 2**20
MAX_ROWS = 20_000_000
MAX_LABELS = 1000
_BLOCK_ROWS = 2**16  # tallied at a time, which bounds the memory that this takes
_COUNTS = ("losses", "draws", "wins")
_COLUMNS = ("agent0", "agent1", "score", *_COUNTS, "scenario", "pair", "margin", "ticks", "ended", "reason")
_UNPLAYED = "Not played:"  # how the reason of such a forfeit starts, in runs of format 1


def read_files(path: Path) -> PinnedFiles:
    """A file, or a folder of Parquet files such as a run's matches."""
    if not path.is_dir():
        return PinnedFiles(((path.name, read_bytes(path, MAX_BYTES)),))
    folder = path / MATCHES if (path / MATCHES).is_dir() and not part_files(path) else path
    parts = part_files(folder)
    # By Parquet's convention, names that start with a dot or an underscore hold no rows.
    if others := sorted({*folder.glob("[!._]*")} - {*parts}):
        raise InputError(f"{others[0]} would be left out. A folder must hold only .parquet files, and no subfolders.")
    if not parts or sum(part.stat().st_size for part in parts) > MAX_BYTES:
        raise InputError(f"{path}: a folder must hold Parquet files, of at most {MAX_BYTES:,} bytes together.")
    contents: list[tuple[str, bytes]] = []
    seen = set()
    for part in parts:
        content = read_bytes(part, MAX_BYTES)
        # Two parts of a run with the same bytes hold the same matches, so one is a copy.
        if not (content in seen and SPANS_KEY.encode() in content):
            seen.add(content)
            contents.append((f"matches/{part.name}", content))
    return PinnedFiles(tuple(sorted(contents)))


def rank_results(source: str, files: PinnedFiles, prior: float) -> tuple[Leaderboard, Known]:
    table = read_table(source, files.contents, "agent0", _COLUMNS)
    if table.table.num_rows > MAX_ROWS:
        raise InputError(f"{source}: over the limit of {MAX_ROWS:,} rows. Sum them into wins, draws and losses.")
    counted = table.has("wins", "losses") and not (table.has("score") and _scores_are_the_matches(table))
    if not table.has("agent0", "agent1") or not (counted or table.has("score")):
        raise InputError(f"{source}: the table needs the columns agent0, agent1, and score or wins, draws and losses.")
    if counted and not table.has("draws") and table.ignored:
        raise InputError(
            f"{source}: the table has no column draws. If {' or '.join(map(quoted, table.ignored[:5]))} holds them, "
            "rename it. If there were none, add the column with zeros."
        )
    agents, scenarios = _Labels("agents"), _Labels("scenarios")
    by_side = table.column("agent0", agents.number, np.int32), table.column("agent1", agents.number, np.int32)
    is_match_log = all(SPANS_KEY.encode() in content for _, content in files.contents)
    matches = _counted(table, *by_side) if counted else _listed(table, *by_side, is_match_log)
    scenario = (
        table.column("scenario", scenarios.number, np.int16) if table.has("scenario") else scenarios.number("all")
    )
    scenario_of_row = np.tile(scenario, len(_COUNTS)) if counted and table.has("scenario") else scenario
    self_play = matches.agent0 == matches.agent1
    played = ~self_play if matches.games is None else ~self_play & (matches.games > 0)
    notes = ["Matches of an agent against itself are left out."] if self_play.any() else []
    if matches.forfeit is not None and matches.forfeit.any():
        _count_forfeits_as_heaviest_losses(matches, np.broadcast_to(scenario_of_row, played.shape))
        if table.has("reason") and (unplayed := table.column("reason", _is_unplayed, bool)).any():
            played &= ~unplayed
            notes.append(f"{unplayed.sum():,} matches that were forfeited unplayed are left out.")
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
    board.notes += notes
    return board, known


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


def _is_unplayed(reason: str) -> bool:
    return reason.startswith(_UNPLAYED)


def _count_forfeits_as_heaviest_losses(matches: Matches, scenario_of_row: Any) -> None:
    """A table may give a forfeit any margin, such as zero. None is to count for more than an honest loss."""
    if matches.margin is None or matches.forfeit is None:
        return
    heaviest = np.zeros(scenario_of_row.max() + 1)
    np.maximum.at(heaviest, scenario_of_row[~matches.forfeit], abs(matches.margin[~matches.forfeit]))
    rows = np.flatnonzero(matches.forfeit)
    size = np.maximum(heaviest[scenario_of_row[rows]], abs(matches.margin[rows]))
    matches.margin[rows] = size * (2 * matches.score[rows] - 1)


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
    games = [table.column(name, cell_count, float) if table.has(name) else np.zeros(len(agent0)) for name in _COUNTS]
    scores = np.repeat([0, 0.5, 1], len(agent0))
    return Matches(np.tile(agent0, 3), np.tile(agent1, 3), scores, games=np.concatenate(games))


def _listed(table: TextTable, agent0: Any, agent1: Any, is_match_log: bool) -> Matches:
    """The log of a user's game may have any scores from 0 to 1, and may lack margins and ticks."""
    has_margins = table.has("margin") and not (is_match_log and table.table["margin"].null_count)
    has_ticks = table.has("ticks") and (has_margins or not is_match_log or table.numbers("ticks", float, float).any())
    return Matches(
        agent0,
        agent1,
        table.numbers("score", cell_number, np.float64) if is_match_log else table.column("score", _score, float),
        table.numbers("pair", _Labels("pairs", most=math.inf).number, np.int64) if table.has("pair") else None,
        table.numbers("margin", cell_number, np.float64).copy() if has_margins else None,
        table.numbers("ticks", cell_number, np.float64) if has_ticks else None,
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


def _score(text: str) -> float:
    allowed = "1, 0.5 or 0"
    if (score := cell_number(text, allowed)) not in (0, 0.5, 1):
        raise ValueError(f"expected {allowed}, not {quoted(text)}.")
    return score
