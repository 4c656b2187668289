"""A pool of Ray actors that run picklable callables. A task may run twice, so it must be safe to."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from .errors import ClusterError
from .session import connect, is_private, restore_user_home, spare_actors

Result = TypeVar("Result")
Task = TypeVar("Task", bound=Callable[[], Any])

# With a second task waiting at the actor, it does not idle while the driver stores the first.
_TASKS_PER_ACTOR = 2
_MOST_LOSSES = 5


class Worker:
    def __init__(self) -> None:
        restore_user_home()

    def run(self, task: Callable[[], Result]) -> Result:
        return task()


@dataclass
class _Call:
    task: Any
    is_warm_up: bool = False
    losses: int = 0


@dataclass
class _Actor:
    handle: Any
    calls: dict[Any, _Call] = field(default_factory=dict)  # by object reference, oldest first
    warm: bool = False

    def send(self, call: _Call) -> None:
        self.calls[self.handle.run.remote(call.task)] = call


class Pool:
    """At most `workers` actors, on the cluster at `address` or a private one. Ray starts when first needed."""

    def __init__(self, address: str | None = None, workers: int | None = None) -> None:
        self._address, self._most = address, workers
        self._actors: list[_Actor] = []
        self._stack = ExitStack()
        # Seconds of work to do in this process before starting a private Ray, for jobs that are often over sooner.
        self.head_start = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def size(self) -> int:
        return len(self._actors) or 1

    def run(
        self,
        next_task: Callable[[], Task | None],
        warm_up: Callable[[], object] = int,
        chore: Callable[[], bool] = bool,
    ) -> Iterator[tuple[Task, Any]]:
        """Yield tasks with their results as they finish, until none is running and `next_task` gives None.

        `next_task` is asked again after each result. An actor gets no task before it has run `warm_up`.
        While no result waits, `chore` does a little of the caller's own work and says whether there was any.
        """
        if self.head_start > 0 and self._address is None:
            warm_up()
            while self.head_start > 0:
                if task := next_task():
                    start = time.perf_counter()
                    yield task, task()
                    self.head_start -= time.perf_counter() - start
                elif not chore():
                    return
        import ray

        self._start()
        for actor in self._actors:
            actor.warm = False
            actor.calls.clear()
            actor.send(_Call(warm_up, is_warm_up=True))
        lost: deque[_Call] = deque()
        while True:
            working = self._dispatch(next_task, lost)
            owners = {reference: actor for actor in self._actors for reference in actor.calls}
            if not (working and ray.wait(list(owners), timeout=0)[0]) and chore():
                continue
            if not working:
                return
            (reference,), _ = ray.wait(list(owners))
            actor = owners[reference]
            try:
                result = ray.get(reference)
            except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError, ray.exceptions.ObjectLostError) as e:
                self._replace(actor, warm_up, lost, e)
                continue
            except ray.exceptions.RayError as error:
                raise ClusterError(f"a worker failed: {error}") from error
            call = actor.calls.pop(reference)
            actor.warm = True
            if not call.is_warm_up:
                yield call.task, result

    def map(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """The tasks' results, in the order of the tasks."""
        numbered = (_Numbered(number, task) for number, task in enumerate(tasks))
        early: dict[int, Result] = {}
        wanted = 0
        for task, result in self.run(lambda: next(numbered, None)):
            early[task.number] = result
            while wanted in early:
                yield early.pop(wanted)
                wanted += 1

    def _start(self) -> None:
        if self._actors:
            return
        self._stack.enter_context(connect(self._address))
        import ray

        self._stack.callback(self._dismiss)
        self._actor_class = ray.remote(num_cpus=1)(Worker)
        # A cluster that has no CPUs yet gets one pending actor, which makes its autoscaler add a node.
        cpus = max(int(ray.cluster_resources().get("CPU", 0)), 1)
        for _ in range(min(cpus, self._most or cpus)):
            self._actors.append(_Actor(spare_actors.pop() if spare_actors else self._actor_class.remote()))

    def _dismiss(self) -> None:
        import ray

        while self._actors:
            actor = self._actors.pop()
            if is_private.is_set() and actor.warm and not actor.calls:
                spare_actors.append(actor.handle)
            else:
                ray.kill(actor.handle)

    def _dispatch(self, next_task: Callable[[], Task | None], lost: deque[_Call]) -> bool:
        """Fill the warm actors, the idle ones first. False when all work is done."""
        for load in range(_TASKS_PER_ACTOR):
            for actor in self._actors:
                if not actor.warm or len(actor.calls) != load:
                    continue
                call = lost.popleft() if lost else _Call(next_task())
                if call.task is None:
                    return any(actor.warm and actor.calls for actor in self._actors)
                actor.send(call)
        return True

    def _replace(self, actor: _Actor, warm_up: Callable[[], object], lost: deque[_Call], cause: Exception) -> None:
        import ray

        running = next(iter(actor.calls.values()))
        running.losses += 1
        if running.losses >= _MOST_LOSSES:
            raise ClusterError(f"{_MOST_LOSSES} workers in turn died on the same work. The last cause: {cause}")
        ray.kill(actor.handle)
        lost.extend(call for call in actor.calls.values() if not call.is_warm_up)
        actor.handle, actor.calls, actor.warm = self._actor_class.remote(), {}, False
        actor.send(running if running.is_warm_up else _Call(warm_up, is_warm_up=True))


@dataclass(frozen=True)
class _Numbered:
    number: int
    task: Callable[[], Any]

    def __call__(self) -> Any:
        return self.task()
