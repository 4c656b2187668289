"""Playing built-in agents on all of this machine's cores without Ray. The compiled loop lets other threads run."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...sim.match import BoundAgent, MatchRunner, result_type

_FEWEST_SEEDS = 32  # for a thread; fewer quick matches are over before it has woken up
_MOST_THREADS = 16  # with more, the work between the calls would keep them waiting


class Threads:
    def __init__(self, most: int) -> None:
        self.count = min(most, _MOST_THREADS)
        # The calling thread's CPU time, since on a busy machine Ray would be no quicker.
        self.seconds = 0.0
        self.shared_seconds = 0.0  # the part of it in which all the threads were playing

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Within the block, `play_shared` has these threads."""
        start = time.thread_time()
        with ThreadPoolExecutor(self.count) as self._executor, _current.set(self):
            yield
        self.seconds += time.thread_time() - start

    def play(
        self, runner: MatchRunner, first: BoundAgent, second: BoundAgent, seeds: NDArray[np.int64]
    ) -> NDArray[np.void]:
        start, count = time.thread_time(), max(min(self.count, len(seeds) // _FEWEST_SEEDS), 1)
        results = np.zeros(len(seeds), result_type(runner.rules))
        own, *others = (slice(len(seeds) * n // count, len(seeds) * (n + 1) // count) for n in range(count))
        calls = [
            self._executor.submit(twin.play, _twin_agent(first), _twin_agent(second), seeds[rows], results[rows])
            for twin, rows in zip(_twin_runners(runner, len(others)), others, strict=True)
        ]
        runner.play(first, second, seeds[own], results[own])
        for call in calls:
            call.result()
        self.shared_seconds += time.thread_time() - start if count == self.count else 0
        return results


_current: ContextVar[Threads | None] = ContextVar("threads", default=None)


def play_shared(
    runner: MatchRunner, first: BoundAgent, second: BoundAgent, seeds: NDArray[np.int64]
) -> NDArray[np.void]:
    """As `runner.play`, but on the threads that are in use, if any are."""
    threads = _current.get()
    return threads.play(runner, first, second, seeds) if threads else runner.play(first, second, seeds)


def _twin_agent(agent: BoundAgent) -> BoundAgent:
    return replace(agent, params=agent.params.copy(), memory=np.zeros(len(agent.memory), np.uint8))


def _twin_runners(runner: MatchRunner, count: int) -> list[MatchRunner]:
    """Each has its own world too, since a match may draw its map there."""
    twins = _kept_twins(runner)
    while len(twins) < count:
        twins.append(MatchRunner(runner.rules, np.array([runner.world]).view(np.recarray)[0]))
    return twins[:count]


@lru_cache(maxsize=8)
def _kept_twins(runner: MatchRunner) -> list[MatchRunner]:
    return []
