"""From the matches that a job wants to batches on the pool and parts in the log."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from ..cluster import Feed, Pool
from .batch import Batch, Fixture
from .files import Copy
from .gpu_batch import GpuBatch, plays_on_gpu
from .guard import Referee
from .lanes import GpuLane, Lane
from .match_log import MatchLog
from .parts import Encoded, Part, Rows, Span, encode, join
from .progress import console, progress_bar

# A batch lasts a twentieth of the time played so far, within these bounds, so that long runs make few files.
_BATCH_SECONDS = (0.25, 2.0)
# A large pool gets longer batches, since the driver spends a few milliseconds on each.
_BATCHES_PER_SECOND = 50
# Small results share a part: one for every so many batches that are still out. A small pool's never wait.
_OUT_FOR_EACH_HELD = 32


class Errands(Protocol):
    """Other work that CPU workers take between batches."""

    def next_errand(self) -> Callable[[], Any] | None: ...

    def keep(self, errand: Any, result: Any) -> None: ...


class Schedule:
    """A queue of pairs to play. What the log already holds is left out, which is all that resuming takes."""

    def __init__(self, log: MatchLog, pool: Pool, timeout: float, copies: Sequence[Copy], use_gpus: bool) -> None:
        self.referee, self._id = Referee(timeout), uuid.uuid4().hex
        self.log, self.pool, self._use_gpus = log, pool, use_gpus
        self._lanes = self._gpu, self._cpu = GpuLane(copies), Lane(copies)
        self._kept_off_gpus: set[str] = set()
        self._held: list[Rows] = []
        self._batches_out = 0
        self._waiting_for_ray: float | None = None  # since when, if play began in this process
        self.started: float | None = None  # when the latest call of `play` sent its first batch
        self.matches_left = 0
        self.play_seconds = 0.0  # from the first batch sent to the last result stored, less Ray's start
        self.pool_seconds = 0.0  # `play_seconds`, each counted once for every worker that there was
        self.seconds_to_come = 0.0  # one worker's time for what the job expects to add, which lets a cluster grow

    @property
    def worker_seconds(self) -> float:
        return sum(lane.worker_seconds for lane in self._lanes)

    def add(self, fixture: Fixture, pairs: range) -> None:
        for gap in self.log.gaps(fixture.series, pairs):
            self._lane_for(fixture).add(fixture, gap)
            self.matches_left += Span(fixture.series, gap).matches

    def play(self, chore: Callable[[], bool] = bool, errands: Errands | None = None) -> Iterator[Part]:
        """Yield each part once it is stored. The caller may add more in between, or in a `chore`: see `Pool.serve`."""
        while not self._waiting():
            if not chore():
                return
        self.started, earlier_seconds = None, self.play_seconds
        # Only lanes with work get workers. One whose first work comes later has them in the next round.
        while lanes := self._waiting():
            for batch, played in self.pool.serve([self._feed(lane, errands) for lane in lanes], chore):
                if errands and not isinstance(batch, Batch):
                    errands.keep(batch, played)
                    continue
                self._batches_out -= 1
                (self._gpu if isinstance(batch, GpuBatch) else self._cpu).settle(batch, played)
                self.referee.strikes += played.strikes
                for part in map(self.log.commit, self._ready_to_store(played.rows)):
                    self.matches_left -= sum(span.matches for span in part.spans)
                    before, self.play_seconds = self.play_seconds, earlier_seconds + self._elapsed()
                    self.pool_seconds += (self.play_seconds - before) * self.pool.size
                    yield part
        self.seconds_to_come = 0.0

    def play_all(self, description: str = "Playing", errands: Errands | None = None) -> None:
        """Play to the end, with a progress bar."""
        total = self.matches_left
        with progress_bar(description, total, "matches") as show:
            for _ in self.play(errands=errands):
                show(total - self.matches_left)

    def tell_devices(self) -> None:
        if self._use_gpus and (matches := self._gpu.matches_played + self._cpu.matches_played):
            console.print(f"GPUs played {self._gpu.matches_played:,} of the {matches:,} matches.")

    def _ready_to_store(self, rows: Rows | Encoded) -> Iterator[Encoded]:
        if isinstance(rows, Encoded):
            yield rows
        else:
            self._held.append(rows)
        if self._held and len(self._held) * _OUT_FOR_EACH_HELD >= self._batches_out:
            held, self._held = self._held, []
            yield encode(join(held))

    def _elapsed(self) -> float:
        self.started = self.started or time.perf_counter()
        return time.perf_counter() - self.started

    def _waiting(self) -> list[Lane]:
        return [lane for lane in self._lanes if lane.pairs]

    def _lane_for(self, fixture: Fixture) -> Lane:
        if not self._use_gpus:
            return self._cpu
        unable = {player.agent for player in fixture.players if not plays_on_gpu(player)}
        for agent in sorted(unable - self._kept_off_gpus):
            console.print(f"The agent {agent} does not run on a GPU, so its matches go to CPU workers.")
        self._kept_off_gpus |= unable
        return self._cpu if unable else self._gpu

    def _feed(self, lane: Lane, errands: Errands | None) -> Feed:
        def next_batch() -> Callable[[], Any] | None:
            if errands and lane is self._cpu and (errand := errands.next_errand()):
                return errand
            if not lane.pairs:
                return None
            if self._waiting_for_ray and self.started:
                self.started += time.perf_counter() - self._waiting_for_ray
            self._waiting_for_ray = None
            workers, (shortest, longest) = self.pool.size_of(lane.kind), _BATCH_SECONDS
            seconds = max(min(self._elapsed() / 20, longest), shortest, workers / _BATCHES_PER_SECOND)
            self._batches_out += 1
            may_share_part = workers > _OUT_FOR_EACH_HELD
            return lane.batch(lane.take(workers, seconds), seconds, self.referee, self._id, may_share_part)

        def to_come() -> float:
            return self.seconds_to_come * lane.worker_seconds / (self.worker_seconds or 1)

        def is_small() -> bool:
            answer = errands is None and lane.is_small(to_come())
            self._waiting_for_ray = None if answer else time.perf_counter()
            return answer

        return Feed(lane.kind, next_batch, lane.warm_up(), lambda: lane.backlog(to_come()), is_small)
