"""What a user does from a laptop that can reach only the head's port for Ray Jobs."""

import json
import re
from collections import Counter
from pathlib import Path

from nodes.machines import tiltyard
from nodes.test_losses import SPECS
from support import match_log, other_sources, wait_until

from tiltyard import sweeps
from tiltyard.sweeps.tracking.client import open_client


def test_a_job_outlives_the_laptop_and_is_stopped_fetched_and_resumed_from_it(cluster, mlflow, naps, home, tmp_path):
    cluster.add("worker")
    stranger = cluster.add("stranger", **other_sources(tmp_path / "other"))
    mlflow.wait()
    Path("spec.yaml").write_text(json.dumps(SPECS["tournament"] | {"runtime_env": {"env_vars": {"NAPS": str(naps)}}}))
    remote = {"address": cluster.url}

    laptop = tiltyard("tournament", "spec.yaml", "--name", "it's 1", "--address", cluster.url)
    laptop.says(f"The node stranger ({stranger.address}) is refused", "sim/grid/skirmish/__init__.py")
    laptop.wait_for((naps / "worker").exists)
    laptop.process.kill()
    laptop.finish(-9)
    stored = set(cluster.home.glob("runs/it's 1/matches/part*"))
    wait_until(lambda: set(cluster.home.glob("runs/it's 1/matches/part*")) > stored)

    running = sweeps.status("it's 1", **remote)
    assert running.status == "running"
    assert re.match(r"Playing: [\d,]+/6,000 matches", running.progress)
    follower = tiltyard("resume", "it's 1", "--address", cluster.url)
    follower.says("stranger")
    assert sweeps.stop("it's 1", **remote).status == "unfinished"
    follower.finish(130)
    partial = sweeps.fetch("it's 1", **remote)
    assert partial.status == "unfinished"
    assert 0 < len(match_log(partial.folder)) < 6000
    assert not (naps / "stranger").exists()

    naps.rename(naps.with_name("no-naps"))
    stranger.kill()
    laptop = tiltyard("resume", "it's 1", "--address", cluster.url)
    shown = laptop.finish()
    assert re.search(r"Leaderboard.*napper", shown, re.DOTALL)
    assert f"Report: {partial.folder}/report.html" in shown
    assert len(match_log(partial.folder)) == 6000
    wait_until(lambda: not [*cluster.head.disk.glob("ray/session_2*/logs/tiltyard-*.zip")])

    places = [home, cluster.home, mlflow.folder, *cluster.root.glob("*/ray/session_2*/logs")]
    files = [path for place in places for path in place.rglob("*") if path.is_file()]
    assert any(path.name.startswith("job-driver") for path in files)
    for secret in (cluster.token, mlflow.password):
        assert not [path for path in files if secret.encode() in path.read_bytes()]
        assert secret not in shown + laptop.errors


def test_a_model_goes_to_the_tracking_server_and_from_its_registry_to_the_workers(cluster, mlflow, home, monkeypatch):
    mlflow.wait()
    cluster.add("worker")
    learned = sweeps.learn(matches=16, address=cluster.url)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow.uri)
    client = open_client(home)
    client.create_registered_model("learned")
    source = client.get_run(learned.mlflow_run_id).info.artifact_uri
    client.create_model_version("learned", source, learned.mlflow_run_id)

    agents = ["--agent", "counter(model=models:/learned/1)", "--agent", "attack-north"]
    contest = ["tournament", "--game", "minirts", "--scenario", "open", "--pairs", 2, *agents]
    result = json.loads(tiltyard(*contest, "--address", cluster.url, "--json").finish())
    assert result["matches"] == 4
    (travelled,) = Path(result["folder"]).glob("files/*/model.npz")
    assert travelled.read_bytes() == Path(learned.model).read_bytes()


def test_a_wrong_token_an_unknown_run_and_other_sources_are_explained(cluster, home, tmp_path):
    wrong = tiltyard("status", "any", "--address", cluster.url, RAY_AUTH_TOKEN="not-the-token")
    unknown = tiltyard("fetch", "nothing", "--address", cluster.url)
    other = tiltyard("tournament", "--address", cluster.url, **other_sources(tmp_path / "other"))
    for command, status, words in (
        (wrong, 1, "RAY_AUTH_TOKEN"),
        (unknown, 2, "'nothing'"),
        (other, 1, "head is refused"),
    ):
        command.finish(status)
        assert words in command.errors
        assert "Traceback" not in command.errors
    assert "not-the-token" not in wrong.errors


def test_a_node_compiles_once_for_all_its_actors(cluster, home, tmp_path):
    node = cluster.add("cold", cpus=2, TILTYARD_CACHE=str(tmp_path / "cache"), NUMBA_DEBUG_CACHE="1")
    spec = {"game": "empire", "agents": ["random", "greedy"], "pairs": 50}
    assert sweeps.tournament(spec, address=cluster.url).matches == 100
    logs = [path.read_text() for path in node.disk.glob("ray/session_2*/logs/worker-*.out")]
    saved = Counter(name for log in logs for name in re.findall(r"data saved to '(.*)'", log))
    assert saved
    assert max(saved.values()) == 1
    assert sum("[cache]" in log for log in logs) == 2
