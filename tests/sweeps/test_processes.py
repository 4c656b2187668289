"""Whole processes: signals, full disks, the network, and a cluster to join."""

import errno
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import all_ended, descendants, launched, match_log, mlflow_runs, wait_until

from tiltyard import sweeps

SLOW = {"agents": ["random", "stand-ground", "focus-fire"], "scenarios": ["7v7"], "pairs": 6000}
SWEEP = {
    "agent": "attack-move",
    "opponents": ["random"],
    "scenarios": ["7v7"],
    "trials": 20,
    "pairs": 400,
    "objective": "margin",
    "in_flight": 3,
}


def stop(job, spec, how, when):
    Path("spec.yaml").write_text(json.dumps(spec))
    with launched(job, "spec.yaml", "--name", "broken", "--workers", 1) as process:
        wait_until(lambda: when() or process.poll() is not None)
        helpers = descendants(process)
        raylets = [" ".join(helper.cmdline()) for helper in helpers if helper.name() == "raylet"]
        ray_folders = [Path(re.search(r"--temp_dir=(\S+)", command)[1]) for command in raylets]
        assert all(map(Path.exists, ray_folders))
        os.killpg(process.pid, how) if how == signal.SIGINT else process.send_signal(how)
        _, errors = process.communicate()
    assert process.returncode == (130 if how == signal.SIGINT else -how), errors
    assert "Traceback" not in errors
    # Left to themselves, Ray's agents would take a minute to notice.
    wait_until(lambda: all_ended(helpers) and not any(map(Path.exists, ray_folders)), seconds=40)
    return ray_folders


def test_a_tournament_interrupted_and_killed_ends_as_an_unbroken_one(home):
    folder = home / "runs" / "broken"
    for how in (signal.SIGINT, signal.SIGKILL):
        stored = set(folder.glob("matches/part*"))
        assert stop("tournament", SLOW, how, lambda stored=stored: set(folder.glob("matches/part*")) > stored)
        assert 0 < len(match_log(folder)) < 36_000
        assert len(match_log(folder)) % 2 == 0
    assert sweeps.list("runs")[0]["status"] == "unfinished"
    resumed, whole = sweeps.resume("broken"), sweeps.tournament(SLOW, name="whole")
    assert match_log(folder) == match_log(whole.folder)
    assert (resumed.leaderboard, resumed.pairings) == (whole.leaderboard, whole.pairings)
    assert mlflow_runs(home, "broken") == mlflow_runs(home, "whole")


def test_a_sweep_killed_at_trial_7_ends_as_an_unbroken_one(home):
    journal = home / "runs" / "broken" / "journal.log"
    stop("sweep", SWEEP, signal.SIGKILL, lambda: journal.exists() and journal.read_text().count("\n") > 7)
    assert journal.read_text().count("\n") < 20
    resumed, whole = sweeps.resume("broken"), sweeps.sweep(SWEEP, name="whole")
    assert (resumed.trials, resumed.best, resumed.holdout) == (20, whole.best, whole.holdout)
    assert match_log(resumed.folder) == match_log(whole.folder)
    assert mlflow_runs(home, "broken") == mlflow_runs(home, "whole")


def test_a_full_disk_loses_no_stored_match(home, tiltyard, monkeypatch):
    folder, sync = home / "runs" / "full", os.fsync

    def sync_until_full(descriptor):
        if any(folder.glob("matches/part*")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        sync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync_until_full)
        outcome = tiltyard("tournament", "--pairs", 20, "--name", "full")
    assert outcome.status == 1
    assert "No space left" in outcome.err
    assert "tiltyard resume" in outcome.err
    assert len(list((folder / "matches").iterdir())) == 1
    assert match_log(sweeps.resume("full").folder) == match_log(sweeps.tournament(pairs=20).folder)


@pytest.mark.skipif(not shutil.which("strace") and not os.environ.get("CI"), reason="needs strace")
def test_a_local_run_listens_on_loopback_and_contacts_nothing_else(tmp_path):
    trace = [
        "strace",
        "--follow-forks",
        "--seccomp-bpf",
        "--trace=bind,connect,sendto,sendmmsg",
        f"--output={tmp_path}/calls",
    ]
    # MLflow stays quiet by itself where it sees that it is under test.
    unaware = ["env", "-u", "CI", "-u", "PYTEST_CURRENT_TEST"]
    on_ray = ["--agent", "attack-nearest", "--agent", "focus-fire", "--scenario", "1v1", "--pairs", 300_000]
    with launched("tournament", *on_ray, "--home", tmp_path, prefix=[*trace, *unaware]) as process:
        _, errors = process.communicate()
    assert process.returncode == 0, errors
    addresses = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', (tmp_path / "calls").read_text()))
    assert addresses  # Ray has started
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_a_small_job_plays_the_same_matches_without_ray(home):
    with launched("tournament", "--pairs", 150, "--json", PYTHONPROFILEIMPORTTIME="1") as process:
        output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert re.search(r"\| +numba$", errors, re.MULTILINE)
    assert not re.search(r"\| +ray$", errors, re.MULTILINE)
    result = json.loads(output)
    assert match_log(result["folder"]) == match_log(sweeps.tournament(pairs=150, name="on Ray").folder)
    assert mlflow_runs(home, result["run"]) == mlflow_runs(home, "on Ray")


def logging_process(command):
    """Waits for it to start."""
    wait_until(lambda: any("logging_server" in " ".join(child.cmdline()) for child in descendants(command)))
    return next(child for child in descendants(command) if "logging_server" in " ".join(child.cmdline()))


def test_results_do_not_wait_for_the_logging_process_and_are_logged_if_it_dies(home):
    with launched("tournament", "--pairs", 5, "--name", "run") as process:
        (logger := logging_process(process)).suspend()
        assert "is the best" in process.stdout.readline()
        logger.kill()
        assert process.wait() == 0
        assert "MLflow: tiltyard ui run" in process.stdout.read()
    assert mlflow_runs(home, "run")[""][0] == "FINISHED"


def test_the_logging_process_ends_with_a_killed_command(home):
    with launched("tournament") as process:
        logger = logging_process(process)
        process.kill()
        wait_until(lambda: all_ended([logger]))


def test_a_closed_pipe_does_not_keep_a_run_out_of_mlflow(home):
    with launched("tournament", "--pairs", 5, "--name", "run") as process:
        process.stdout.close()
        process.wait()
    assert mlflow_runs(home, "run")[""][0] == "FINISHED"


def test_a_cluster_given_by_address_plays_the_same_matches(home, cluster_address):
    arguments = ("tournament", "--pairs", 5, "--address", cluster_address, "--json")
    with launched(*arguments, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0") as process:
        output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert match_log(json.loads(output)["folder"]) == match_log(sweeps.tournament(pairs=5).folder)


def test_help_loads_no_heavy_library():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tiltyard.sweeps", "--help"], capture_output=True, text=True
    )
    assert "tournament" in run.stdout
    assert not re.findall(r"\| +(numpy|numba|ray|mlflow|torch|pyarrow|pydantic)$", run.stderr, re.MULTILINE)


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
def test_a_private_ray_keeps_to_the_allotted_cores():
    script = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from tiltyard.cluster import connect
with connect():
    import ray
    print(ray.cluster_resources()["CPU"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1.0\n"


def test_a_worker_imports_only_what_plays():
    script = "import sys, tiltyard.sweeps.play.batch, tiltyard.sweeps.play.compiled; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    floors = {name.split(".")[2] for name in modules if name.startswith("tiltyard.sweeps.")}
    assert floors - {"jobs"} == {"play", "specs", "stats", "store"}
    assert {name for name in modules if name.startswith("tiltyard.sweeps.jobs.")} == {"tiltyard.sweeps.jobs.catalog"}
    assert not {"mlflow", "optuna", "torch", "matplotlib"} & set(modules)
