"""From the matches that a job wants to batches on the pool and parts in the log."""

import time
from collections.abc import Iterator, Sequence

from ...agents.agent import Player
from ...cluster import Pool
from ..store.files import PinnedFiles
from ..store.layout import Span
from ..store.match_log import MatchLog
from ..store.parts import Encoded, Rows, encode, join
from ..store.watch import poll
from .batch import Batch, Played
from .engine import Engine, EngineError, WithdrawnError
from .fixture import Fixture
from .gpu_batch import GpuBatch, plays_on_gpu
from .lanes import GpuLane, Lane
from .progress import console, progress_bar
from .threads import Threads

# A batch lasts a twentieth of the time played so far, within these bounds, so that long runs make few files.
_BATCH_SECONDS = (0.25, 2.0)
# A large pool gets longer batches, since the driver spends a few milliseconds on each.
_BATCHES_PER_SECOND = 50
# In a pool of more workers than this, small results are held back and stored together: one for every this many workers.
_WORKERS_PER_HELD_RESULT = 32


class Schedule:
    """A queue of pairs to play. What the log already holds is left out, which is all that resuming takes."""

    def __init__(
        self, log: MatchLog, pool: Pool, engine: Engine, pinned: Sequence[PinnedFiles] = (), use_gpus: bool = False
    ) -> None:
        self.log, self.pool, self.engine, self.use_gpus = log, pool, engine, use_gpus
        self._lanes = self._gpu, self._cpu = GpuLane(pinned, engine), Lane(pinned, engine)
        self._kept_off_gpus: set[str] = set()
        self._held: list[Played] = []
        self._warmed_here: object = None
        self._threads = Threads(pool.cores_here)
        self._clock: float | None = None  # when time was last added to `play_seconds`; None while nothing is played
        self.withdrawn: dict[Player, WithdrawnError] = {}  # their pairs are not played
        self.wants_sums = False  # whether batches come back with what a round-robin's tally needs
        self.matches_left = 0
        self._matches_wanted = 0  # since the last rest, whether they were stored already or not
        self.play_seconds = 0.0  # from the first batch sent to the last result stored, less Ray's start
        self.pool_seconds = 0.0  # `play_seconds`, each counted once for every worker that there was
        self.seconds_to_come = 0.0  # one worker's time for what the job expects to add, which lets a cluster grow

    @property
    def worker_seconds(self) -> float:
        return sum(lane.worker_seconds for lane in self._lanes)

    def add(self, fixture: Fixture, pairs: range) -> None:
        """Queue those of the pairs that the log lacks."""
        self._matches_wanted += Span(fixture.series, pairs).matches
        for gap in self.log.gaps(fixture.series, pairs):
            self._lane_for(fixture).add(fixture, gap)
            self.matches_left += Span(fixture.series, gap).matches

    def step(self, wait: bool = True) -> list[Played]:
        """Give the free workers batches, and store at most one answer. Returns the batches that are now in the log.

        With `wait`, it waits up to half a second for that answer.
        """
        poll()
        if self._is_small():
            if self._warmed_here is not (warm_up := self._cpu.warm_up()):
                warm_up()
                self._warmed_here = warm_up
            batch = self._next_batch(self._cpu)
            with self._threads.in_use():
                played = batch()
            return self._store(batch, played)
        if not self.matches_left:
            return []
        if self.pool.would_start_ray:
            self._clock = None
        kinds = self.pool.use([lane.kind for lane in self._lanes if lane.pairs])
        for lane in (lane for lane in self._lanes if lane.kind in kinds):
            self.pool.prepare(lane.kind, lane.warm_up(), lane.backlog(self._seconds_to_come(lane)))
            while lane.pairs and self.pool.has_room(lane.kind):
                self.pool.submit(lane.kind, self._next_batch(lane))
        finished = self.pool.collect(wait)
        return self._store(*finished) if finished else []

    def play(self, allow_withdrawals: bool = False) -> Iterator[Played]:
        """Play all that has been added, and yield each batch once it is stored.

        Unless they are allowed, a withdrawal is raised as an error when the other matches are over.
        """
        self.withdrawn.clear()  # a worker that has withdrawn an agent does so again at once
        while self.matches_left:
            yield from self.step()
        self.rest()
        if self.withdrawn and not allow_withdrawals:
            raise next(iter(self.withdrawn.values()))

    def play_all(self, description: str = "Playing", allow_withdrawals: bool = False) -> None:
        """Play to the end, with a progress bar."""
        for _ in self.play_with_progress(description, allow_withdrawals):
            pass

    def play_with_progress(self, description: str, allow_withdrawals: bool = False) -> Iterator[Played]:
        total = self._matches_wanted
        with progress_bar(description, total, "matches", stored=total - self.matches_left) as show:
            for played in self.play(allow_withdrawals):
                yield played
                show(total - self.matches_left)

    def rest(self) -> None:
        """Call this when a run of steps is over."""
        self._add_time()
        self._clock, self.seconds_to_come, self._matches_wanted = None, 0.0, self.matches_left
        self.pool.rest()

    def print_gpu_share(self) -> None:
        if self.use_gpus and (matches := self._gpu.matches_played + self._cpu.matches_played):
            console.print(f"GPUs played {self._gpu.matches_played:,} of the {matches:,} matches.")

    def _is_small(self) -> bool:
        """Whether this process should play the next batch itself, rather than start a private Ray."""
        is_all_on_cpus = self._cpu.pairs and not self._gpu.pairs
        may_play_here = is_all_on_cpus and self.pool.would_start_ray
        return bool(may_play_here and self._cpu.is_small(self.seconds_to_come, self._threads))

    def _seconds_to_come(self, lane: Lane) -> float:
        return self.seconds_to_come * lane.worker_seconds / (self.worker_seconds or 1)

    def _next_batch(self, lane: Lane) -> Batch:
        self._clock = self._clock or time.perf_counter()
        workers, (shortest, longest) = self.pool.size_of(lane.kind), _BATCH_SECONDS
        seconds = max(min(self.play_seconds / 20, longest), shortest, workers / _BATCHES_PER_SECOND)
        may_share_part = workers > _WORKERS_PER_HELD_RESULT
        return lane.batch(lane.take(workers, seconds), seconds, self.engine, may_share_part, self.wants_sums)

    def _store(self, batch: Batch, played: Played) -> list[Played]:
        (self._gpu if isinstance(batch, GpuBatch) else self._cpu).settle(batch, played)
        for output in played.outputs:
            self.log.outputs.add(output)
        if isinstance(played.error, WithdrawnError):
            self.withdrawn.setdefault(played.error.player, played.error)
        if self.withdrawn:
            self.matches_left -= self._cpu.drop(self.withdrawn)
        stored = []
        if isinstance(played.rows, Encoded):
            self._commit(played.rows)
            stored.append(played)
        elif played.rows:
            self._held.append(played)
        if self._held and len(self._held) * _WORKERS_PER_HELD_RESULT >= self.pool.running:
            self._commit(encode(join([held.rows for held in self._held if isinstance(held.rows, Rows)])))
            stored, self._held = stored + self._held, []
        self._add_time()
        if isinstance(played.error, EngineError):
            raise played.error
        return stored

    def _commit(self, encoded: Encoded) -> None:
        self.log.commit(encoded)
        self.matches_left -= sum(span.matches for span in encoded.spans)

    def _add_time(self) -> None:
        if self._clock:
            seconds, self._clock = time.perf_counter() - self._clock, time.perf_counter()
            self.play_seconds += seconds
            self.pool_seconds += seconds * self.pool.size

    def _lane_for(self, fixture: Fixture) -> Lane:
        if not self.use_gpus:
            return self._cpu
        unable = {player.agent for player in fixture.players if not plays_on_gpu(player)}
        for agent in sorted(unable - self._kept_off_gpus):
            console.print(f"The agent {agent} does not run on a GPU, so its matches go to CPU workers.")
        self._kept_off_gpus |= unable
        return self._cpu if unable else self._gpu
