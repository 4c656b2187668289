import json
import shutil
import signal
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

from tiltyard.cluster import connect
from tiltyard.cluster.session import spare_actors
from tiltyard.sweeps.cli import main
from tiltyard.sweeps.tracking.client import open_client

collect_ignore = ["envs", "manual", "nodes", "pages"]  # each has a make target of its own

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    # A shell's `&` has SIGINT ignored, and the commands that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("MLFLOW_TRACKING_URI", "TILTYARD_HOME", "RAY_ADDRESS"):
            patch.delenv(name, raising=False)
        patch.setenv("RAY_worker_niceness", "0")  # or other tests starve the workers
        yield


@pytest.fixture(scope="session")
def ray_session():
    """One private Ray for all the jobs that tests run in this process."""
    with connect():
        yield


@pytest.fixture
def cluster_address(ray_session):
    """This process's Ray with its CPUs free, for another process to join."""
    import ray

    while spare_actors["CPU"]:
        ray.kill(spare_actors["CPU"].pop())
    return ray.get_runtime_context().gcs_address


@pytest.fixture(scope="session")
def _empty_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty-home")
    open_client(folder)
    return folder


@pytest.fixture
def home(tmp_path, monkeypatch, _empty_home, ray_session):
    """The default home, with MLflow's tables made already, in a working folder of the test's own."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(_empty_home, tmp_path / "tiltyard-runs")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def tiltyard(monkeypatch, capsys, tmp_path):
    """Run the command line in this process."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tiltyard", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Outcome(ending.value.code, *capsys.readouterr())

    return run
