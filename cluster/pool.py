"""A pool of Ray actors that run picklable callables. A task may run twice, so it must be safe to."""

import math
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from threading import Timer
from typing import Any, NamedTuple, Self

from .actors import CPU, IDLE_SECONDS, ActorGroup, Answer, Backlog, Kind
from .dispatcher import Dispatcher
from .session import connect, is_private, would_start_ray

_MAINTAIN_SECONDS = 0.5


class Finished(NamedTuple):
    task: Any
    result: Any


def no_warm_up() -> None:
    pass


class Pool:
    """At most `workers` actors, on the cluster at `address` or on a private one that has `gpus`.

    The caller drives it: `use` and `prepare` the kinds of actor, `submit` while it `has_room`, and `collect`.
    Ray starts when it is first needed. On a cluster, the actors get `runtime_env`.
    `notify` is given a sentence when a worker or a node is lost or refused.
    """

    def __init__(
        self,
        address: str | None = None,
        workers: int | None = None,
        runtime_env: Mapping[str, Any] | None = None,
        notify: Callable[[str], object] | None = None,
        gpus: int = 0,
    ) -> None:
        self._address, self._most, self._runtime_env, self._gpus = address, workers or math.inf, runtime_env, gpus
        self._notify = notify or (lambda sentence: None)
        self._groups: dict[Kind, ActorGroup] = {}
        self._dispatchers: dict[Kind, Dispatcher] = {}  # for the kinds in use
        self._answers: SimpleQueue[Answer] = SimpleQueue()
        self._stack = ExitStack()
        self._maintain_at = 0.0
        self._release: Timer | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            self._cancel_release()
            self._dismiss_all()

    @property
    def would_start_ray(self) -> bool:
        return would_start_ray(self._address)

    @property
    def cores_here(self) -> int:
        """How many of this machine's cores a job may keep busy."""
        return int(min(self._most, os.process_cpu_count() or 1))

    @property
    def size(self) -> int:
        return sum(group.size for group in self._groups.values()) or 1

    def size_of(self, kind: Kind) -> int:
        return (kind in self._groups and self._groups[kind].size) or 1

    @property
    def running(self) -> int:
        """The tasks that have been submitted and not collected."""
        return sum(dispatcher.running for dispatcher in self._dispatchers.values())

    def use(self, kinds: Sequence[Kind]) -> list[Kind]:
        """Ask for actors of these kinds, and return the kinds that have them.

        The kinds change only while nothing runs. Where `workers` is too few for all, the first kinds get them.
        """
        self._cancel_release()
        wanted = kinds[: int(min(self._most, len(kinds)))]
        if not self.running and not self._dispatchers.keys() >= set(wanted):
            self._dismiss_all()
            self._dispatchers = {kind: Dispatcher(self._group(kind)) for kind in wanted}
            self._maintain_at = 0.0
        return [*self._dispatchers]

    def prepare(self, kind: Kind, warm_up: Callable[[], object], backlog: Backlog) -> None:
        """An actor gets no task before it has run `warm_up`. On a cluster, `backlog` decides how many there are."""
        self._groups[kind].prepare(warm_up)
        self._dispatchers[kind].backlog = backlog

    def has_room(self, kind: Kind) -> bool:
        return self._dispatchers[kind].free_actor() is not None

    def submit(self, kind: Kind, task: Callable[[], Any]) -> None:
        """Send a task to a free actor. `has_room` says whether there is one."""
        self._dispatchers[kind].submit(task)

    def collect(self, wait: bool = True) -> Finished | None:
        """Handle an actor's next answer, waiting up to half a second for it. None unless it finishes a task."""
        self._maintain()
        try:
            answer = self._answers.get(timeout=_MAINTAIN_SECONDS if wait else 0)
        except Empty:
            return None
        for dispatcher in self._dispatchers.values():
            if answer.actor in dispatcher.group.actors and (call := dispatcher.receive(answer)):
                return Finished(call.task, answer.future.result())
        return None

    def rest(self) -> None:
        """Say that the work is done for now. Unless more comes soon, a cluster gets its actors back."""
        self._cancel_release()
        self._dispatchers = {kind: Dispatcher(self._groups[kind]) for kind in self._dispatchers}
        self._maintain_at = 0.0
        if self._groups and not is_private.is_set():
            self._release = Timer(IDLE_SECONDS, self._dismiss_all)
            self._release.daemon = True
            self._release.start()

    def map[Result](
        self, tasks: Sequence[Callable[[], Result]], warm_up: Callable[[], object] = no_warm_up, kind: Kind = CPU
    ) -> Iterator[tuple[int, Result] | None]:
        """Each task's index and result, as they finish. While none does, None comes every half second."""
        sent, done, seconds = 0, 0, 0.0
        while done < len(tasks):
            self.use([kind])
            left = len(tasks) - sent
            self.prepare(kind, warm_up, Backlog(left, left * seconds / max(done, 1)))
            while sent < len(tasks) and self.has_room(kind):
                self.submit(kind, _Timed(sent, tasks[sent]))
                sent += 1
            if finished := self.collect():
                result, took = finished.result
                done, seconds = done + 1, seconds + took
            yield (finished.task.index, result) if finished else None
        self.rest()

    def _group(self, kind: Kind) -> ActorGroup:
        if not self._groups:
            self._stack.enter_context(connect(self._address, self._gpus))
        if kind not in self._groups:
            options = dict(kind.options)
            if self._runtime_env and not is_private.is_set():
                options["runtime_env"] = dict(self._runtime_env)
            self._groups[kind] = ActorGroup(replace(kind, options=options), self._answers, self._notify)
        return self._groups[kind]

    def _maintain(self) -> None:
        dispatchers = self._dispatchers.values()
        if time.monotonic() >= self._maintain_at:
            for dispatcher in dispatchers:
                others = sum(len(other.group.actors) or 1 for other in dispatchers if other is not dispatcher)
                dispatcher.maintain(self._most - others, is_alone=not others)
            self._maintain_at = time.monotonic() + _MAINTAIN_SECONDS
        for dispatcher in dispatchers:
            dispatcher.free_actor()  # which sends lost tasks again

    def _dismiss_all(self) -> None:
        for group in self._groups.values():
            group.dismiss_all()

    def _cancel_release(self) -> None:
        if self._release:
            self._release.cancel()
            self._release.join()
            self._release = None


@dataclass(frozen=True)
class _Timed:
    index: int
    task: Callable[[], Any]

    def __call__(self) -> tuple[Any, float]:
        start = time.perf_counter()
        return self.task(), time.perf_counter() - start
