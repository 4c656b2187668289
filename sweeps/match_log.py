"""The match log: a folder of parts, and which pairs they hold."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..sim.match import FORFEIT
from .files import write_whole
from .parts import Encoded, Part, Series, Span


class MatchLog:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.parts: list[Part] = []
        self._read_recent = lru_cache(maxsize=16)(lambda part, column: list(part.read(column)))
        self._stored: dict[Series, list[tuple[Span, Part]]] = defaultdict(list)
        # Where the stored stretches of each series start and stop, in turn. Stretches that touch are one.
        self._edges: dict[Series, list[int]] = defaultdict(list)
        for path in sorted(folder.glob("[!.]*.parquet")):
            self._note(Part.open(path))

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
        edges = [wanted.start, *self._edges.get(series, ()), wanted.stop]
        holes = zip(edges[::2], edges[1::2], strict=True)
        return [gap for start, stop in holes if (gap := range(max(start, wanted.start), min(stop, wanted.stop)))]

    def forfeits(self) -> Counter[tuple[str, str]]:
        """How often each agent forfeited for each reason."""
        return sum((part.forfeits() for part in self.parts), Counter())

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
