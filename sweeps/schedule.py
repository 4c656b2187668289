"""From the matches that a job wants to batches on the pool and parts in the log."""

import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from ..cluster import Backlog, Pool
from .batch import Batch, Fixture, WarmUp
from .files import Copy
from .guard import Referee
from .match_log import MatchLog, Part
from .progress import progress_bar

# A batch lasts a twentieth of the time played so far, within these bounds, so that long runs make few files.
_BATCH_SECONDS = (0.25, 2.0)
_SHORTEST_SECONDS = 0.02
# A large pool gets longer batches, since the driver spends a few milliseconds and a file on each.
_BATCHES_PER_SECOND = 50
_SHORTEST_PER_SECOND = 500
_SPARE_PAIRS = 4  # a batch holds at most this many times the pairs that the last one's pace would fit
_MOST_PAIRS = 100_000
_MOST_SPANS = 200


class Schedule:
    """A queue of pairs to play. What the log already holds is left out, which is all that resuming takes."""

    def __init__(self, log: MatchLog, pool: Pool, timeout: float, copies: Sequence[Copy]) -> None:
        self.referee, self._copies, self._id = Referee(timeout), copies, uuid.uuid4().hex
        self.log, self.pool = log, pool
        self._queue: deque[tuple[Fixture, range]] = deque()
        self._queued_pairs = 0
        self._pairs_per_second = 0.0
        self._to_warm: dict[str, Fixture] = {}
        self._warm_up: WarmUp | None = None
        self._pairs_played = 0
        self.started: float | None = None  # when the latest call of `play` sent its first batch
        self.matches_left = 0
        self.play_seconds = 0.0  # from the first batch sent to the last result stored
        self.worker_seconds = 0.0
        self.pool_seconds = 0.0  # `play_seconds`, each counted once for every worker that there was
        self.seconds_to_come = 0.0  # one worker's time for what the job expects to add, which lets a cluster grow

    def add(self, fixture: Fixture, pairs: range) -> None:
        for gap in self.log.gaps(fixture.series, pairs):
            self._queue.append((fixture, gap))
            self._queued_pairs += len(gap)
            self.matches_left += len(gap) * fixture.series.sides
            for player in fixture.players:
                if player.agent not in self._to_warm:
                    self._to_warm[player.agent], self._warm_up = fixture, None

    def play(self, chore: Callable[[], bool] = bool) -> Iterator[Part]:
        """Yield each part once it is stored. The caller may add more in between, or in a `chore`: see `Pool.run`."""
        while not self._queue:
            if not chore():
                return
        self.started, earlier_seconds = None, self.play_seconds
        self._warm_up = self._warm_up or WarmUp(list(self._to_warm.values()), self._copies)
        for batch, played in self.pool.run(self._next_batch, self._warm_up, chore, self._backlog):
            part = self.log.commit(batch.spans(played.pairs), played.parquet)
            for (fixture, pairs), done in reversed(list(zip_longest(batch.work, played.pairs, fillvalue=0))):
                self._put_back(fixture, pairs[done:])
            self._pairs_per_second = sum(played.pairs) / played.seconds
            self.matches_left -= sum(len(pairs) * series.sides for series, pairs in part.spans)
            self.referee.strikes += played.strikes
            self.worker_seconds += played.seconds
            self._pairs_played += sum(played.pairs)
            before, self.play_seconds = self.play_seconds, earlier_seconds + self._elapsed()
            self.pool_seconds += (self.play_seconds - before) * self.pool.size
            yield part
        self.seconds_to_come = 0.0

    def play_all(self, description: str = "Playing") -> None:
        """Play to the end, with a progress bar."""
        total = self.matches_left
        with progress_bar(description, total, "matches") as show:
            for _ in self.play():
                show(total - self.matches_left)

    def _elapsed(self) -> float:
        self.started = self.started or time.perf_counter()
        return time.perf_counter() - self.started

    def _put_back(self, fixture: Fixture, pairs: range) -> None:
        if pairs:
            self._queue.appendleft((fixture, pairs))
            self._queued_pairs += len(pairs)

    def _backlog(self) -> Backlog:
        if not self._pairs_played:
            return Backlog(self._queued_pairs)
        seconds = self._queued_pairs * self.worker_seconds / self._pairs_played
        return Backlog(min(self._queued_pairs, seconds / _SHORTEST_SECONDS), seconds + self.seconds_to_come)

    def _next_batch(self) -> Batch | None:
        if not self._queue:
            return None
        workers, pace, (shortest, longest) = self.pool.size, self._pairs_per_second, _BATCH_SECONDS
        seconds = max(min(self._elapsed() / 20, longest), shortest, workers / _BATCHES_PER_SECOND)
        # A worker gets a share of what is left, and hands back whatever it has no time for.
        share = self._queued_pairs // (2 * workers)
        fewest = pace * max(_SHORTEST_SECONDS, workers / _SHORTEST_PER_SECOND)
        most = min(pace * seconds * _SPARE_PAIRS or _MOST_PAIRS, _MOST_PAIRS)
        room = max(int(min(max(share, fewest), most)), 1)
        work: list[tuple[Fixture, range]] = []
        while self._queue and room and len(work) < _MOST_SPANS:
            fixture, pairs = self._queue.popleft()
            self._queued_pairs -= len(pairs)
            self._put_back(fixture, pairs[room:])
            work.append((fixture, pairs[:room]))
            room -= len(pairs[:room])
        return Batch(work, seconds, self.referee, self._id)
