"""Everything goes wrong in one run, which still ends as an unbroken local one does."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest
from nodes.machines import tiltyard
from support import match_log, mlflow_runs, wait_until

from tiltyard import sweeps

NAPPER = {"name": "napper", "agent": f"{Path(__file__).parent}/bots/napper.py:napper"}
SPECS = {
    "tournament": {"agents": [NAPPER, "attack-nearest", "random"], "scenarios": ["3v2"], "pairs": 1000},
    "sweep": {
        "agent": "attack-move",
        "opponents": [NAPPER],
        "scenarios": ["3v2"],
        "trials": 40,
        "pairs": 48,
        "holdout_pairs": 100,
    },
}
TIMES = {"run", "folder", "mlflow_run_id", "play_seconds", "search_seconds", "busy"}
RESTART_SECONDS = 15


@pytest.mark.parametrize("job", SPECS)
def test_a_run_outlives_its_workers_nodes_mlflow_and_driver(job, cluster, mlflow, naps, home, monkeypatch):
    steady, killed, cut = (cluster.add(name) for name in ("steady", "killed", "cut"))
    Path("spec.yaml").write_text(json.dumps(SPECS[job] | {"runtime_env": {"env_vars": {"NAPS": str(naps)}}}))
    whole = getattr(sweeps, job)("spec.yaml", name="whole")
    mlflow.wait()
    laptop = tiltyard(job, "spec.yaml", "--name", job, "--address", cluster.url)
    delays = []

    def plays(*nodes):
        for node in nodes:
            (naps / node.name).unlink(missing_ok=True)
        laptop.wait_for(lambda: all((naps / node.name).exists() for node in nodes))

    def restarts(node, fault, title):
        plays(node)
        # The laptop shows the same log, but only asks for it every few seconds.
        log = max(cluster.head.disk.glob("ray/session_2*/logs/job-driver-*.log"), key=os.path.getmtime)
        start, before = time.monotonic(), len(log.read_text())
        fault()
        notice = f"The work of {node.name} ({node.address}) has been made up."
        laptop.wait_for(lambda: notice in log.read_text()[before:])
        delays.append(time.monotonic() - start)
        laptop.says(notice)
        print(f"{job}: {title}; its work was done elsewhere after {delays[-1]:.1f} s")

    plays(steady, killed, cut)
    restarts(steady, lambda: steady.processes("ray::Worker")[0].kill(), "a worker was killed")
    plays(steady)
    mlflow.kill()
    restarts(killed, killed.kill, "a node was killed")
    restarts(cut, cut.cut_off, "a node was cut off")
    plays(cluster.add("late"))

    cluster.kill_drivers()
    laptop.finish(1)
    assert f"tiltyard resume {job} --address {cluster.url}" in laptop.errors
    assert 0 < len(match_log(cluster.home / "runs" / job)) < len(match_log(whole.folder))

    naps.rename(naps.with_name("no-naps"))
    if job == "sweep":  # it comes back in time for this job, and too late for the other
        mlflow.wait()
    resumed = sweeps.resume(job, address=cluster.url)
    if job == "tournament":
        assert resumed.mlflow_run_id is None
        mlflow.wait()
        resumed = sweeps.resume(job, address=cluster.url)

    assert resumed.folder == home / "runs" / job
    assert match_log(resumed.folder) == match_log(whole.folder)
    assert resumed.model_dump(exclude=TIMES) == whole.model_dump(exclude=TIMES)
    logged_locally = mlflow_runs(home, "whole")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow.uri)
    assert mlflow_runs(home, job) == logged_locally
    (artifacts,) = mlflow.folder.glob(f"artifacts/*/{resumed.mlflow_run_id}/artifacts")
    assert match_log(artifacts) == match_log(whole.folder)
    assert max(delays) < RESTART_SECONDS


def test_a_programs_game_plays_on_nodes_that_lack_its_files_and_outlives_one(cluster, mlflow, naps, home):
    steady, killed = cluster.add("steady"), cluster.add("killed")
    game = shutil.copytree(Path(__file__).parent / "bots", "game")
    spec = {
        "game": "game/referee.yaml",
        "agents": ["game/strong.txt", "game/weak.txt"],
        "pairs": 300,
        "runtime_env": {"env_vars": {"NAPS": str(naps)}},
    }
    Path("spec.yaml").write_text(json.dumps(spec))
    whole = sweeps.tournament("spec.yaml", name="whole")
    mlflow.wait()
    assert not [*killed.disk.glob("files/*/referee.py"), *steady.disk.glob("files/*/referee.py")]

    laptop = tiltyard("tournament", "spec.yaml", "--name", "far", "--address", cluster.url, "--json")
    laptop.wait_for(lambda: all((naps / node.name).exists() for node in (steady, killed)))
    shutil.rmtree(game)  # the machines see this disk too
    killed.kill()
    laptop.says(f"The work of killed ({killed.address}) has been made up.")
    naps.rename(naps.with_name("no-naps"))
    far = json.loads(laptop.finish())

    assert [*steady.disk.glob("files/*/referee.py")]
    assert match_log(far["folder"]) == match_log(whole.folder)
    assert far["leaderboard"] == whole.model_dump()["leaderboard"]
    assert whole.leaderboard[0].agent == "game/strong.txt"
    wait_until(lambda: not steady.processes("referee.py"))
