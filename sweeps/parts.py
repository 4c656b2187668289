"""A part of the match log: a Parquet file that lists the ranges of pairs that it holds."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ..sim.errors import InputError
from ..sim.match import ENDINGS, FORFEIT

_SPANS_KEY = "tiltyard.spans"
_CAST_KEY = "tiltyard.cast"
_SCORE_COLUMN, _REASON_COLUMN = 6, 10
ILLEGAL = "It gave an illegal order."


class Series(NamedTuple):
    """The matches of two agents on one scenario for one purpose, which are numbered by pair."""

    purpose: str
    scenario: str
    first: str
    second: str | None  # None in a one-player game
    sides: int  # 2 if each seed is played from both sides, and then `first` has side 0 in the first of the two rows


class Span(NamedTuple):
    series: Series
    pairs: range

    @property
    def matches(self) -> int:
        return len(self.pairs) * self.series.sides

    def overlaps(self, pairs: range) -> bool:
        return self.pairs.start < pairs.stop and pairs.start < self.pairs.stop


def lay_out(spans: Sequence[Span]) -> tuple[NDArray[np.int64], ...]:
    """For each row of the spans: the span's index, the pair's number, and 1 if the sides are swapped."""
    starts, pairs, sides = np.array([(pairs.start, len(pairs), series.sides) for series, pairs in spans]).T
    sizes = pairs * sides
    rows = np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)
    has_two_sides = (sides - 1).repeat(sizes)
    return np.arange(len(spans)).repeat(sizes), starts.repeat(sizes) + (rows >> has_two_sides), rows & has_two_sides


class Cast(NamedTuple):
    """What a part's labels stand for, as written in the run's folder: with a seed, enough to play a match again."""

    game: str
    players: dict[str, str]
    scenarios: dict[str, str]


@dataclass(frozen=True)
class Part:
    path: Path
    spans: tuple[Span, ...]
    tail: tuple[int, pa.Buffer] | None = field(default=None, compare=False, repr=False)  # the file from an offset on

    @classmethod
    def open(cls, path: Path) -> "Part":
        try:
            rows = json.loads(pq.read_metadata(path).metadata[_SPANS_KEY.encode()])
        except (pa.ArrowInvalid, OSError, KeyError, TypeError):
            raise InputError(
                f"{path}: damaged, or not Tiltyard's. Remove it, and resuming plays its matches again."
            ) from None
        return cls(path, tuple(Span(Series(*row[:-2]), range(*row[-2:])) for row in rows))

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker cannot open the driver's files, so it gets the columns from `score` on: a third of the bytes."""
        with pa.memory_map(str(self.path)) as file:
            score = pq.read_metadata(file).row_group(0).column(_SCORE_COLUMN)
            file.seek(offset := score.dictionary_page_offset)
            return Part, (self.path, self.spans, (offset, file.read_buffer()))

    @property
    def cast(self) -> Cast:
        return Cast(*json.loads(pq.read_metadata(self.path).metadata[_CAST_KEY.encode()]))

    def columns(self, *names: str) -> dict[str, NDArray[Any]]:
        """Number columns, whole. `ended` comes as an index into ENDINGS."""
        source = pa.BufferReader(bytes(self.tail[0]) + self.tail[1]) if self.tail else self.path
        with pq.ParquetFile(source, read_dictionary=["ended"]) as file:
            table = file.read(list(names), use_threads=False)
        return {name: _numbers(table[name].combine_chunks()) for name in names}

    def read(self, *names: str) -> Iterator[tuple[Span, dict[str, NDArray[Any]]]]:
        """Each span with its share of the columns, shaped [pair, side]."""
        columns, row = self.columns(*names), 0
        for span in self.spans:
            rows = slice(row, row := row + span.matches)
            yield span, {name: column[rows].reshape(-1, span.series.sides) for name, column in columns.items()}

    def forfeits(self) -> Counter[tuple[str, str]]:
        """How often each agent forfeited for each reason."""
        forfeits: Counter[tuple[str, str]] = Counter()
        with pq.ParquetFile(self.path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            if any(group.column(_REASON_COLUMN).statistics.num_values for group in groups):
                rows = file.read(["agent0", "agent1", "score", "reason"]).drop_null()
                for row in rows.group_by(rows.column_names).aggregate([([], "count_all")]).to_pylist():
                    forfeits[row["agent1" if row["score"] else "agent0"], row["reason"]] += row["count_all"]
        return forfeits


def _numbers(column: pa.Array) -> Any:
    if not pa.types.is_dictionary(column.type):
        return column.to_numpy()
    return np.array([ENDINGS.index(name) for name in column.dictionary.to_pylist()])[column.indices.to_numpy()]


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
    cast: Cast | None = None


def join(pieces: Sequence[Rows]) -> Rows:
    starts = accumulate((len(piece.results) for piece in pieces), initial=0)
    casts = [piece.cast for piece in pieces if piece.cast]
    players = {label: written for cast in casts for label, written in cast.players.items()}
    scenarios = {label: written for cast in casts for label, written in cast.scenarios.items()}
    return Rows(
        [span for piece in pieces for span in piece.spans],
        np.concatenate([piece.seeds for piece in pieces]),
        np.concatenate([piece.results for piece in pieces]),
        {start + row: why for piece, start in zip(pieces, starts, strict=False) for row, why in piece.reasons.items()},
        Cast(casts[0].game, players, scenarios) if casts else None,
    )


def _to_json(spans: Sequence[Span]) -> str:
    return json.dumps([[*series, pairs.start, pairs.stop] for series, pairs in spans])


def encode(rows: Rows) -> Encoded:
    spans, results, reasons = rows.spans, rows.results, rows.reasons
    reason_of_row = (results["ended"] == FORFEIT).astype(np.int32)
    reason_of_row[list(reasons)] = np.arange(len(reasons)) + 2
    span_of_row, pair_of_row, swapped = lay_out(spans)
    labels = [label for series, _ in spans for label in (series.first, series.second)]
    table = pa.table(
        {
            "purpose": _text([series.purpose for series, _ in spans], span_of_row),
            "scenario": _text([series.scenario for series, _ in spans], span_of_row),
            "pair": pair_of_row,
            "seed": rows.seeds[np.cumsum(1 - swapped) - 1],
            "agent0": _text(labels, 2 * span_of_row + swapped),
            "agent1": _text(labels, 2 * span_of_row + 1 - swapped),
            **{name: np.ascontiguousarray(results[name]) for name in ("score", "margin", "ticks")},
            "ended": _text(ENDINGS, results["ended"]),
            "reason": _text([None, ILLEGAL, *reasons.values()], reason_of_row),
        }
    )
    sink = pa.BufferOutputStream()
    encodings = {"pair": "DELTA_BINARY_PACKED", "seed": "PLAIN", "margin": "PLAIN"}
    # Without the stored Arrow schema, labels read back as plain strings, which every tool can sort and join.
    with pq.ParquetWriter(
        sink,
        table.schema,
        compression="zstd",
        use_dictionary=[name for name in table.column_names if name not in encodings],
        column_encoding=encodings,
        store_schema=False,
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({_SPANS_KEY: _to_json(spans), _CAST_KEY: json.dumps(rows.cast)})
    return Encoded(spans, bytes(sink.getvalue()))


def _text(labels: Sequence[str | None], indices: NDArray[Any]) -> pa.Array:
    names = {label: index for index, label in enumerate(dict.fromkeys(filter(None, labels)))}
    codes = np.array([names.get(label or "", -1) for label in labels], np.int32)[indices]
    return pa.DictionaryArray.from_arrays(codes, pa.array(list(names), pa.string()), mask=codes < 0)
