"""A part of the match log: a Parquet file that lists the ranges of pairs that it holds."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ...sim.errors import InputError
from ...sim.match import ENDINGS, FORFEIT
from .arrays import texts_to_arrow, to_arrow, to_numpy
from .layout import PartMetadata, Series, Span, lay_out
from .results import join_results

SPANS_KEY = "tiltyard.spans"
_METADATA_KEY = "tiltyard.cast"  # stored parts have it under this name
# Any further columns are the game's statistics.
COLUMNS = ("purpose", "scenario", "pair", "seed", "agent0", "agent1", "score", "margin", "ticks", "ended", "reason")


class DamagedFileError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: damaged, or not Tiltyard's. `tiltyard resume` sets it aside and makes it again.")


@dataclass(frozen=True)
class Part:
    path: Path
    spans: tuple[Span, ...]

    @classmethod
    def open(cls, path: Path) -> Part:
        try:
            rows = json.loads(pq.read_metadata(path).metadata[SPANS_KEY.encode()])
            return cls(path, tuple(Span(Series(*row[:-2]), range(*row[-2:])) for row in rows))
        except pa.ArrowException, OSError, KeyError, TypeError, ValueError:
            raise DamagedFileError(path) from None

    @property
    def metadata(self) -> PartMetadata:
        return PartMetadata(*json.loads(pq.read_metadata(self.path).metadata[_METADATA_KEY.encode()]))

    @cached_property
    def statistics(self) -> list[str]:
        return [name for name in pq.read_schema(self.path).names if name not in COLUMNS]

    def columns(self, *names: str) -> dict[str, NDArray[Any]]:
        """Number columns, whole, with NaN for what is missing. `ended` comes as an index into ENDINGS."""
        stored = [name for name in names if name in COLUMNS or name in self.statistics]
        table, rows = read_parquet(self.path, stored, read_dictionary=["ended"]), sum(one.matches for one in self.spans)
        return {
            name: _numbers(table[name].combine_chunks()) if name in stored else np.full(rows, np.nan) for name in names
        }

    def read(self, *names: str) -> Iterator[tuple[Span, dict[str, NDArray[Any]]]]:
        """Each span with its share of the columns, shaped [pair, row]."""
        columns, row = self.columns(*names), 0
        for span in self.spans:
            rows = slice(row, row := row + span.matches)
            yield span, {name: column[rows].reshape(-1, span.series.sides) for name, column in columns.items()}

    def forfeits(self, left_out: Collection[str] = ()) -> Counter[tuple[str, str]]:
        """How often each agent forfeited for each reason, but for the matches of the labels that are `left_out`."""
        forfeits: Counter[tuple[str, str]] = Counter()
        with pq.ParquetFile(self.path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            if any(group.column(COLUMNS.index("reason")).statistics.num_values for group in groups):
                rows = file.read(["agent0", "agent1", "score", "reason"]).filter(pc.field("reason").is_valid())
                for row in rows.group_by(rows.column_names).aggregate([([], "count_all")]).to_pylist():
                    if row["agent0"] not in left_out and row["agent1"] not in left_out:
                        for side in {0: ["agent0"], 1: ["agent1"]}.get(row["score"], ["agent0", "agent1"]):
                            forfeits[row[side] or row["agent0"], row["reason"]] += row["count_all"]
        return forfeits


def read_parquet(path: Path, columns: list[str] | None = None, **options: Any) -> pa.Table:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True, **options) as file:
            return file.read(columns, use_threads=False)
    except pa.ArrowException, OSError, ValueError:
        raise DamagedFileError(path) from None


def _numbers(column: pa.Array) -> Any:
    if not pa.types.is_dictionary(column.type):
        return to_numpy(column)
    return np.array([ENDINGS.index(name) for name in column.dictionary.to_pylist()])[to_numpy(column.indices)]


class Encoded(NamedTuple):
    spans: Sequence[Span]
    parquet: bytes

    @property
    def name(self) -> str:
        return f"part-{hashlib.sha256(_to_json(self.spans).encode()).hexdigest()[:20]}.parquet"


@dataclass(frozen=True)
class Rows:
    """Matches on their way to a part. `seeds` has one entry a pair and `results` one a match, in the spans' order."""

    spans: Sequence[Span]
    seeds: NDArray[np.int64]
    results: NDArray[np.void]
    reasons: Mapping[int, str] = field(default_factory=dict)  # by row
    metadata: PartMetadata | None = None


def join(pieces: Sequence[Rows]) -> Rows:
    starts = accumulate((len(piece.results) for piece in pieces), initial=0)
    described = [piece.metadata for piece in pieces if piece.metadata]
    players = {label: written for metadata in described for label, written in metadata.players.items()}
    scenarios = {label: written for metadata in described for label, written in metadata.scenarios.items()}
    return Rows(
        [span for piece in pieces for span in piece.spans],
        np.concatenate([piece.seeds for piece in pieces]),
        join_results([piece.results for piece in pieces]),
        {start + row: why for piece, start in zip(pieces, starts, strict=False) for row, why in piece.reasons.items()},
        PartMetadata(described[0].game, players, scenarios) if described else None,
    )


def _to_json(spans: Sequence[Span]) -> str:
    return json.dumps([[*series, pairs.start, pairs.stop] for series, pairs in spans])


def encode(rows: Rows) -> Encoded:
    """The rows as a part's bytes. NaN is stored as null, and so are the statistics of a forfeited match."""
    spans, results, reasons = rows.spans, rows.results, rows.reasons
    reason_of_row = np.zeros(len(results), np.int32)
    reason_of_row[list(reasons)] = np.arange(len(reasons)) + 1
    span_of_row, pair_of_row, row_in_pair = lay_out(spans)
    matchups = [series.by_side(series.first, series.second) for series, _ in spans]
    agents0, agents1 = zip(*chain(*matchups), strict=True)
    matchup_of_row = np.cumsum([0, *map(len, matchups)])[span_of_row] + row_in_pair
    statistics = [name for name in results.dtype.names or () if name not in COLUMNS]
    forfeited = results["ended"] == FORFEIT if reasons else False
    columns = {
        "purpose": _text([series.purpose for series, _ in spans], span_of_row),
        "scenario": _text([series.scenario for series, _ in spans], span_of_row),
        "pair": to_arrow(pair_of_row),
        "seed": to_arrow(rows.seeds[np.cumsum(row_in_pair == 0) - 1]),
        "agent0": _text(agents0, matchup_of_row),
        "agent1": _text(agents1, matchup_of_row),
        **{name: to_arrow(results[name]) for name in ("score", "margin", "ticks")},
        "ended": _text(ENDINGS, results["ended"]),
        "reason": _text([None, *reasons.values()], reason_of_row),
        **{name: to_arrow(results[name], forfeited) for name in statistics},
    }
    table = pa.Table.from_arrays([*columns.values()], [*columns])
    sink = pa.BufferOutputStream()
    encodings = {"pair": "DELTA_BINARY_PACKED", "seed": "PLAIN", "margin": "PLAIN"} | dict.fromkeys(statistics, "PLAIN")
    # Without the stored Arrow schema, labels read back as plain strings, which every tool can sort and join.
    with pq.ParquetWriter(
        sink,
        table.schema,
        compression="zstd",
        use_dictionary=[name for name in table.column_names if name not in encodings],
        column_encoding=encodings,
        store_schema=False,
        write_page_checksum=True,
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({SPANS_KEY: _to_json(spans), _METADATA_KEY: json.dumps(rows.metadata)})
    return Encoded(spans, bytes(sink.getvalue()))


def _text(labels: Sequence[str | None], indices: NDArray[Any]) -> pa.Array:
    names = {label: index for index, label in enumerate(dict.fromkeys(filter(None, labels)))}
    codes = np.array([names.get(label or "", -1) for label in labels], np.int32)[indices]
    return pa.DictionaryArray.from_arrays(to_arrow(codes, codes < 0), texts_to_arrow([*names]))
