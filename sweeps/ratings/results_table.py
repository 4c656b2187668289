"""Results played elsewhere, from any number of files, as one leaderboard."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...sim.documents import read_bytes
from ...sim.errors import InputError, quoted
from ..stats.leaderboard import Known, Leaderboard, rank
from ..stats.tally import Matches, rows_in_blocks, tally_where
from ..store.files import PinnedFiles
from ..store.match_log import part_files
from ..store.parts import SPANS_KEY
from ..store.run import MATCHES
from .columns import plain_name
from .formats import read_other_format
from .outcomes import LABEL_KINDS, Labels, read_matches
from .tables import TextTable, read_table

MAX_BYTES = 500 * 2**20
MAX_ROWS = 20_000_000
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


def rank_results(
    sources: Mapping[str, PinnedFiles], prior: float, columns: Mapping[str, str] = {}
) -> tuple[Leaderboard, Known]:
    """`sources` has each table's files, under the name that errors give it. `columns` names the column of a role."""
    tables = [
        read_other_format(source, files.contents[0][1]) or read_table(source, files.contents, columns)
        for source, files in sources.items()
    ]
    source = ", ".join(sources)
    if sum(map(len, tables)) > MAX_ROWS:
        raise InputError(f"{source}: over the limit of {MAX_ROWS:,} rows. Sum them into wins, draws and losses.")
    for role, name in columns.items():
        if not any(table.roles.get(role) == plain_name(name) for table in tables):
            raise tables[0].lacking(f"{role}={quoted(name)}")
    agents, scenarios, pairs = Labels("agents"), Labels("scenarios"), Labels("pairs", most=math.inf)
    pieces = [read_matches(table, agents, pairs) for table in tables]
    matches = _joined(pieces)
    scenario_of_row = _per_match(tables, pieces, "scenario", scenarios.number, *LABEL_KINDS, missing="all")
    played, notes = _played(matches, _per_match(tables, pieces, "reason", _is_unplayed, bool, missing=""))
    if matches.forfeit is not None and matches.forfeit.any():
        _count_forfeits_as_heaviest_losses(matches, scenario_of_row, played)
    if not played.any():
        raise InputError(f"{source}: the table holds no match between two different agents.")

    def play_each_other(two: tuple[int, int]) -> bool:
        return bool((np.isin(matches.agent0, two) & np.isin(matches.agent1, two) & played).any())

    agents.refuse_look_alikes(source, unless=play_each_other)
    scenarios.refuse_look_alikes(source)
    known = Known(*(values is not None for values in (matches.pair, matches.margin, matches.forfeit)))
    tallies = (
        (label, tally_where(matches, rows, len(agents.numbers)))
        for label, number in scenarios.numbers.items()
        if (rows := played & (scenario_of_row == number)).any()
    )
    board = rank(list(agents.numbers), tallies, known, prior)
    board.notes += notes
    return board, known


def _joined(pieces: Sequence[Matches]) -> Matches:
    """Pairs, margins and ticks count only if every table has them."""
    if len(pieces) == 1:
        return pieces[0]
    columns: dict[str, Any] = {}
    for name in vars(pieces[0]):
        own = [getattr(piece, name) for piece in pieces]
        if (usual := {"games": 1.0, "forfeit": False}.get(name)) is not None and any(one is not None for one in own):
            own = [
                np.full(len(piece.score), usual) if one is None else one for piece, one in zip(pieces, own, strict=True)
            ]
        columns[name] = None if any(one is None for one in own) else np.concatenate(own)
    return Matches(**columns)


def _per_match(
    tables: Sequence[TextTable],
    pieces: Sequence[Matches],
    name: str,
    parse: Callable[[str], Any],
    *kinds: type,
    missing: str,
) -> Any:
    """An optional column of all the tables, with an entry for each of their matches."""
    columns = (table.column(name, parse, *kinds) if table.has(name) else kinds[-1](parse(missing)) for table in tables)
    sizes = (len(piece.score) for piece in pieces)
    return np.concatenate(
        [np.tile(own, size // max(np.size(own), 1)) for own, size in zip(columns, sizes, strict=True)]
    )


def _played(matches: Matches, is_unplayed: Any) -> tuple[Any, list[str]]:
    """Which rows count, and a note on each kind that does not."""
    is_self_play, is_open = matches.agent0 == matches.agent1, np.isnan(matches.score)
    notes = ["Matches of an agent against itself are left out."] if is_self_play.any() else []
    if is_open.any():
        notes.append(f"Matches that have no result are left out: {is_open.sum():,}.")
    if is_unplayed.any():
        notes.append(f"{is_unplayed.sum():,} matches that were forfeited unplayed are left out.")
    played = ~(is_self_play | is_open | is_unplayed)
    return played if matches.games is None else played & (matches.games > 0), notes


def _is_unplayed(reason: str) -> bool:
    return reason.startswith(_UNPLAYED)


def _count_forfeits_as_heaviest_losses(matches: Matches, scenario_of_row: Any, played: Any) -> None:
    """A table may give a forfeit any margin, such as zero. None is to count for more than an honest loss."""
    if matches.margin is None or matches.forfeit is None:
        return
    heaviest = np.zeros(int(scenario_of_row.max()) + 1)
    for honest in rows_in_blocks(played & ~matches.forfeit):
        np.maximum.at(heaviest, scenario_of_row[honest], abs(matches.margin[honest]))
    rows = np.flatnonzero(matches.forfeit)
    size = np.maximum(heaviest[scenario_of_row[rows]], abs(matches.margin[rows]))
    matches.margin[rows] = size * (2 * matches.score[rows].astype(float) - 1)
