"""The tasks of one group of actors. Each task gives one result, however often it had to be sent."""

import time
from collections import Counter, deque
from collections.abc import Callable
from typing import Any

from .actors import MOST_LOSSES, Actor, ActorGroup, Answer, Backlog, Call
from .errors import ClusterError

# Tasks shorter than this are sent two at a time, so that an actor does not idle while the driver stores a result.
# For longer ones that gains nothing, and would make lost work queue twice as long for its turn.
_SHORT_SECONDS = 1.0
# A call is late once it has taken this multiple of what nine in ten recent ones kept within, and the grace besides.
_LATE_FACTOR, _GRACE_SECONDS = 2, 3.0
_RECENT_CALLS = 256
_MOST_COPIES = 3


class Dispatcher:
    def __init__(self, group: ActorGroup) -> None:
        self.group = group
        self.backlog = Backlog()
        self._open: set[Call] = set()
        self._to_send_again: dict[Call, None] = {}
        self._lost_calls: Counter[str] = Counter()  # those not done yet, by the name of the node that lost them
        self._durations: deque[float] = deque(maxlen=_RECENT_CALLS)

    @property
    def running(self) -> int:
        return len(self._open)

    def free_actor(self) -> Actor | None:
        """One that can take a new task, an idle one if possible. Tasks that were lost are sent first."""
        is_short = self._durations and self._durations[-1] < _SHORT_SECONDS
        for free in self.group.free[: 2 if is_short else 1]:
            for call in [*self._to_send_again] if free else ():
                if actor := self._actor_for(call, free):
                    del self._to_send_again[call]
                    self._send(actor, call)
            if free:
                return next(reversed(free))
        return None

    def submit(self, task: Callable[[], Any]) -> None:
        actor, call = self.free_actor(), Call(task)
        assert actor, "ask for a free actor first"
        self._open.add(call)
        self._send(actor, call)

    def receive(self, answer: Answer) -> Call | None:
        """The call, if this is the first result for it."""
        from ray import exceptions

        actor, error, began = answer.actor, answer.future.exception(), answer.actor.since
        losses = (exceptions.RayActorError, exceptions.OutOfMemoryError, exceptions.ObjectLostError)
        if isinstance(error, losses) and not isinstance(error, exceptions.RayTaskError):
            self._lose(actor, error)
            return None
        if isinstance(error, exceptions.RuntimeEnvSetupError):
            self.group.find_unfit_node(actor, error)
            return None
        call = actor.calls[answer.future]
        if call is None and actor.node and isinstance(error, exceptions.RayTaskError) and not self.group.is_private:
            self.group.refuse(actor, f"a worker cannot start there: {error.cause!r}")
            self._take_back(actor, f"Lost a worker on {actor.node_name}.")
            return None
        if error and (call is None or call in self._open):
            raise ClusterError(f"a worker failed on {actor.node_name}: {error}") from error
        self.group.note_answer(answer)
        if call not in self._open:
            return None
        self._open.remove(call)
        self._to_send_again.pop(call, None)
        self._note_recovery(call)
        self._durations.append(answer.time - began)
        return call

    def maintain(self, most_actors: float, is_alone: bool) -> None:
        """Copy late calls, and start or dismiss actors. Call this about once a second."""
        # On one machine a copy would only compete with its original.
        if self._durations and not self.group.is_private:
            self._copy_late_calls()
        tasks = len(self._to_send_again) + self.backlog.tasks
        self.group.resize(Backlog(tasks, self.backlog.seconds), most_actors, is_alone)

    def _send(self, actor: Actor, call: Call) -> None:
        call.holders.append(actor)
        self.group.send(actor, call)

    def _actor_for(self, call: Call, free: dict[Actor, None]) -> Actor | None:
        """A node that is silent may well have idle actors, so a copy goes to another if there is one."""
        suspects = {holder.node for holder in call.holders}
        if suspects and all(actor.node in suspects for actor in self.group.actors if actor.node):
            suspects.clear()
        return next((actor for actor in reversed(free) if actor.node not in suspects), None)

    def _lose(self, actor: Actor, cause: BaseException) -> None:
        if (running := next(iter(actor.calls.values()))) in self._open:
            running.losses += 1
            if running.losses >= MOST_LOSSES:
                raise ClusterError(f"{MOST_LOSSES} workers in turn died on the same work. The last cause: {cause}")
        self.group.replace(actor, cause)
        self._take_back(actor, f"Lost a worker on {actor.node_name}.")

    def _copy_late_calls(self) -> None:
        usual = sorted(self._durations)[len(self._durations) * 9 // 10]
        long_ago = time.monotonic() - _LATE_FACTOR * usual - _GRACE_SECONDS
        for actor in [*self.group.actors]:
            future, running = next(iter(actor.calls.items()), (None, None))
            if not (future and running) or future.done() or actor.since > long_ago:
                continue
            if self._open.isdisjoint(actor.calls.values()):
                self.group.dismiss(actor)
            elif not actor.is_late:
                actor.is_late = True
                self.group.update_free(actor)
                self._take_back(actor, f"A worker on {actor.node_name} is slow or silent.")

    def _take_back(self, actor: Actor, reason: str) -> None:
        self.group.recheck(actor.node)
        for call in filter(None, actor.calls.values()):
            if actor not in self.group.actors:
                call.holders.remove(actor)
            if call not in self._open or len(call.holders) >= _MOST_COPIES:
                continue
            if all(holder.is_late for holder in call.holders):
                self._to_send_again[call] = None
                if not call.taken_from:
                    if not self._lost_calls[actor.node_name]:
                        self.group.notify(reason)
                    call.taken_from = actor.node_name
                    self._lost_calls[actor.node_name] += 1

    def _note_recovery(self, call: Call) -> None:
        if name := call.taken_from:
            call.taken_from = None
            self._lost_calls[name] -= 1
            if not self._lost_calls[name]:
                self.group.notify(f"The work of {name} has been made up.")
