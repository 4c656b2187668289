"""The match log: Parquet parts, each of which lists the ranges of pairs that it holds."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ..sim.errors import InputError
from ..sim.match import ENDINGS, FORFEIT
from .files import write_whole

_METADATA_KEY = "tiltyard.spans"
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

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker cannot open the driver's files, so it gets the columns from `score` on: a third of the bytes."""
        with pa.memory_map(str(self.path)) as file:
            score = pq.read_metadata(file).row_group(0).column(_SCORE_COLUMN)
            file.seek(offset := score.dictionary_page_offset)
            return Part, (self.path, self.spans, (offset, file.read_buffer()))

    @property
    def cast(self) -> Cast:
        return Cast(*json.loads(pq.read_metadata(self.path).metadata[_CAST_KEY.encode()]))

    def read(self, *columns: str) -> Iterator[tuple[Span, dict[str, NDArray[Any]]]]:
        """Each span with its number columns, shaped [pair, side]. `ended` comes as an index into ENDINGS."""
        source = pa.BufferReader(bytes(self.tail[0]) + self.tail[1]) if self.tail else self.path
        with pq.ParquetFile(source, read_dictionary=["ended"]) as file:
            table = file.read(list(columns), use_threads=False)
        arrays = {name: _numbers(table[name].combine_chunks()) for name in columns}
        row = 0
        for span in self.spans:
            rows = slice(row, row := row + len(span.pairs) * span.series.sides)
            yield span, {name: array[rows].reshape(-1, span.series.sides) for name, array in arrays.items()}


def _numbers(column: pa.Array) -> Any:
    if not pa.types.is_dictionary(column.type):
        return column.to_numpy()
    return np.array([ENDINGS.index(name) for name in column.dictionary.to_pylist()])[column.indices.to_numpy()]


def _to_json(spans: Sequence[Span]) -> str:
    return json.dumps([[*series, pairs.start, pairs.stop] for series, pairs in spans])


def encode_part(
    spans: Sequence[Span],
    seeds: NDArray[np.int64],
    results: NDArray[np.void],
    reasons: Mapping[int, str] | None = None,
    cast: Cast | None = None,
) -> bytes:
    """`seeds` has one entry a pair and `results` one a match, in the order of the spans. `reasons` is by row."""
    reasons = reasons or {}
    reason_of_row = (results["ended"] == FORFEIT).astype(np.int32)
    reason_of_row[list(reasons)] = np.arange(len(reasons)) + 2
    sizes = [len(pairs) * series.sides for series, pairs in spans]
    span_of_row = np.repeat(np.arange(len(spans), dtype=np.int32), sizes)
    sides_of_pair = np.repeat([series.sides for series, _ in spans], [len(pairs) for _, pairs in spans])
    swapped = np.concatenate([np.tile(np.arange(series.sides, dtype=np.int32), len(pairs)) for series, pairs in spans])
    labels = [label for series, _ in spans for label in (series.first, series.second)]
    table = pa.table(
        {
            "purpose": _text([series.purpose for series, _ in spans], span_of_row),
            "scenario": _text([series.scenario for series, _ in spans], span_of_row),
            "pair": np.concatenate([np.arange(pairs.start, pairs.stop) for _, pairs in spans]).repeat(sides_of_pair),
            "seed": seeds.repeat(sides_of_pair),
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
        writer.add_key_value_metadata({_METADATA_KEY: _to_json(spans), _CAST_KEY: json.dumps(cast)})
    return bytes(sink.getvalue())


def _text(labels: Sequence[str | None], indices: NDArray[Any]) -> pa.Array:
    names = {label: index for index, label in enumerate(dict.fromkeys(filter(None, labels)))}
    codes = np.array([names.get(label or "", -1) for label in labels], np.int32)[indices]
    return pa.DictionaryArray.from_arrays(codes, pa.array(list(names), pa.string()), mask=codes < 0)


class MatchLog:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.parts: list[Part] = []
        self._read_recent = lru_cache(maxsize=16)(lambda part, column: list(part.read(column)))
        self._stored: dict[Series, list[tuple[range, Part]]] = defaultdict(list)
        for path in sorted(folder.glob("[!.]*.parquet")):
            try:
                rows = json.loads(pq.read_metadata(path).metadata[_METADATA_KEY.encode()])
            except (pa.ArrowInvalid, OSError, KeyError, TypeError):
                raise InputError(
                    f"{path}: damaged, or not Tiltyard's. Remove it, and resuming plays its matches again."
                ) from None
            self._note(Part(path, tuple(Span(Series(*row[:-2]), range(*row[-2:])) for row in rows)))

    def commit(self, spans: Sequence[Span], content: bytes) -> Part:
        name = hashlib.sha256(_to_json(spans).encode()).hexdigest()[:20]
        part = Part(self.folder / f"part-{name}.parquet", tuple(spans))
        write_whole(part.path, content)
        self._note(part)
        return part

    def _note(self, part: Part) -> None:
        self.parts.append(part)
        for series, pairs in part.spans:
            self._stored[series].append((pairs, part))

    @property
    def series(self) -> list[Series]:
        return list(self._stored)

    def parts_of(self, series: Series, wanted: range) -> list[Part]:
        stored = self._stored.get(series, ())
        parts = {part.path: part for pairs, part in stored if pairs.start < wanted.stop and wanted.start < pairs.stop}
        return list(parts.values())

    def gaps(self, series: Series, wanted: range) -> list[range]:
        gaps, start = [], wanted.start
        for pairs in sorted((pairs for pairs, _ in self._stored.get(series, ())), key=lambda pairs: pairs.start):
            gaps.append(range(start, min(pairs.start, wanted.stop)))
            start = max(start, pairs.stop)
        return [gap for gap in (*gaps, range(start, wanted.stop)) if gap]

    def forfeits(self) -> Counter[tuple[str, str]]:
        """How often each agent forfeited for each reason."""
        forfeits: Counter[tuple[str, str]] = Counter()
        for part in self.parts:
            with pq.ParquetFile(part.path) as file:
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                if not any(group.column(_REASON_COLUMN).statistics.num_values for group in groups):
                    continue
                rows = file.read(["agent0", "agent1", "score", "reason"]).drop_null()
            for row in rows.group_by(rows.column_names).aggregate([([], "count_all")]).to_pylist():
                forfeits[row["agent1" if row["score"] else "agent0"], row["reason"]] += row["count_all"]
        return forfeits

    def first_forfeits(self, series: Series, pairs: int) -> bool:
        """Whether a series' first agent has forfeited a match in its first pairs."""
        for part in self.parts_of(series, range(pairs)):
            for span, columns in part.read("score", "ended"):
                lost = columns["score"] == np.arange(span.series.sides)
                if (
                    span.series == series
                    and (lost & (columns["ended"] == FORFEIT))[: max(pairs - span.pairs.start, 0)].any()
                ):
                    return True
        return False

    def repeats(self, series: Series, pairs: int) -> bool:
        """Whether a series' first pairs all ended alike, as they do when the seed has no effect."""
        return pairs > 1 and not any(
            np.ptp(self.for_first(series, name, pairs)) for name in ("ticks", "margin", "score")
        )

    def for_first(self, series: Series, column: str, pairs: int) -> NDArray[np.float64]:
        """The first agent's mean `score`, `margin` or `ticks` in each of the first pairs; NaN if not stored."""
        values = np.full((pairs, series.sides), np.nan)
        for part in self.parts_of(series, range(pairs)):
            for span, columns in self._read_recent(part, column):
                if span.series == series and span.pairs.start < pairs:
                    values[span.pairs.start : span.pairs.stop] = columns[column][: pairs - span.pairs.start]
        if column != "ticks":
            values[:, 1:] = (column == "score") - values[:, 1:]
        return np.asarray(values.mean(axis=1))
