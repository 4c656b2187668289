"""Actors of one kind: started as the work and the cluster allow, checked, warmed up, replaced and let go."""

import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache
from queue import SimpleQueue
from typing import Any, NamedTuple

from . import worker
from .errors import ClusterError
from .session import is_private, spare_actors

MOST_LOSSES = 5
IDLE_SECONDS = 30.0
_SECONDS_WORTH_A_NEW_WORKER = 60  # a node takes about as long to arrive
_MOST_PENDING = 256
_NODE_NAME = "{NodeManagerHostname} ({NodeManagerAddress})"


class Backlog(NamedTuple):
    """The work that has not been sent yet."""

    tasks: float = math.inf  # how many workers it could be shared among now
    seconds: float = 0.0  # how long one worker would take, where that is known


@dataclass(frozen=True, eq=False)
class Kind:
    """One actor is started for each `amount` of the resource that the cluster has."""

    resource: str
    options: Mapping[str, Any]  # Ray's
    amount: int = 1


CPU = Kind("CPU", {"num_cpus": 1})
GPU = Kind("GPU", {"num_gpus": 1, "num_cpus": 0})  # or CPU actors, which take every core, would keep it pending


@cache
def with_cores(cores: int) -> Kind:
    return CPU if cores == 1 else Kind("CPU", {"num_cpus": cores}, cores)


@dataclass(eq=False)
class Call:
    task: Any
    losses: int = 0
    holders: list[Actor] = field(default_factory=list)
    taken_from: str | None = None  # the name of the node on which it was lost, until it is done


@dataclass(eq=False)
class Actor:
    handle: Any
    failed_starts: int  # how many of its predecessors in a row died before they were ready
    node: str | None = None  # None until it has been placed and has answered
    node_name: str = "a node that had not answered yet"
    calls: dict[Future[Any], Call | None] = field(default_factory=dict)  # oldest first; None to greet or warm up
    since: float = 0.0  # when it began its oldest call, or fell idle
    is_late: bool = False
    required_node: str | None = None  # set to find out whether that node can run an actor


class Answer(NamedTuple):
    actor: Actor
    future: Future[Any]
    time: float


class ActorGroup:
    def __init__(self, kind: Kind, answers: SimpleQueue[Answer], notify: Callable[[str], object]) -> None:
        import ray

        self._kind, self._answers, self.notify = kind, answers, notify
        self.is_private = is_private.is_set()
        self.actors: dict[Actor, None] = {}
        # The ready actors with no call, and with one. The latest is taken first, so that a surplus stays idle.
        self.free: tuple[dict[Actor, None], dict[Actor, None]] = ({}, {})
        self._sources = None if self.is_private else worker.source_digests()
        self._refused: dict[str, str] = {}
        self._warm_up: tuple[object, Any] = (None, None)  # the callable, and its copy in Ray's object store
        self._capacity, self._is_waiting = 0, False
        self._node_names: dict[str, str] = {}  # of the living nodes that have the resource and are not refused
        ray.cloudpickle.register_pickle_by_value(worker)
        # Idle actors that a private Ray keeps for the next job would hold the cores that larger ones need.
        while self.is_private and kind.amount > 1 and spare_actors[kind.resource]:
            ray.kill(spare_actors[kind.resource].pop())
        self._class = ray.remote(**kind.options)(worker.Worker)

    @property
    def size(self) -> int:
        """The actors that have, or should soon have, a place on a node."""
        return min(len(self.actors), self._capacity)

    def prepare(self, warm_up: Callable[[], object]) -> None:
        """From now on an actor gets no task before it has run `warm_up`."""
        import ray

        if warm_up is not self._warm_up[0]:
            self._warm_up = warm_up, ray.put(warm_up)
            for actor in self.actors:
                if actor.node:
                    self.send(actor, None)

    def send(self, actor: Actor, call: Call | None) -> None:
        self._await(actor, actor.handle.run.remote(call.task if call else self._warm_up[1]), call)

    def note_answer(self, answer: Answer) -> Call | None:
        """Note that an actor has answered, and return the call unless it was a greeting or a warm-up."""
        actor = answer.actor
        call = actor.calls.pop(answer.future)
        actor.since, actor.is_late = answer.time, False
        if actor.node is None:
            self._admit(actor, *answer.future.result())
        else:
            actor.failed_starts = 0
            self.update_free(actor)
        return call

    def update_free(self, actor: Actor) -> None:
        is_ready = actor in self.actors and not actor.is_late and None not in actor.calls.values()
        for load, free in enumerate(self.free):
            free.pop(actor, None)
            if is_ready and len(actor.calls) == load:
                free[actor] = None

    def resize(self, backlog: Backlog, most: float, is_alone: bool) -> None:
        """Actors that the cluster has no room for stay pending, which is what makes its autoscaler add nodes.

        Unlike a request made to the autoscaler itself, they do not outlive a driver that is killed.
        """
        self._survey_nodes()
        room = min(backlog.seconds / _SECONDS_WORTH_A_NEW_WORKER, self._capacity + _MOST_PENDING)
        wanted = min(most, self._capacity if self.is_private else max(self._capacity, room))
        # An idle actor is in the way only of other jobs, or of another group under the same cap.
        if not (self.is_private and is_alone):
            wanted = min(wanted, sum(any(actor.calls.values()) for actor in self.actors) + backlog.tasks)
        wanted = max(math.ceil(wanted), 1)
        while len(self.actors) < wanted:
            self._spawn()
        now = time.monotonic()
        is_waiting = all(actor.node is None and now - actor.since > IDLE_SECONDS for actor in self.actors)
        if is_waiting and not self._is_waiting:
            resource, amount = self._kind.resource, self._kind.amount
            need = f"a free {resource}" if amount == 1 else f"{amount} free {resource}s on one node"
            self.notify(f"Waiting for {need}. The cluster has {self._capacity} in all.")
        self._is_waiting = is_waiting
        unused = [actor for actor in self.actors if actor.node is None] + [*self.free[0]]
        for actor in [actor for actor in unused if now - actor.since > IDLE_SECONDS][: len(self.actors) - wanted]:
            self.dismiss(actor)

    def replace(self, actor: Actor, cause: BaseException) -> None:
        failed_starts = actor.failed_starts + 1 if None in actor.calls.values() else 0
        if failed_starts >= MOST_LOSSES:
            raise ClusterError(f"{MOST_LOSSES} workers in turn died as they started. The last cause: {cause}")
        self.dismiss(actor)
        self._spawn(failed_starts)

    def find_unfit_node(self, actor: Actor, cause: BaseException) -> None:
        """An actor's runtime environment could not be set up, and Ray does not say on which node.

        So its successor must start on one of the nodes that have no actor yet. If that fails too, the node is known.
        """
        if actor.required_node:
            actor.node = actor.required_node
            self.refuse(actor, f"it cannot set up the runtime_env: {str(cause).strip().splitlines()[-1][:300]}")
            self._survey_nodes()
            return
        self._survey_nodes()
        tried = {other.node or other.required_node for other in self.actors}
        untried = [node for node in self._node_names if node not in tried]
        if untried or self._refused or any(other.node is None and other.required_node for other in self.actors):
            self.dismiss(actor)
            for node in untried[:1]:
                self._spawn(required_node=node)
        else:
            self.replace(actor, cause)

    def recheck(self, node: str | None) -> None:
        """The node may be gone, so its idle actors get no work until they have answered again."""
        for actor in [actor for actor in self.free[0] if actor.node == node]:
            self.send(actor, None)

    def refuse(self, actor: Actor, fault: str) -> None:
        """Let the actor go, and put no more on its node."""
        if actor.node and actor.node not in self._refused:
            self._refused[actor.node] = f"The node {actor.node_name} is refused: {fault}."
            self.notify(self._refused[actor.node])
        self.dismiss(actor)

    def dismiss(self, actor: Actor) -> None:
        import ray

        del self.actors[actor]
        self.update_free(actor)
        if self.is_private and not actor.calls and self._kind.amount == 1:
            spare_actors[self._kind.resource].append(actor.handle)
        else:
            ray.kill(actor.handle)

    def dismiss_all(self) -> None:
        for actor in [*self.actors]:
            self.dismiss(actor)

    def _survey_nodes(self) -> None:
        import ray

        if self.is_private and self._capacity:
            return
        alive = {node["NodeID"]: node for node in ray.nodes() if node["Alive"]}
        for lost in {actor.node for actor in self.free[0]} - alive.keys():
            self.recheck(lost)
        for actor in [actor for actor in self.actors if not actor.node and actor.required_node not in (None, *alive)]:
            self.dismiss(actor)
        resource, amount = self._kind.resource, self._kind.amount
        room = {key: int(alive[key]["Resources"].get(resource, 0) // amount) for key in alive.keys() - self._refused}
        self._capacity = sum(room.values())
        self._node_names = {key: _NODE_NAME.format_map(alive[key]) for key in room if room[key]}
        if self._refused and not self._capacity:
            raise ClusterError(" ".join(["no node is left to work on.", *self._refused.values()]))

    def _spawn(self, failed_starts: int = 0, required_node: str | None = None) -> None:
        spares = spare_actors[self._kind.resource] if self.is_private else []
        nodes = required_node or (f"!in({','.join(self._refused)})" if self._refused else None)
        selector = {"ray.io/node-id": nodes} if nodes else None
        handle = spares.pop() if spares else self._class.options(label_selector=selector).remote()
        actor = Actor(handle, failed_starts, required_node=required_node)
        if required_node:
            actor.node_name = self._node_names[required_node]
        self.actors[actor] = None
        self._await(actor, actor.handle.greet.remote(self._sources), None)

    def _admit(self, actor: Actor, node: str, name: str, fault: str | None) -> None:
        actor.node, actor.node_name = node, name
        if fault:
            self.refuse(actor, fault)
        else:
            self.send(actor, None)

    def _await(self, actor: Actor, reference: Any, call: Call | None) -> None:
        # A callback costs the same however many calls are out, whereas `ray.wait` goes through them all.
        future, answers = reference.future(), self._answers
        if not actor.calls:
            actor.since = time.monotonic()
        actor.calls[future] = call
        self.update_free(actor)
        future.add_done_callback(lambda future: answers.put(Answer(actor, future, time.monotonic())))
