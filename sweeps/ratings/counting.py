"""Tallying a round-robin while it is played, in memory that does not grow with its length."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from ..play.batch import sums_of
from ..play.fixture import Fixture
from ..stats.leaderboard import Leaderboard
from ..stats.paired import PairSums, SeedTotals
from ..stats.provisional import provisional_board
from ..stats.tally import Tally
from ..store.layout import Span
from ..store.match_log import MatchLog

_WINDOW_MATCHES = 2**23
_FEWEST_WINDOW_PAIRS = 64
_ROUND_GROWTH = 8


class Counting:
    """A round-robin's running tallies.

    The pairs are played in windows, one after another. Their seeds are independent, so their tallies add up.
    """

    def __init__(self, by_scenario: Sequence[Sequence[Fixture]], labels: Sequence[str], pairs: int) -> None:
        self._by_scenario, self._pairs, self._labels = by_scenario, pairs, labels
        self._outcomes = np.zeros((len(by_scenario), 3, len(labels), len(labels)))  # so far
        self._windows = _windows(pairs, sum(map(len, by_scenario)))
        self._starts = [window.start for window in self._windows]
        numbers = {label: number for number, label in enumerate(labels)}
        self._places = {
            fixture.series: (scenario, numbers[fixture.series.first], numbers[fixture.series.second or ""])
            for scenario, fixtures in enumerate(by_scenario)
            for fixture in fixtures
        }
        # These three are by scenario and window.
        self._open: dict[tuple[int, int], SeedTotals] = {}
        self._pairs_counted: dict[tuple[int, int], int] = {}
        self._closed: dict[tuple[int, int], Tally] = {}
        self._totals: dict[int, tuple[int, Tally]] = {}  # by scenario: how many windows are added up, and their sum

    def work(self, in_rounds: bool = False) -> Iterator[tuple[Fixture, range]]:
        """In the order in which it should be played. With rounds, every fixture has some results early on."""
        first, *later = self._windows
        fixtures = [*chain(*self._by_scenario)]
        for pairs in (*(_rounds(first, len(fixtures)) if in_rounds else [first]), *later):
            yield from ((fixture, pairs) for fixture in fixtures)

    def so_far(self) -> Leaderboard | None:
        return provisional_board(self._labels, self._outcomes)

    def count_stored(self, log: MatchLog) -> None:
        # In the order of play, so that few windows are open at a time.
        parts = {part.path: part for fixture, window in self.work() for part in log.parts_of(fixture.series, window)}
        for part in parts.values():
            for span, columns in part.read("score", "margin", "ticks", "ended"):
                if span.series in self._places:
                    for pairs in self._cut_at_windows(span.pairs):
                        rows = slice(pairs.start - span.pairs.start, pairs.stop - span.pairs.start)
                        (sums,) = sums_of({name: column[rows] for name, column in columns.items()}, [len(pairs)])
                        self.count(Span(span.series, pairs), sums)

    def count(self, span: Span, sums: PairSums) -> None:
        """The span lies within one window."""
        scenario, first, second = self._places[span.series]
        number = bisect_right(self._starts, span.pairs.start) - 1
        key, window = (scenario, number), self._windows[number]
        if key not in self._open:
            self._open[key], self._pairs_counted[key] = SeedTotals(len(self._labels), len(window)), 0
        self._open[key].add(first, second, span.pairs.start - window.start, sums)
        self._outcomes[scenario, :, first, second] += sums.totals[0, :3] + sums.totals[1, :3]
        self._pairs_counted[key] += len(span.pairs)
        if self._pairs_counted[key] == len(window) * len(self._by_scenario[scenario]):
            self._closed[key] = self._open.pop(key).tally()
            self._add_closed(scenario)

    def tallies(self) -> Iterator[Tally]:
        """One for each scenario."""
        for _, (_, total) in sorted(self._totals.items()):
            yield replace(total, repeated_pairs=np.where(total.repeated_pairs == self._pairs, self._pairs, 0.0))

    def _add_closed(self, scenario: int) -> None:
        """Adding the windows in order gives the same sums on any number of workers."""
        added, total = self._totals.get(scenario, (0, None))
        while window := self._closed.pop((scenario, added), None):
            added, total = added + 1, total + window if total else window
            self._totals[scenario] = added, total

    def _cut_at_windows(self, pairs: range) -> Iterator[range]:
        for window in self._windows[bisect_right(self._starts, pairs.start) - 1 :]:
            if not (within := range(max(pairs.start, window.start), min(pairs.stop, window.stop))):
                return
            yield within


def _windows(pairs: int, fixtures: int) -> list[range]:
    count = math.ceil(pairs / max(_WINDOW_MATCHES // (2 * fixtures), _FEWEST_WINDOW_PAIRS))
    return [range(pairs * index // count, pairs * (index + 1) // count) for index in range(count)]


def _rounds(window: range, fixtures: int) -> list[range]:
    """Each fixture in each round costs about as much as a dozen quick pairs, so a large field has fewer rounds."""
    ends = [window.stop]
    while ends[0] // _ROUND_GROWTH >= max(fixtures // _ROUND_GROWTH, _ROUND_GROWTH):
        ends.insert(0, ends[0] // _ROUND_GROWTH)
    return [range(*edges) for edges in pairwise([0, *ends])]
