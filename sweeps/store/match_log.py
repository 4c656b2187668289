"""The match log: a folder of parts, and which pairs they hold."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...sim.match import FORFEIT
from .files import set_aside, write_whole
from .layout import Series, Span, from_first
from .outputs import KeptOutputs
from .parts import DamagedFileError, Encoded, Part, read_parquet

_TEXT_COLUMNS = ["purpose", "scenario", "agent0", "agent1", "ended", "reason"]


class MatchLog:
    """A run's stored matches. A part that repeats another's pairs, as a sync tool's copy does, is left out."""

    def __init__(self, folder: Path, parts: Iterable[Part] | None = None) -> None:
        self.folder, self.outputs = folder, KeptOutputs(folder.with_name("outputs"))
        self.parts: list[Part] = []
        self.repeated_parts: list[Part] = []
        self._read_recent = lru_cache(maxsize=16)(lambda part, column: list(part.read(column)))
        self._stored: dict[Series, list[tuple[Span, Part]]] = defaultdict(list)
        # Where the stored stretches of each series start and stop, in turn. Stretches that touch are one.
        self._edges: dict[Series, list[int]] = defaultdict(list)
        for part in map(Part.open, part_files(folder)) if parts is None else parts:
            if all(self.gaps(series, pairs) == [pairs] for series, pairs in part.spans):
                self._note(part)
            else:
                self.repeated_parts.append(part)

    def commit(self, encoded: Encoded) -> Part:
        part = Part(self.folder / encoded.name, tuple(encoded.spans))
        write_whole(part.path, encoded.parquet)
        self._note(part)
        return part

    def _note(self, part: Part) -> None:
        self.parts.append(part)
        for span in part.spans:
            self._stored[span.series].append((span, part))
            edges, pairs = self._edges[span.series], span.pairs
            first, last = bisect_left(edges, pairs.start), bisect_right(edges, pairs.stop)
            edges[first:last] = [pairs.start] * (first % 2 == 0) + [pairs.stop] * (last % 2 == 0)

    @property
    def series(self) -> list[Series]:
        return list(self._stored)

    def parts_of(self, series: Series, wanted: range) -> list[Part]:
        parts = {part.path: part for span, part in self._stored.get(series, ()) if span.overlaps(wanted)}
        return list(parts.values())

    def gaps(self, series: Series, wanted: range) -> list[range]:
        """The stretches of the wanted pairs that are not stored."""
        edges = [wanted.start, *self._edges.get(series, ()), wanted.stop]
        holes = zip(edges[::2], edges[1::2], strict=True)
        return [gap for start, stop in holes if (gap := range(max(start, wanted.start), min(stop, wanted.stop)))]

    def forfeits(self, left_out: Collection[str] = ()) -> Counter[tuple[str, str]]:
        """How often each agent forfeited for each reason."""
        return sum((part.forfeits(left_out) for part in self.parts), Counter())

    def forfeited(self, series: Series, pairs: range, by_first: bool = False) -> NDArray[np.bool_]:
        """For each of these pairs, whether it has a forfeit: by either agent, or by the first."""
        is_forfeit = self._column(series, "ended", pairs) == FORFEIT
        if by_first:
            is_forfeit &= from_first("score", self._column(series, "score", pairs)) < 1
        return np.asarray(is_forfeit.any(axis=1))

    def repeats(self, series: Series, pairs: range) -> bool:
        """Whether these pairs all ended alike, as they do when the seed has no effect."""
        ticks, margin, score = (self.for_first(series, name, pairs) for name in ("ticks", "margin", "score"))
        varies = any(np.ptp(values) for values in (ticks, np.nan_to_num(margin), score))
        # Equal scores alone show nothing, since the stronger agent may simply win every match.
        is_detailed = bool(ticks.any() or np.isfinite(margin).any())
        return len(pairs) > 1 and is_detailed and not varies and not self.forfeited(series, pairs).any()

    def scores(self, series: Series, pairs: range) -> NDArray[np.float64]:
        """The first agent's in each match, shaped [pair, side]."""
        return from_first("score", self._column(series, "score", pairs))

    def for_first(self, series: Series, column: str, pairs: range) -> NDArray[np.float64]:
        """The first agent's mean `score`, `margin` or `ticks` in each of these pairs; NaN if not stored."""
        return np.asarray(from_first(column, self._column(series, column, pairs)).mean(axis=1))

    @property
    def statistics(self) -> list[str]:
        """The names of the game's own columns."""
        return [*dict.fromkeys(name for part in self.parts for name in part.statistics)]

    def statistic(self, series: Series, name: str, pairs: range) -> NDArray[np.float64]:
        """As `for_first`, for any column, or for `hp` where the log has `hp0` and `hp1`. A forfeit gives NaN."""
        values = self.for_first(series, name, pairs)
        if np.isnan(values).all():
            own = [self._column(series, f"{name}{row}", pairs)[:, row] for row in range(series.sides)]
            values = np.mean(own, axis=0)
        return np.where(self.forfeited(series, pairs), np.nan, values)

    def _column(self, series: Series, column: str, pairs: range) -> NDArray[np.float64]:
        values = np.full((len(pairs), series.sides), np.nan)
        for part in self.parts_of(series, pairs):
            for span, columns in self._read_recent(part, column):
                if span.series == series and span.overlaps(pairs):
                    start, stop = max(span.pairs.start, pairs.start), min(span.pairs.stop, pairs.stop)
                    stored = columns[column][start - span.pairs.start : stop - span.pairs.start]
                    values[start - pairs.start : stop - pairs.start] = stored
        return values


def part_files(folder: Path) -> list[Path]:
    """A copy has a longer name than its original, so the shortest names come first."""
    return sorted(folder.glob("[!.]*.parquet"), key=lambda path: (len(path.name), path.name))


def repaired_log(folder: Path, without_forfeits: bool) -> tuple[MatchLog, list[str]]:
    """The log without the parts that cannot be trusted, and a sentence for each of those. They are set aside.

    The caller must hold the run. What a schedule then finds missing, it plays again.
    """
    sound, faults = [], {}
    for path in part_files(folder):
        try:
            part = Part.open(path)
            if read_parquet(path, read_dictionary=_TEXT_COLUMNS).num_rows != sum(span.matches for span in part.spans):
                raise DamagedFileError(path)
        except DamagedFileError:
            faults[path] = "is damaged, or is not Tiltyard's"
            continue
        if without_forfeits and part.forfeits():
            faults[path] = "holds forfeits that were judged by an earlier rule"
        else:
            sound.append(part)
    log = MatchLog(folder, sound)
    faults |= {part.path: "repeats the matches of another part" for part in log.repeated_parts}
    return log, [f"{path} {fault}. It is set aside as {set_aside(path).name}." for path, fault in faults.items()]
