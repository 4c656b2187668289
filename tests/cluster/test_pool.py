import os
import signal
import socket
import time
from functools import partial

import psutil
import pytest
from support import other_sources, wait_until

from tiltyard.cluster import CPU, Backlog, ClusterError, Kind, Pool, check_address
from tiltyard.cluster.session import is_private

pytestmark = pytest.mark.usefixtures("ray_session")


def results_of(pool, tasks, **options):
    return [result for _, result in sorted(filter(None, pool.map(tasks, **options)))]


def test_results_come_from_no_more_workers_than_allowed():
    with Pool(workers=1) as pool:
        results = results_of(pool, [partial(lambda number: (number, os.getpid()), number) for number in range(20)])
    assert [number for number, _ in results] == list(range(20))
    assert len({pid for _, pid in results}) == 1


@pytest.mark.parametrize("workers", [1, 2])
def test_the_cap_holds_for_all_kinds_together(workers):
    def sizes_while_working(pool, kinds):
        left = dict.fromkeys(kinds, 8)
        while pool.running or any(left.values()):
            for kind in pool.use([kind for kind in kinds if left[kind]]):
                pool.prepare(kind, int, Backlog(left[kind]))
                while left[kind] and pool.has_room(kind):
                    pool.submit(kind, lambda: time.sleep(0.05))
                    left[kind] -= 1
            if pool.collect():
                yield pool.size

    with Pool(workers=workers) as pool:
        sizes = [*sizes_while_working(pool, [CPU])]
        sizes += sizes_while_working(pool, [Kind("node:__internal_head__", {"num_cpus": 0}), CPU])
    assert len(sizes) == 24
    assert max(sizes) == workers


def test_workers_see_the_users_home():
    with Pool(workers=1) as pool:
        assert results_of(pool, [lambda: os.environ["HOME"]]) == [os.environ["HOME"]]


def test_a_lost_worker_costs_no_task_and_prints_nothing(tmp_path, capsys):
    def square(number):
        if number == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number * number

    with Pool() as pool:
        assert results_of(pool, [partial(square, number) for number in range(8)]) == [number**2 for number in range(8)]
    assert (tmp_path / "died").exists()
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("task", "cause"), [(lambda: os._exit(1), "died on the same work"), (lambda: 1 / 0, "division")]
)
def test_a_task_that_cannot_succeed_fails_with_its_cause(task, cause):
    with Pool(workers=1) as pool, pytest.raises(ClusterError, match=cause):
        results_of(pool, [task])


@pytest.mark.parametrize(
    "address", ["head", "127.0.0.1:port", "http://me:secret@127.0.0.1:8265", "ray://127.0.0.1:10001"]
)
def test_an_address_needs_host_and_port(address):
    with pytest.raises(ClusterError, match="HOST:PORT"):
        check_address(address)


@pytest.fixture
def as_a_cluster(cluster_address):
    """This process's Ray, treated as one that others share."""
    is_private.clear()
    yield
    is_private.set()


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two workers")
def test_the_task_of_a_silent_worker_is_sent_again_and_the_worker_is_ended(as_a_cluster, tmp_path):
    def square(number):
        if number == 3 and not (tmp_path / "frozen").exists():
            (tmp_path / "frozen").write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGSTOP)
        time.sleep(0.1)
        return number * number

    notices = []
    with Pool(workers=2, notify=notices.append) as pool:
        assert results_of(pool, [partial(square, number) for number in range(8)]) == [number**2 for number in range(8)]
    assert "slow or silent" in notices[0]
    wait_until(lambda: not psutil.pid_exists(int((tmp_path / "frozen").read_text())))


def test_a_node_that_cannot_warm_up_is_refused_with_the_cause(as_a_cluster):
    with Pool(workers=1) as pool, pytest.raises(ClusterError, match=r"no node is left.* is refused.*division by zero"):
        results_of(pool, [int], warm_up=lambda: 1 / 0)


def test_a_node_with_another_rules_version_is_refused_by_name(as_a_cluster, tmp_path):
    with (
        Pool(workers=1, runtime_env={"env_vars": other_sources(tmp_path)}) as pool,
        pytest.raises(ClusterError, match=rf"{socket.gethostname()}.* differs in sim/grid/skirmish/__init__.py\.$"),
    ):
        results_of(pool, [int])
