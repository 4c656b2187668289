"""MLflow's database and server, when they are interrupted, moved, damaged, or used by hand."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from mlflow import MlflowClient
from support import mlflow_runs

from tiltyard import sweeps
from tiltyard.sweeps.jobs.live import Live
from tiltyard.sweeps.store.run import read_run
from tiltyard.sweeps.tracking import children, database
from tiltyard.sweeps.tracking.client import open_client
from tiltyard.sweeps.tracking.entries import Entry
from tiltyard.sweeps.tracking.models import downloaded
from tiltyard.sweeps.tracking.tracker import Tracker

SMALL = {"agents": ["random", "attack-nearest"], "scenarios": ["3v2"], "pairs": 5}
TRAIN = {"kind": "knn", "scenarios": ["3v2"], "matches": 20, "examples": 20, "pairs": 1, "opponents": ["random"]}


def execute(home, *statements):
    with closing(sqlite3.connect(home / "mlflow.db")) as connection, connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")  # the background may try first
def test_an_interrupted_creation_leaves_a_home_that_works(home, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(database, "_point_at", interrupt)
        sweeps.tournament(SMALL, name="run", home="new")
    assert execute(Path("new"), "SELECT name FROM sqlite_master") == []
    assert sweeps.resume("run", home="new").mlflow_run_id


@pytest.mark.parametrize("content", ["half made", "garbage", "garbled within"])
def test_a_broken_database_is_made_again(home, content):
    path = home / "mlflow.db"
    if content == "half made":
        execute(home, "UPDATE alembic_version SET version_num = '451aebb31d03'", "DROP TABLE tags")
    elif content == "garbage":
        path.write_bytes(b"no database" * 1000)
    else:
        sweeps.tournament(SMALL, name="first")
        ((page,),), ((size,),) = (
            execute(home, "SELECT rootpage FROM sqlite_master WHERE name = 'runs'"),
            execute(home, "PRAGMA page_size"),
        )
        with path.open("r+b") as file:
            file.seek(24)
            file.write(b"\x7fxyz")  # the count of changes, so that connections read the file again
            file.seek((page - 1) * size)
            file.write(b"\xff" * size)
    assert sweeps.tournament(SMALL, name="run").mlflow_run_id
    assert set(mlflow_runs(home, "run")) == {"", *SMALL["agents"]}


def test_a_database_of_a_later_mlflow_is_left_alone_and_the_advice_works(home, tiltyard):
    sweeps.tournament(SMALL, name="run")
    execute(home, "UPDATE alembic_version SET version_num = 'f00f00f00f00'")
    before = (home / "mlflow.db").read_bytes()
    resumed, shown = tiltyard("resume", "run"), tiltyard("ui", "run")
    assert (resumed.status, shown.status) == (0, 1)
    for outcome in (resumed, shown):
        assert "move the file away" in outcome.err
        assert "tiltyard resume" not in outcome.err
    assert (home / "mlflow.db").read_bytes() == before
    moved = home.rename(home.with_name("moved"))  # this process still has the old file open
    (moved / "mlflow.db").unlink()
    assert sweeps.resume("run", home=moved).mlflow_run_id


def test_the_database_has_no_write_ahead_log(home):
    sweeps.tournament(SMALL)
    old = shutil.copytree(home, home.with_name("old"))
    execute(old, "PRAGMA journal_mode = WAL")
    open_client(old)
    assert execute(home, "PRAGMA journal_mode") == execute(old, "PRAGMA journal_mode") == [("delete",)]


def test_logging_goes_on_after_the_experiment_is_deleted(home):
    client = open_client(home)
    first = sweeps.tournament(SMALL, name="first")
    client.delete_experiment(client.get_run(first.mlflow_run_id).info.experiment_id)
    assert sweeps.tournament(SMALL, name="second").mlflow_run_id
    assert client.get_run(first.mlflow_run_id).info.lifecycle_stage == "deleted"
    assert sweeps.resume("first").mlflow_run_id != first.mlflow_run_id
    assert set(mlflow_runs(home, "first")) == {"", *SMALL["agents"]}


def test_a_models_number_survives_a_move_and_the_loss_of_the_database(home):
    models = [Path(sweeps.train(TRAIN, seed=seed, name=f"seed {seed}").model).read_bytes() for seed in (1, 2)]
    assert models[0] != models[1]
    for name in ("moved", "without database"):
        home = home.rename(home.with_name(name))
        if name == "without database":
            (home / "mlflow.db").unlink()
        assert sweeps.resume("seed 2", home=home).model_uri == "models:/skirmish-knn/2"
        for number, model in enumerate(models, 1):
            with downloaded(home, f"models:/skirmish-knn/{number}") as folder:
                assert (folder / "model.npz").read_bytes() == model


def test_children_are_read_in_pages(home, monkeypatch):
    monkeypatch.setattr(children, "_ON_A_PAGE", 2)
    run, entries = read_run(sweeps.tournament(SMALL, name="run").folder), [Entry(f"child {n}") for n in range(5)]
    for _ in range(2):
        Tracker(run, Live(run).snapshot).finish(Entry("run"), entries)
    assert len(mlflow_runs(home, "run")) == 1 + 5


def test_a_failed_upload_is_marked_and_only_the_rest_is_sent_later(home, monkeypatch):
    send, sent = MlflowClient.log_artifact, []

    def send_one_part(client, run_id, path, folder):
        if folder == "matches" and len(sent) == limit:
            raise ConnectionError("gone")
        send(client, run_id, path, folder)
        sent.extend([path] if folder == "matches" else [])

    monkeypatch.setattr(MlflowClient, "log_artifact", send_one_part)
    limit = 1
    sweeps.tournament(SMALL, name="run", pairs=1)
    assert sweeps.tournament(SMALL, name="run").mlflow_run_id is None
    assert mlflow_runs(home, "run")[""][0] == "FAILED"
    limit = None
    folder = sweeps.resume("run").folder
    assert sorted(sent) == sorted(map(str, folder.glob("matches/*")))
    assert mlflow_runs(home, "run")[""][0] == "FINISHED"


def test_a_bare_database_keeps_artifacts_in_the_home(home, monkeypatch):
    monkeypatch.setenv(
        "MLFLOW_TRACKING_URI", f"sqlite+pysqlite:///{shutil.copy(home / 'mlflow.db', home.parent / 'other.db')}"
    )
    assert sweeps.tournament(SMALL).mlflow_run_id
    assert [*home.glob("mlflow-artifacts/*/artifacts/report.html")]
    assert not [*Path().glob("mlruns/*/*")]
