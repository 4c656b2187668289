"""One stream of tasks on one crew. Each task gives one result, however often it had to be sent."""

import time
from collections import Counter, deque
from collections.abc import Callable
from typing import Any

from .crew import MOST_LOSSES, Actor, Answer, Backlog, Call, Crew
from .errors import ClusterError

# Tasks shorter than this are sent two at a time, so that an actor does not idle while the driver stores a result.
# For longer ones that gains nothing, and would make lost work queue twice as long for its turn.
_SHORT_SECONDS = 1.0
# A call is late once it has taken this multiple of what nine in ten recent ones kept within, and the grace besides.
_LATE_FACTOR, _GRACE_SECONDS = 2, 3.0
_RECENT_CALLS = 256
_MOST_COPIES = 3


class Shift:
    def __init__(self, crew: Crew, next_task: Callable[[], Any], backlog: Callable[[], Backlog]) -> None:
        self.crew, self._next_task, self._backlog = crew, next_task, backlog
        self._open: set[Call] = set()
        self._to_send_again: dict[Call, None] = {}
        self._to_make_up: Counter[str] = Counter()  # by the name of the node that lost them
        self._durations: deque[float] = deque(maxlen=_RECENT_CALLS)
        self._has_run_dry = False

    def dispatch(self) -> bool:
        """Give work to the free actors, the idle ones first. False when all work is done."""
        is_short = self._durations and self._durations[-1] < _SHORT_SECONDS
        for free in self.crew.free[: 2 if is_short else 1]:
            for call in [*self._to_send_again] if free else ():
                if actor := self._taker(call, free):
                    del self._to_send_again[call]
                    self._send(actor, call)
            while free:
                call = Call(self._next_task())
                self._has_run_dry = call.task is None
                if self._has_run_dry:
                    return bool(self._open)
                self._open.add(call)
                self._send(next(reversed(free)), call)
        return True

    def receive(self, answer: Answer) -> Call | None:
        """The call, if this is the first result for it."""
        from ray import exceptions

        actor, error, began = answer.actor, answer.future.exception(), answer.actor.since
        losses = (exceptions.RayActorError, exceptions.OutOfMemoryError, exceptions.ObjectLostError)
        if isinstance(error, losses) and not isinstance(error, exceptions.RayTaskError):
            self._lose(actor, error)
            return None
        call = actor.calls[answer.future]
        if call is None and actor.node and isinstance(error, exceptions.RayTaskError) and not self.crew.is_private:
            self.crew.refuse(actor, f"a worker cannot start there: {error.cause!r}")
            self._take_back(actor, f"Lost a worker on {actor.node_name}.")
            return None
        if error and (call is None or call in self._open):
            raise ClusterError(f"a worker failed on {actor.node_name}: {error}") from error
        self.crew.settle(answer)
        if call not in self._open:
            return None
        self._open.remove(call)
        self._to_send_again.pop(call, None)
        self._note_made_up(call)
        self._durations.append(answer.time - began)
        return call

    def tend(self, most_actors: float, is_alone: bool) -> None:
        """Call this about once a second."""
        # On one machine a copy would only compete with its original.
        if self._durations and not self.crew.is_private:
            self._copy_late_calls()
        backlog = self._backlog()
        tasks = len(self._to_send_again) + (0 if self._has_run_dry else backlog.tasks)
        self.crew.resize(Backlog(tasks, backlog.seconds), most_actors, is_alone)

    def _send(self, actor: Actor, call: Call) -> None:
        call.holders.append(actor)
        self.crew.send(actor, call)

    def _taker(self, call: Call, free: dict[Actor, None]) -> Actor | None:
        """A node that is silent may well have idle actors, so a copy goes to another if there is one."""
        suspects = {holder.node for holder in call.holders}
        if suspects and all(actor.node in suspects for actor in self.crew.actors if actor.node):
            suspects.clear()
        return next((actor for actor in reversed(free) if actor.node not in suspects), None)

    def _lose(self, actor: Actor, cause: BaseException) -> None:
        if (running := next(iter(actor.calls.values()))) in self._open:
            running.losses += 1
            if running.losses >= MOST_LOSSES:
                raise ClusterError(f"{MOST_LOSSES} workers in turn died on the same work. The last cause: {cause}")
        self.crew.replace(actor, cause)
        self._take_back(actor, f"Lost a worker on {actor.node_name}.")

    def _copy_late_calls(self) -> None:
        usual = sorted(self._durations)[len(self._durations) * 9 // 10]
        long_ago = time.monotonic() - _LATE_FACTOR * usual - _GRACE_SECONDS
        for actor in [*self.crew.actors]:
            future, running = next(iter(actor.calls.items()), (None, None))
            if not (future and running) or future.done() or actor.since > long_ago:
                continue
            if self._open.isdisjoint(actor.calls.values()):
                self.crew.dismiss(actor)
            elif not actor.is_late:
                actor.is_late = True
                self.crew.refile(actor)
                self._take_back(actor, f"A worker on {actor.node_name} is slow or silent.")

    def _take_back(self, actor: Actor, reason: str) -> None:
        self.crew.doubt(actor.node)
        for call in filter(None, actor.calls.values()):
            if actor not in self.crew.actors:
                call.holders.remove(actor)
            if call not in self._open or len(call.holders) >= _MOST_COPIES:
                continue
            if all(holder.is_late for holder in call.holders):
                self._to_send_again[call] = None
                if not call.taken_from:
                    if not self._to_make_up[actor.node_name]:
                        self.crew.notify(reason)
                    call.taken_from = actor.node_name
                    self._to_make_up[actor.node_name] += 1

    def _note_made_up(self, call: Call) -> None:
        if name := call.taken_from:
            call.taken_from = None
            self._to_make_up[name] -= 1
            if not self._to_make_up[name]:
                self.crew.notify(f"The work of {name} has been made up.")
