import os
import re
import secrets
import sys
import tempfile
from pathlib import Path
from subprocess import DEVNULL

import pytest
from nodes.machines import LAPTOP, TILTYARD, Command, Machine, answers, make_switch
from support import wait_until

from tiltyard.sim.kernel import cache_root
from tiltyard.sweeps.tracking.client import OFFLINE

MLFLOW = f"http://{LAPTOP}:5000"


class Mlflow:
    """A tracking server that keeps the artifacts itself."""

    def __init__(self, folder):
        self.folder, self._server = folder, None
        self.password = secrets.token_hex(8)
        self.uri = MLFLOW.replace("//", f"//me:{self.password}@")

    def start(self):
        if self._server is None:
            store = ["--backend-store-uri", "sqlite:///mlflow.db", "--artifacts-destination", self.folder / "artifacts"]
            command = [sys.executable, "-m", "mlflow", "server", "--host", LAPTOP, "--workers", 1, *store]
            environment = os.environ | OFFLINE | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
            self._server = Command(command, env=environment, cwd=self.folder, stdout=DEVNULL, start_new_session=True)

    def wait(self):
        self.start()
        self._server.says("Application startup complete")
        wait_until(lambda: answers(LAPTOP, 5000))

    def kill(self):
        if self._server:
            os.killpg(self._server.process.pid, 9)
            self._server.finish(-9)
            self._server = None


class Cluster:
    """A head without CPUs, and the nodes that a test adds."""

    def __init__(self, root, mlflow):
        self.root, self.nodes, self.token = root, [], os.environ["RAY_AUTH_TOKEN"]
        self._environment = os.environ | {"TILTYARD_CACHE": str(cache_root())}
        self.head = Machine("head", root, self._environment | {"MLFLOW_TRACKING_URI": mlflow.uri})
        self.url, self.home = f"http://{self.head.address}:8265", self.head.disk / "tiltyard-runs"
        flags = ["--head", "--node-ip-address", self.head.address, "--dashboard-host", self.head.address]
        self._start(self.head, flags, cpus=0)

    def add(self, name, cpus=1, **environment):
        self.nodes.append(node := Machine(name, self.root, self._environment | environment))
        self._start(node, ["--address", f"{self.head.address}:6379"], cpus)
        return node

    def clear(self):
        self.kill_drivers()
        while self.nodes:
            self.nodes.pop().kill()

    def kill_drivers(self):
        for driver in self.head.processes("tiltyard.sweeps.cli.head run"):
            driver.kill()

    def contacted(self):
        """Every address that any process on any node has tried to connect to."""
        calls = "".join(path.read_text() for path in self.root.glob("*/calls"))
        return set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"(?:::ffff:)?([^"]+)"', calls))

    def _start(self, machine, flags, cpus):
        trace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=connect", f"--output={machine.disk}/calls"]
        size = ["--num-cpus", cpus, "--object-store-memory", 2**30]
        ray = machine.start(*trace, *TILTYARD, "node", *flags, *size, PYTHONUNBUFFERED="1")
        ray.wait_for(lambda: "Ray runtime started" in (machine.disk / "output").read_text())


@pytest.fixture(scope="session")
def root():
    """Ray's sockets need a short path."""
    make_switch()
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="ty") as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(16))
        yield Path(folder)


@pytest.fixture(scope="session")
def mlflow(root):
    (root / "mlflow").mkdir()
    server = Mlflow(root / "mlflow")
    server.start()
    yield server
    server.kill()


@pytest.fixture(scope="session")
def _cluster(root, mlflow):
    cluster = Cluster(root, mlflow)
    yield cluster
    cluster.clear()
    cluster.head.kill()


@pytest.fixture
def cluster(_cluster):
    yield _cluster
    _cluster.clear()
    outside = {address for address in _cluster.contacted() if not address.startswith("10.77.0.")}
    assert outside <= {"127.0.0.1", "::1", "0.0.0.0", "::"}
    assert _cluster.head.address in _cluster.contacted()


@pytest.fixture
def naps(tmp_path):
    """While this folder exists, bots/napper.py is slow on a cluster and leaves a file named after its node."""
    (tmp_path / "naps").mkdir()
    return tmp_path / "naps"
