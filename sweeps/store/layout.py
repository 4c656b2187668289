"""How matches are laid out as rows. Nothing else knows which row of a pair has which agent on side 0."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Series(NamedTuple):
    """The matches of two agents on one scenario for one purpose, which are numbered by pair."""

    purpose: str
    scenario: str
    first: str
    second: str | None  # None in a one-player game
    sides: int  # the rows of a pair: 2 if each seed is played from both sides, and else 1

    def by_side[Side](self, first: Side, second: Side) -> list[tuple[Side, Side]]:
        """For each row of a pair, what belongs to side 0 and to side 1."""
        return [(first, second), (second, first)][: self.sides]


class Span(NamedTuple):
    series: Series
    pairs: range

    @property
    def matches(self) -> int:
        return len(self.pairs) * self.series.sides

    def overlaps(self, pairs: range) -> bool:
        return self.pairs.start < pairs.stop and pairs.start < self.pairs.stop


class PartMetadata(NamedTuple):
    """What a part's labels stand for, as written in the run's folder: with a seed, enough to play a match again."""

    game: str
    players: dict[str, str]
    scenarios: dict[str, str]


def lay_out(spans: Sequence[Span]) -> tuple[NDArray[np.int64], ...]:
    """For each row of the spans: the span's index, the pair's number, and the row's place within its pair."""
    starts, pairs, sides = np.array([(pairs.start, len(pairs), series.sides) for series, pairs in spans]).T
    sizes = pairs * sides
    rows = np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)
    has_two_sides = (sides - 1).repeat(sizes)
    return np.arange(len(spans)).repeat(sizes), starts.repeat(sizes) + (rows >> has_two_sides), rows & has_two_sides


def from_first(column: str, values: NDArray[Any]) -> NDArray[Any]:
    """A column shaped [pair, row], turned from side 0's view to that of the series' first agent."""
    turned = values.copy()
    if column == "score":
        turned[:, 1:] = 1 - values[:, 1:]
    elif column == "margin":
        turned[:, 1:] = -values[:, 1:]
    return turned
