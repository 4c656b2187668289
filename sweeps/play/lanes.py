"""The pairs that wait for one kind of worker, and how they are cut into batches."""

import math
from collections import deque
from collections.abc import Callable, Collection, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from ...agents.agent import Player
from ...cluster import GPU, Backlog, Kind, with_cores
from ..store.files import PinnedFiles
from .batch import Batch, Played, WarmUp
from .engine import Engine
from .fixture import Fixture
from .gpu_batch import GpuBatch, GpuWarmUp
from .threads import Threads

_SHORTEST_SECONDS = 0.02
_SHORTEST_PER_SECOND = 200  # about what a driver can store
_SPARE_PAIRS = 4  # a batch holds at most this many times the pairs that the last one's pace would fit
_MOST_PAIRS = 100_000


class _Small(NamedTuple):
    """Work within these limits is over sooner without Ray, which takes seconds to start."""

    pairs: int
    seconds: float
    seconds_to_judge_by: float  # the first calls cost more than their matches


_ON_ONE_CORE = _Small(10_000, 2.5, 0.2)
_ON_THREADS = _Small(250_000, 15.0, 1.0)


class Lane:
    """The queue for CPU workers."""

    batch: type[Batch] = Batch
    _MOST_SPANS = 200

    def __init__(self, pinned: Sequence[PinnedFiles], engine: Engine) -> None:
        self._pinned, self._engine, self.kind = pinned, engine, self._kind_for(engine)
        self._queue: deque[tuple[Fixture, range]] = deque()
        self._to_warm: dict[str, Fixture] = {}
        self._warm_up: Callable[[], None] | None = None
        self._pairs_per_second = 0.0
        self._pairs_played = 0
        self._has_slow_agent = self._has_users_code = False
        self.pairs = 0  # in the queue
        self.matches_played = 0
        self.worker_seconds = 0.0

    def add(self, fixture: Fixture, pairs: range) -> None:
        self._queue.append((fixture, pairs))
        self.pairs += len(pairs)
        for player in fixture.players:
            if player.agent not in self._to_warm:
                self._to_warm[player.agent], self._warm_up = fixture, None
                self._has_slow_agent |= player.slow
                self._has_users_code |= not player.built_in

    def warm_up(self) -> Callable[[], None]:
        """The same object until an agent is added, so that the pool does not run it again."""
        self._warm_up = self._warm_up or self._new_warm_up(list(self._to_warm.values()))
        return self._warm_up

    def take(self, workers: int, seconds: float) -> list[tuple[Fixture, range]]:
        room = max(self._room(workers, seconds), 1)
        work: list[tuple[Fixture, range]] = []
        while self._queue and room and len(work) < self._MOST_SPANS:
            fixture, pairs = self._queue.popleft()
            self.pairs -= len(pairs)
            self._put_back(fixture, pairs[room:])
            work.append((fixture, pairs[:room]))
            room -= len(pairs[:room])
        return work

    def settle(self, batch: Batch, played: Played) -> None:
        """Note the pace, and queue again what the worker had no time for."""
        for (fixture, pairs), done in reversed(list(zip(batch.work, chain(played.pairs, repeat(0)), strict=False))):
            self._put_back(fixture, pairs[done:])
        self._pairs_per_second = sum(played.pairs) / played.seconds
        self._pairs_played += sum(played.pairs)
        self.matches_played += sum(span.matches for span in played.spans)
        self.worker_seconds += played.seconds

    def drop(self, players: Collection[Player]) -> int:
        """Take these players' pairs out of the queue. Returns how many matches they were."""
        waiting, self._queue, dropped = self._queue, deque(), 0
        for fixture, pairs in waiting:
            if any(player in players for player in fixture.players):
                self.pairs -= len(pairs)
                dropped += len(pairs) * fixture.series.sides
            else:
                self._queue.append((fixture, pairs))
        return dropped

    def backlog(self, seconds_to_come: float) -> Backlog:
        if not (self._pairs_played and self.pairs):
            return Backlog(self.pairs, seconds_to_come)
        seconds = self.pairs * self.worker_seconds / self._pairs_played
        return Backlog(min(self.pairs, seconds / _SHORTEST_SECONDS), seconds + seconds_to_come)

    def is_small(self, seconds_to_come: float, threads: Threads) -> bool:
        """Whether the driver, with its threads, should go on playing this work itself."""
        # Users' code runs in other processes, so only the clock tells its cost.
        spent = self.worker_seconds if self._has_users_code else threads.seconds
        small = _ON_THREADS if threads.count > 1 and not self._has_users_code else _ON_ONE_CORE
        if self._has_slow_agent or self.pairs > small.pairs:
            return False
        if spent <= small.seconds_to_judge_by:
            return True
        left = self.backlog(seconds_to_come).seconds * spent / self.worker_seconds
        # Calls of a few seeds each are not shared among the threads.
        limit = small.seconds if threads.shared_seconds > spent / 2 else _ON_ONE_CORE.seconds
        # A job that adds its work bit by bit never has much left, so the time played counts too.
        return max(left, spent) < limit

    def _kind_for(self, engine: Engine) -> Kind:
        return with_cores(engine.cores)

    def _new_warm_up(self, fixtures: Sequence[Fixture]) -> Callable[[], None]:
        return WarmUp(fixtures, self._pinned, self._engine)

    def _room(self, workers: int, seconds: float) -> int:
        """A worker gets a share of what is left, and hands back whatever it has no time for."""
        share, pace = self.pairs // (2 * workers), self._pairs_per_second
        fewest = pace * max(_SHORTEST_SECONDS, workers / _SHORTEST_PER_SECOND)
        most = min(pace * seconds * _SPARE_PAIRS or _MOST_PAIRS, _MOST_PAIRS)
        return int(min(max(share, fewest), most))

    def _put_back(self, fixture: Fixture, pairs: range) -> None:
        if pairs:
            self._queue.appendleft((fixture, pairs))
            self.pairs += len(pairs)


class GpuLane(Lane):
    """A GPU is no quicker with a few matches than with tens of thousands, so it gets all that is waiting."""

    batch = GpuBatch
    _MOST_SPANS = 5_000
    _FILLING_PAIRS = 25_000  # about as many matches as a large GPU has under way at once

    def _kind_for(self, engine: Engine) -> Kind:
        return GPU

    def _new_warm_up(self, fixtures: Sequence[Fixture]) -> Callable[[], None]:
        return GpuWarmUp(fixtures)

    def _room(self, workers: int, seconds: float) -> int:
        return min(max(math.ceil(self.pairs / workers), self._FILLING_PAIRS), _MOST_PAIRS)
