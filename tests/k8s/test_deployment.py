"""The whole deployment as local processes. Every pod is killed in the middle of the RayJob's sweep."""

import csv
import json
import re
import secrets
import shlex
from contextlib import suppress
from dataclasses import dataclass
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from k8s.api_server import DEFINITIONS
from k8s.kubelet import Pod
from k8s.manifests import cluster_of, manual_blocks, submitter_of
from k8s.ray_cluster import RayCluster
from support import match_log, mlflow_runs, wait_until

from tiltyard.sweeps.tracking.client import open_client

MLFLOW, DASHBOARD = "http://127.0.0.1:5000", "http://127.0.0.1:8265"
PASSWORD = f"{secrets.token_hex()} /@:'$"  # nothing in it may need quoting


@dataclass
class Deployment:
    postgres: Pod
    mlflow: Pod
    cluster: RayCluster
    submitter: Pod

    @classmethod
    def start(cls, kubelet, attempt):
        manifests = kubelet.manifests
        postgres = kubelet.start(manifests.server("postgres")).await_ready()
        mlflow = kubelet.start(manifests.server("mlflow"))
        job = manifests.one("RayJob", "sweep")
        cluster = RayCluster(kubelet, cluster_of(job, attempt))
        mlflow.await_ready()
        if DEFINITIONS:
            assert cluster.wanted_workers() == 0
        submitter = kubelet.start(submitter_of(job, cluster_of(job, attempt)))
        cluster.add_worker(submitter)
        return cls(postgres, mlflow, cluster, submitter)


def stored_parts(folder):
    return {part: part.stat().st_mtime_ns for part in folder.glob("matches/[!.]*.parquet")}


def status_of(url, **headers):
    try:
        with urlopen(Request(url, headers=headers), timeout=30) as response:
            return response.status
    except HTTPError as error:
        return error.code


@pytest.fixture(scope="module", autouse=True)
def _tracking_server():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", MLFLOW)
        yield


@pytest.fixture(scope="module")
def run_folder(kubelet):
    return kubelet.claim("runs") / "runs/sweep"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return open_client(tmp_path_factory.mktemp("client"))


@pytest.fixture(scope="module")
def killed(kubelet, run_folder, client):
    """The first attempt, with the parts that it stored and the ids that it logged."""
    kubelet.secrets["postgres"] = {"password": PASSWORD}
    first = Deployment.start(kubelet, "first")
    journal, logged = run_folder / "journal.log", set()

    def a_trial_has_ended():
        assert first.submitter.running, first.submitter.logs()
        return journal.exists() and '"state"' in journal.read_text()

    def a_trial_is_logged():
        if experiment := client.get_experiment_by_name("tiltyard"):
            logged.update(run.info.run_id for run in client.search_runs([experiment.experiment_id]))
        return len(logged) > 1

    wait_until(a_trial_has_ended)
    first.cluster.worker.kill()  # first, or on a fast machine the sweep could end while MLflow catches up
    wait_until(a_trial_is_logged)
    for victim in (first.cluster.head, first.submitter, first.mlflow, first.postgres):
        victim.kill()
    assert not (run_folder / "result.json").exists()
    # A sandbox's processes outlive it by a moment.
    wait_until(
        lambda: not any(pod.passes("livenessProbe") for pod in (first.cluster.head, first.mlflow, first.postgres))
    )
    return first, stored_parts(run_folder), logged


@pytest.fixture(scope="module")
def deployment(kubelet, killed):
    """The second attempt, once the sweep has ended."""
    second = Deployment.start(kubelet, "second")
    assert second.submitter.processes[0].wait(timeout=300) == 0, second.submitter.logs()
    job = Request(f"{DASHBOARD}/api/jobs/{second.cluster.name}")
    job.add_header("Authorization", f"Bearer {second.cluster.token}")
    with urlopen(job) as response:
        assert json.load(response)["status"] == "SUCCEEDED", second.submitter.logs()
    return second


def test_the_restarted_job_goes_on_from_what_was_stored(killed, deployment, run_folder, client):
    _, parts, logged = killed
    assert parts.items() < stored_parts(run_folder).items()
    assert {client.get_run(run_id).info.status for run_id in logged} == {"FINISHED"}


def test_it_ends_as_an_unbroken_local_sweep_does(deployment, run_folder, manifests, tmp_path):
    entrypoint = shlex.split(manifests.one("RayJob", "sweep")["spec"]["entrypoint"])
    local = [word for word in entrypoint if word not in ("--address", "auto")]
    deployment.cluster.head.exec(*local, "--name=unbroken", "--workers=2")
    unbroken = run_folder.with_name("unbroken")
    assert match_log(run_folder) == match_log(unbroken)
    for name in ("best.yaml", "trials.csv"):
        assert (run_folder / name).read_text() == (unbroken / name).read_text()
    logged = mlflow_runs(tmp_path, "sweep")
    assert logged == mlflow_runs(tmp_path, "unbroken")
    assert len(logged) == 1 + json.loads((run_folder / "result.json").read_text())["trials"]


def test_runs_are_in_postgresql_and_artifacts_on_their_volume(deployment, kubelet, run_folder):
    query = "SELECT run_uuid FROM runs WHERE name = 'sweep'"
    (run_id,) = deployment.postgres.exec("psql", "--tuples-only", "--command", query).stdout.split()
    (report,) = kubelet.claim("artifacts").glob(f"*/{run_id}/artifacts/report.html")
    with urlopen(f"{MLFLOW}/get-artifact?run_id={run_id}&path=report.html") as served:
        assert served.read() == report.read_bytes() == (run_folder / "report.html").read_bytes()


def test_the_manuals_commands_lead_to_a_leaderboard(deployment, pod, kubelet, client, tmp_path):
    """The pod is the user's laptop. The job's cluster, a copy of the standing one, answers in its place."""
    (play,) = manual_blocks("sh", "tiltyard tournament")
    link = pod.exec("bash", "-ec", play, RAY_AUTH_TOKEN=deployment.cluster.token).stdout.split()[-1]
    experiment, view = re.match(f"{MLFLOW}/#/experiments/(.+)/runs.viewStateShareKey=(.+)&", link).groups()
    assert f"mlflow.sharedViewState.{view}" in client.get_experiment(experiment).tags
    with (kubelet.claim("runs") / "runs/league/leaderboard.csv").open(encoding="utf-8-sig") as leaderboard:
        assert mlflow_runs(tmp_path, "league").keys() == {"", *(row["agent"] for row in csv.DictReader(leaderboard))}


def test_the_manuals_commands_fetch_the_jobs_run(deployment, pod, run_folder):
    (look,) = manual_blocks("sh", "tiltyard fetch")
    script = f"{look}\ncat tiltyard-runs/runs/sweep/best.yaml"
    printed = pod.exec("bash", "-ec", script, RAY_AUTH_TOKEN=deployment.cluster.token).stdout
    assert printed.endswith((run_folder / "best.yaml").read_text())


def test_servers_refuse_those_who_lack_the_secret_or_the_name(deployment, killed):
    jobs, experiment = f"{DASHBOARD}/api/jobs/", f"{MLFLOW}/api/2.0/mlflow/experiments/get?experiment_id=0"
    assert status_of(jobs) == 401
    assert status_of(jobs, Authorization=f"Bearer {killed[0].cluster.token}") in (401, 403)
    assert [status_of(experiment, Host=host) for host in ("localhost:5001", "mlflow.example.com")] == [200, 403]
    login = deployment.postgres.exec("psql", "--command=SELECT 1", check=False, PGPASSWORD="wrong")
    assert "password authentication failed" in login.stderr


def test_the_worker_compiled_nothing(deployment, image):
    assert deployment.cluster.worker.kernels() == image.kernels() != set()


def test_no_secret_reaches_a_log_or_a_volume(deployment, killed, kubelet):
    hidden = [text.encode() for text in (PASSWORD[:20], deployment.cluster.token, killed[0].cluster.token)]
    files = [path for path in kubelet.folder.rglob("*") if path.is_file()]
    assert {"submitter.log", "report.html", "gcs_server.out", "PG_VERSION"} <= {path.name for path in files}
    for path in files:
        with suppress(FileNotFoundError):
            content = path.read_bytes()
            assert not any(secret in content for secret in hidden), path
