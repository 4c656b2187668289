"""The pool against a made-up cluster with a made-up clock, on which hours of losses take milliseconds."""

import itertools
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from types import SimpleNamespace
from unittest.mock import Mock, patch

import pytest
import ray
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.cluster import CPU, Backlog, ClusterError, Pool, actors, dispatcher, pool

DECLARED_DEAD_AFTER = 60


@dataclass(eq=False)
class Node:
    name: str
    cpus: int
    joins: float = 0
    cut_off: float = float("inf")
    fault: str | None = None
    lacks_packages: bool = False


@dataclass(eq=False)
class Handle:
    cluster: Cluster
    selector: str
    node: Node | None = None
    busy_since: float = 0
    calls: list = field(default_factory=list)

    def __post_init__(self):
        self.greet = SimpleNamespace(remote=lambda _: self._call("greet"))
        self.run = SimpleNamespace(remote=self._call)

    def _call(self, task):
        self.busy_since = self.busy_since if self.calls else self.cluster.now
        self.calls.append((task, future := Future()))
        if self not in self.cluster.actors:
            self.die()
        return SimpleNamespace(future=lambda: future)

    def accepts(self, node):
        return node.name not in self.selector if self.selector[:1] in ("", "!") else node.name == self.selector

    def die(self, error=ray.exceptions.RayActorError):
        if self in self.cluster.actors:
            self.cluster.actors.remove(self)
        while self.calls:
            self.calls.pop(0)[1].set_exception(error())

    def work(self):
        while self.calls and self.cluster.now >= self.busy_since + getattr(self.calls[0][0], "seconds", 0):
            (task, future), self.busy_since = self.calls.pop(0), self.cluster.now
            future.set_result((self.node.name, self.node.name, self.node.fault) if task == "greet" else self.node.name)


@dataclass(eq=False)
class Task:
    seconds: float


class Cluster:
    def __init__(self, nodes, kills=()):
        self.nodes, self.kills, self.now, self.actors = nodes, sorted(kills), 0.0, []
        self.history = []  # the time, and the numbers of placed and of pending actors

    def alive(self):
        return [node for node in self.nodes if node.joins <= self.now < node.cut_off + DECLARED_DEAD_AFTER]

    def step(self):
        self.now += 0.25
        assert self.now < 5000, "the pool is stuck"
        if self.kills and self.kills[0] < self.now and self.actors:
            self.actors[int(self.kills.pop(0)) % len(self.actors)].die()
        for actor in [*self.actors]:
            for node in self.alive():
                if not actor.node and actor.accepts(node) and self._has_room(node):
                    actor.node = node
            if actor.node and actor.node not in self.alive():
                actor.die()
            elif actor.node and actor.node.lacks_packages:
                actor.die(lambda: ray.exceptions.RuntimeEnvSetupError("pip has failed"))
            elif actor.node and self.now < actor.node.cut_off:
                actor.work()
        placed = sum(bool(actor.node) for actor in self.actors)
        self.history.append((self.now, placed, len(self.actors) - placed))

    def _has_room(self, node):
        return sum(actor.node is node for actor in self.actors) < node.cpus

    def run(self, tasks, workers=None):
        """For each result, its task, node and time."""
        left = list(tasks)
        with self._in_place_of_ray(), Pool("made-up", workers) as made_up:
            done = []
            while left or made_up.running:
                made_up.use([CPU])
                made_up.prepare(CPU, int, Backlog(len(left), sum(task.seconds for task in left)))
                while left and made_up.has_room(CPU):
                    made_up.submit(CPU, left.pop(0))
                if finished := made_up.collect():
                    done.append((*finished, self.now))
        assert not self.actors
        return done

    @contextmanager
    def _in_place_of_ray(cluster):  # noqa: N805
        class Answers(SimpleQueue):
            def get(self, timeout):
                if self.empty():
                    cluster.step()
                if self.empty():
                    raise Empty
                return super().get()

        def options(label_selector):
            cluster.actors.append(handle := Handle(cluster, (label_selector or {}).get("ray.io/node-id", "")))
            return SimpleNamespace(remote=lambda: handle)

        def nodes():
            names = ("NodeID", "NodeManagerHostname", "NodeManagerAddress")
            return [
                {"Alive": True, "Resources": {"CPU": node.cpus}, **dict.fromkeys(names, node.name)}
                for node in cluster.alive()
            ]

        clock, public = SimpleNamespace(monotonic=lambda: cluster.now), Mock(is_set=bool)
        remote = lambda **_: lambda _: SimpleNamespace(options=options)  # noqa: E731
        with (
            patch.multiple(ray, remote=remote, nodes=nodes, kill=Handle.die, put=lambda value: value),
            patch.multiple(pool, connect=lambda *_: nullcontext(), SimpleQueue=Answers, time=clock, is_private=public),
            patch.multiple(actors, time=clock, is_private=public, worker=Mock()),
            patch.object(ray.cloudpickle, "register_pickle_by_value"),
            patch.object(dispatcher, "time", clock),
        ):
            yield


def tasks(count, seconds):
    return [Task(seconds) for _ in range(count)]


moments = st.floats(0, 60)


@settings(max_examples=60)
@given(
    lengths=st.lists(st.sampled_from([0, 0.5, 2, 20]), max_size=60),
    others=st.lists(
        st.tuples(st.integers(1, 3), moments, moments, st.sampled_from([None, "unfit"]), st.booleans()), max_size=2
    ),
    kills=st.lists(moments, max_size=2),
    workers=st.none() | st.integers(1, 5),
)
def test_each_task_gives_one_result_whatever_is_lost(lengths, others, kills, workers):
    nodes = [Node(f"node{index}", *values) for index, values in enumerate(others)] + [Node("sound", 2)]
    cluster, work = Cluster(nodes, kills), [Task(seconds) for seconds in lengths]
    done = cluster.run(work, workers)
    assert sorted(id(task) for task, _, _ in done) == sorted(map(id, work))
    assert not {node for _, node, _ in done} & {node.name for node in nodes if node.fault or node.lacks_packages}
    assert all(placed + pending <= (workers or 100) for _, placed, pending in cluster.history)


def test_the_idle_actors_of_lost_nodes_do_not_count_against_a_task():
    nodes = [Node("lost", 8, cut_off=5), *(Node(f"also{number}", 1, cut_off=5) for number in range(6))]
    cluster = Cluster([*nodes, Node("sound", 1, joins=70)])
    with patch.object(actors, "IDLE_SECONDS", 1000):
        assert len(cluster.run([Task(200), *tasks(13, 1)])) == 14


def test_a_node_that_joins_late_gets_work_at_once():
    done = Cluster([Node("first", 1), Node("late", 4, joins=10)]).run(tasks(50, 1))
    assert min(when for _, node, when in done if node == "late") < 13


def test_the_autoscaler_is_asked_for_what_the_work_left_needs():
    def most_pending(count):
        cluster = Cluster([Node("only", 2), Node("late", 50, joins=20)])
        cluster.run(tasks(count, 2))
        return max(pending for _, _, pending in cluster.history)

    assert most_pending(50) == 0
    assert most_pending(600) == 600 * 2 / 60 - 2


def test_idle_actors_go_while_a_long_task_runs():
    cluster = Cluster([Node("only", 8)])
    cluster.run([Task(90), *tasks(7, 45)])
    placed = [count for count, _ in itertools.groupby(placed for _, placed, _ in cluster.history)]
    assert placed == [8, 1]


def test_the_work_of_a_silent_node_is_done_long_before_ray_gives_it_up():
    work = tasks(200, 2)
    done = Cluster([Node("cut", 2, cut_off=10), Node("sound", 4)]).run(work)
    finished = {task: when for task, _, when in done}
    sent_before_the_cut = work[: 6 * (10 // 2 + 1)]
    assert 15 < max(finished[task] for task in sent_before_the_cut) < 10 + 15


@pytest.mark.parametrize("workers", [None, 1])
def test_a_node_that_cannot_set_up_the_runtime_env_costs_nothing(workers):
    nodes = [Node("bad", 8, lacks_packages=True), Node("late", 3, joins=5, lacks_packages=True), Node("sound", 2)]
    assert [node for _, node, _ in Cluster(nodes).run(tasks(40, 1), workers)] == ["sound"] * 40


def test_a_runtime_env_that_no_node_can_set_up_fails_with_the_cause():
    nodes = [Node(name, 4, lacks_packages=True) for name in ("one", "other")]
    with pytest.raises(ClusterError, match=r"no node is left.*one \(one\) is refused.*pip has failed"):
        Cluster(nodes).run(tasks(5, 1))
