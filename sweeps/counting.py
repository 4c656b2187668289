"""Tallying a tournament from its log. The workers count a large one, window by window, while they play the rest."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..sim.match import FORFEIT
from .batch import Fixture
from .parts import Part, Series, lay_out
from .schedule import Schedule
from .stats.tally import Matches, Tally, tally

_WINDOW_MATCHES = 2**23  # about 50 MB of Parquet
_FEWEST_WINDOW_PAIRS = 64
_BLOCK_ROWS = 2**15


class Counting:
    def __init__(
        self, schedule: Schedule, by_venue: Sequence[Sequence[Fixture]], labels: list[str], pairs: int
    ) -> None:
        self.labels, self._schedule, self._pairs = sorted(labels), schedule, pairs
        windows = _windows(pairs, len(by_venue[0]))
        self._pieces, self._windows = [*product(by_venue, windows)], len(windows)
        self._matches_up_to = [*accumulate(2 * len(fixtures) * len(window) for fixtures, window in self._pieces)]
        self._handed_out = self._added = 0
        self._early: dict[int, Tally] = {}
        self._totals: dict[int, Tally] = {}  # by the scenario's number

    def play_and_count(self) -> Iterator[Tally]:
        """A tally for each scenario."""
        for fixtures, window in self._pieces:
            for fixture in fixtures:
                self._schedule.add(fixture, window)
        # Alone, the driver would take longer to count a large run than a cluster takes to play it.
        is_large = self._matches_up_to[-1] > _WINDOW_MATCHES
        self._schedule.play_all(errands=self if is_large else None)
        left = [*iter(self.next_errand, None)]
        results = self._schedule.pool.map(left) if is_large else (count() for count in left)
        for venue in range(len(self._pieces) // self._windows):
            while self._added < (venue + 1) * self._windows:
                self._add(next(results))
            total = self._totals.pop(venue)
            yield replace(total, copies=np.where(total.copies == self._pairs, total.copies, 0.0))

    def next_errand(self) -> "_Count | None":
        """The next window, once all of it is stored."""
        number, log = self._handed_out, self._schedule.log
        if number == len(self._pieces):
            return None
        fixtures, window = self._pieces[number]
        # The first test only spares the driver the second.
        may_be_whole = self._schedule.matches_left <= self._matches_up_to[-1] - self._matches_up_to[number]
        if not may_be_whole or any(log.gaps(fixture.series, window) for fixture in reversed(fixtures)):
            return None
        self._handed_out += 1
        parts = {part.path: part for fixture in fixtures for part in log.parts_of(fixture.series, window)}
        return _Count([*parts.values()], {fixture.series for fixture in fixtures}, self.labels, window, number)

    def keep(self, errand: "_Count", result: Tally) -> None:
        # Adding in order gives the same sums on any number of workers.
        self._early[errand.number] = result
        while self._added in self._early:
            self._add(self._early.pop(self._added))

    def _add(self, counted: Tally) -> None:
        venue, window = divmod(self._added, self._windows)
        self._totals[venue] = self._totals[venue] + counted if window else counted
        self._added += 1


def _windows(pairs: int, pairings: int) -> list[range]:
    """Ranges of pairs that are played and counted apart. Their seeds are independent, so their tallies add up."""
    count = math.ceil(pairs / max(_WINDOW_MATCHES // (2 * pairings), _FEWEST_WINDOW_PAIRS))
    return [range(pairs * index // count, pairs * (index + 1) // count) for index in range(count)]


@dataclass(frozen=True)
class _Count:
    """The task of tallying one window of one scenario."""

    parts: Sequence[Part]
    wanted: set[Series]
    labels: Sequence[str]
    window: range
    number: int

    def __call__(self) -> Tally:
        return tally(self._blocks, len(self.labels), len(self.window))

    def _blocks(self, within: range) -> Iterator[Matches]:
        """Small parts go together, since each block costs time for every pairing."""
        asked, pieces, rows = self.window[within.start : within.stop], [], 0
        numbers = {label: number for number, label in enumerate(self.labels)}
        for part in self.parts:
            if any(span.overlaps(asked) for span in part.spans):
                pieces.append(self._read(part, asked, numbers))
                rows += len(pieces[-1][0])
            if rows and (rows >= _BLOCK_ROWS or part is self.parts[-1]):
                agent0, agent1, pair, score, margin, ticks, ended = map(np.concatenate, zip(*pieces, strict=True))
                yield Matches(agent0, agent1, score, pair - self.window.start, margin, ticks, ended == FORFEIT)
                pieces, rows = [], 0

    def _read(self, part: Part, asked: range, numbers: Mapping[str, int]) -> list[NDArray[Any]]:
        seats = np.array(
            [
                (numbers[series.first], numbers[series.second or ""]) if series in self.wanted else (-1, -1)
                for series, _ in part.spans
            ]
        ).ravel()
        span, pair, swapped = lay_out(part.spans)
        agent0, agent1 = seats[2 * span + swapped], seats[2 * span + 1 - swapped]
        is_asked = (agent0 >= 0) & (pair >= asked.start) & (pair < asked.stop)
        results = part.columns("score", "margin", "ticks", "ended").values()
        return [column[is_asked] for column in (agent0, agent1, pair, *results)]
