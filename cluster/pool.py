"""A pool of Ray actors that run picklable callables. A task may run twice, so it must be safe to."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import ExitStack
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from threading import Timer
from typing import Any, NamedTuple, Self, TypeVar

from .crew import CPU, IDLE_SECONDS, Answer, Backlog, Crew, Kind
from .session import connect, is_private, would_start_ray
from .shift import Shift

Result = TypeVar("Result")

_TEND_SECONDS = 0.5


class Feed(NamedTuple):
    """A stream of tasks for one kind of actor.

    `next_task` is asked again after each result. An actor gets no task before it has run `warm_up`.
    On a cluster, `backlog` decides how many actors are kept and how many more the autoscaler is asked for.
    For as long as the work `is_small`, this process does it rather than start a private Ray.
    """

    kind: Kind
    next_task: Callable[[], Any]
    warm_up: Callable[[], object] = int
    backlog: Callable[[], Backlog] = Backlog
    is_small: Callable[[], bool] = bool


class Pool:
    """At most `workers` actors, on the cluster at `address` or a private one that has `gpus`.

    Ray starts when first needed.
    On a cluster the actors get `runtime_env`. `notify` is given a sentence when a worker or a node is lost or refused.
    """

    def __init__(
        self,
        address: str | None = None,
        workers: int | None = None,
        runtime_env: Mapping[str, Any] | None = None,
        notify: Callable[[str], object] = str,
        gpus: int = 0,
    ) -> None:
        self._gpus = gpus
        self._address, self._most, self._runtime_env, self._notify = address, workers or math.inf, runtime_env, notify
        self._crews: dict[str, Crew] = {}
        self._kinds: list[Kind] = []  # those that have actors
        self._answers: SimpleQueue[Answer] = SimpleQueue()
        self._stack = ExitStack()
        self._release: Timer | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            self._hold_actors()
            self._disband()

    @property
    def size(self) -> int:
        return sum(crew.size for crew in self._crews.values()) or 1

    def size_of(self, kind: Kind) -> int:
        return (kind.resource in self._crews and self._crews[kind.resource].size) or 1

    def serve(self, feeds: Sequence[Feed], chore: Callable[[], bool] = bool) -> Iterator[tuple[Any, Any]]:
        """Yield tasks with their results as they finish, until none is running and no feed has another.

        Where `workers` is too few for all, the first feeds get them first.
        While no result waits, `chore` does a little of the caller's own work and says whether there was any.
        """
        if len(feeds) == 1 and would_start_ray(self._address) and feeds[0].is_small():
            feeds[0].warm_up()
            while feeds[0].is_small():
                if task := feeds[0].next_task():
                    yield task, task()
                elif not chore():
                    return
        for group in [feeds] if len(feeds) <= self._most else [[feed] for feed in feeds]:
            self._hold_actors()
            if (kinds := [feed.kind for feed in group]) != self._kinds:
                self._kinds = kinds
                self._disband()
            yield from self._work([Shift(self._crew(feed), feed.next_task, feed.backlog) for feed in group], chore)

    def map(
        self, tasks: Iterable[Callable[[], Result]], warm_up: Callable[[], object] = int, kind: Kind = CPU
    ) -> Iterator[Result]:
        """The tasks' results, in the order of the tasks. Only a list of them can make a cluster grow."""
        numbered = (_Numbered(number, task) for number, task in enumerate(tasks))
        early: dict[int, Result] = {}
        total = len(tasks) if isinstance(tasks, Sized) else math.inf
        wanted, seconds = 0, 0.0

        def backlog() -> Backlog:
            done = wanted + len(early)
            return Backlog(total - done, (total - done) * seconds / done if done and total < math.inf else 0)

        for task, (result, took) in self.serve([Feed(kind, lambda: next(numbered, None), warm_up, backlog)]):
            early[task.number], seconds = result, seconds + took
            while wanted in early:
                yield early.pop(wanted)
                wanted += 1

    def _crew(self, feed: Feed) -> Crew:
        kind = feed.kind
        if not self._crews:
            self._stack.enter_context(connect(self._address, self._gpus))
        if kind.resource not in self._crews:
            if self._runtime_env and not is_private.is_set():
                kind = replace(kind, options={**kind.options, "runtime_env": dict(self._runtime_env)})
            self._crews[kind.resource] = Crew(kind, self._answers, self._notify)
        self._crews[kind.resource].prepare(feed.warm_up)
        return self._crews[kind.resource]

    def _work(self, shifts: Sequence[Shift], chore: Callable[[], bool]) -> Iterator[tuple[Any, Any]]:
        tend_at = 0.0
        while True:
            if time.monotonic() >= tend_at:
                for shift in shifts:
                    others = sum(len(other.crew.actors) or 1 for other in shifts if other is not shift)
                    shift.tend(self._most - others, is_alone=not others)
                tend_at = time.monotonic() + _TEND_SECONDS
            working = [shift for shift in shifts if shift.dispatch()]
            if (not working or self._answers.empty()) and chore():
                continue
            if not working:
                self._release_actors_soon()
                return
            try:
                answer = self._answers.get(timeout=_TEND_SECONDS)
            except Empty:
                continue
            for shift in shifts:
                if answer.actor in shift.crew.actors and (call := shift.receive(answer)):
                    yield call.task, answer.future.result()

    def _release_actors_soon(self) -> None:
        """A job may have long work of its own to do before it wants them again."""
        if not is_private.is_set():
            self._release = Timer(IDLE_SECONDS, self._disband)
            self._release.daemon = True
            self._release.start()

    def _disband(self) -> None:
        for crew in self._crews.values():
            crew.disband()

    def _hold_actors(self) -> None:
        if self._release:
            self._release.cancel()
            self._release.join()


@dataclass(frozen=True)
class _Numbered:
    number: int
    task: Callable[[], Any]

    def __call__(self) -> tuple[Any, float]:
        start = time.perf_counter()
        return self.task(), time.perf_counter() - start
