"""Jobs in MLflow while they run, in the home's database and on a real server that works, fails and hangs."""

import os
import signal
import socket
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from mlflow import MlflowClient
from support import launched, match_log, mlflow_runs, wait_until

from tiltyard import sweeps
from tiltyard.sweeps.jobs.ui import _server
from tiltyard.sweeps.store.run import read_run
from tiltyard.sweeps.tracking.client import open_client
from tiltyard.sweeps.tracking.links import find_logged
from tiltyard.sweeps.tracking.logger import end_dead_runs

# It is slow for as long as the file `slow` exists.
GAME = """
import time
from pathlib import Path

def play(match):
    time.sleep(0.02 * Path({slow!r}).exists())
    return match.agents[0].name < match.agents[1].name or match.seed % 5 == 0
"""
LEAGUE = ["tournament", "--name", "run", "--game", "game.py:play", "--agent", "a", "--agent", "b", "--agent", "c"]
SMALL = {"agents": ["random", "attack-nearest"], "scenarios": ["3v2"], "pairs": 5}


@pytest.fixture
def slow(home):
    Path("game.py").write_text(GAME.format(slow=str(flag := Path("slow").absolute())))
    flag.touch()
    return flag


def shown(home, name="run"):
    """The run's status and its page in MLflow."""
    client, folder = open_client(home), home / "runs" / name
    logged = (folder / "run.json").exists() and find_logged(client, read_run(folder))
    if not (logged and "report.html" in [file.path for file in client.list_artifacts(logged.info.run_id)]):
        return None, ""
    return logged.info.status, Path(
        client.download_artifacts(logged.info.run_id, "report.html", home.parent)
    ).read_text()


def test_a_tournament_is_shown_truly_while_it_runs_is_extended_and_after_any_end(home, slow, cluster_address):
    flags = [*LEAGUE, "--address", cluster_address]
    for pairs, ending in ((2000, signal.SIGINT), (4000, signal.SIGKILL)):
        slow.touch()
        with launched(*flags, "--pairs", pairs) as process:
            wait_until(lambda: "had not finished" in (page := shown(home)[1]) and "Head to head" in page)
            assert shown(home)[0] == "RUNNING"
            assert f"/{6 * pairs:,} matches" in shown(home)[1]
            with sweeps.ui() as link:
                assert f"{find_logged(open_client(home), read_run(home / 'runs/run')).info.run_id}/artifacts" in link
            process.send_signal(ending)
            process.wait()
        if ending == signal.SIGKILL:
            end_dead_runs(open_client(home), read_run(home / "runs/run"))
        assert shown(home)[0] == "KILLED"
        assert "Leaderboard" in shown(home)[1]
        slow.unlink()
        with launched("resume", "run", "--address", cluster_address) as process:
            assert f"{6 * pairs:,}/{6 * pairs:,} matches" in process.communicate()[1]
        status, page = shown(home)
        assert status == "FINISHED"
        assert "a is the best of the 3 agents" in page


def test_a_sweeps_choice_comes_first_and_its_trials_hide_no_other_job(home):
    sweeps.tournament(SMALL, name="earlier")
    spec = {"agent": "attack-move", "opponents": ["random"], "scenarios": ["3v2"], "holdout_pairs": 8, "pairs": 2}
    result = sweeps.sweep(spec, trials=30, name="sweep")  # all the trials tie
    client = open_client(home)
    first = client.search_runs(["1"], f"tags.mlflow.parentRunId = '{result.mlflow_run_id}'", order_by=["tags.rank"])[0]
    assert (first.info.run_name, first.data.tags["rank"]) == (f"trial {result.best.trial}", "01 chosen")
    assert {"earlier", "sweep"} <= {run.info.run_name for run in client.search_runs(["1"], max_results=4)}


def test_groups_that_never_met_are_listed_apart(home):
    Path("results.csv").write_text("agent0,agent1,wins,losses\na,b,6,4\nc,d,9,1\n")
    wanted = f"tags.mlflow.parentRunId = '{sweeps.rate('results.csv').mlflow_run_id}'"
    listed = open_client(home).search_runs(["1"], wanted, order_by=["tags.rank"])
    assert [run.info.run_name for run in listed] == ["a", "b", "c", "d"]
    assert listed[2].data.tags["rank"] == "group 2: 1"


@contextmanager
def tracking_server(folder, port):
    """Yields its process group."""
    before = {*psutil.Process().children()}
    with _server(f"sqlite:///{folder}/server.db", port, folder):
        (process,) = {*psutil.Process().children()} - before
        yield process.pid


@pytest.fixture
def port(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        number = probe.getsockname()[1]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{number}")
    return number


def test_a_real_server_that_works_hangs_and_dies_costs_no_match(home, port, monkeypatch, capsys):
    send, at_once, under_way = MlflowClient.log_artifact, [], set()

    def count(client, run_id, path, folder):
        under_way.add(path)
        at_once.append(len(under_way))
        send(client, run_id, path, folder)
        under_way.remove(path)

    monkeypatch.setattr(MlflowClient, "log_artifact", count)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "5")
    with tracking_server(home.parent, port) as group:
        works = sweeps.tournament(SMALL, name="works")
        assert shown(home, "works") == ("FINISHED", (works.folder / "report.html").read_text())
        assert max(at_once) > 1
        os.killpg(group, signal.SIGSTOP)
        try:
            hangs = sweeps.tournament(SMALL, name="hangs")
        finally:
            os.killpg(group, signal.SIGCONT)
    fails = sweeps.tournament(SMALL, name="fails")
    assert hangs.mlflow_run_id is fails.mlflow_run_id is None
    assert capsys.readouterr().err.count("To log them later") == 2
    assert match_log(works.folder) == match_log(hangs.folder) == match_log(fails.folder)
    with tracking_server(home.parent, port):
        for name in ("hangs", "fails"):
            with sweeps.ui(name) as link:
                assert link.startswith(f"http://127.0.0.1:{port}/#/")
            assert mlflow_runs(home, name) == mlflow_runs(home, "works")


def test_play_goes_on_and_ctrl_c_works_while_a_server_says_nothing(home, slow, port, cluster_address):
    with socket.create_server(("127.0.0.1", port)) as silent:
        job = launched(*LEAGUE, "--pairs", 9999, "--address", cluster_address, MLFLOW_HTTP_REQUEST_TIMEOUT="9999")
        with job as process, silent.accept()[0]:
            time.sleep(1)
            parts = len([*home.glob("runs/run/matches/*")])
            wait_until(lambda: len([*home.glob("runs/run/matches/*")]) > parts + 2)
            process.send_signal(signal.SIGINT)
            assert process.wait(120) == 130
