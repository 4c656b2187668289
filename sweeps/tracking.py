"""A run as MLflow shows it. The run folder is the record: logging can fail, or be repeated, and nothing is lost."""

import json
import logging
import os
import sqlite3
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import quote

from filelock import FileLock

from .credentials import cause_of
from .progress import console
from .run import Run

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run as MlflowRun

# MLflow reports usage and downloads a catalogue unless told not to.
OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",  # its own default waits four minutes for a server that is down
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
_ID_TAG, _PARENT_TAG, _CHILD_TAG = "tiltyard.id", "mlflow.parentRunId", "tiltyard.child"
_DATABASE = "mlflow.db"
_VIEW_TAG = "mlflow.sharedViewState."
_NAME_COLUMN = "attributes.`Run Name`"
_MOST_CHILDREN = 50_000
_MOST_COLUMNS = 30
_RETRY_SECONDS = 30


@dataclass(frozen=True)
class Entry:
    """One MLflow run. Params never change; metrics follow a run as it grows."""

    name: str
    params: Mapping[str, object] = field(default_factory=dict)
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)


def tracking_uri(home: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _own_uri(home)


def _own_uri(home: Path) -> str:
    return f"sqlite:///{quote(str(home / _DATABASE))}"


def is_server(uri: str) -> bool:
    return uri.startswith(("http://", "https://"))


def _load_mlflow() -> Any:
    os.environ.update({name: os.environ.get(name, value) for name, value in _DEFAULTS.items()} | OFFLINE)
    import mlflow

    logging.getLogger("mlflow").setLevel(logging.WARNING)
    return mlflow


def open_client(home: Path) -> "MlflowClient":
    mlflow = _load_mlflow()
    if tracking_uri(home) == _own_uri(home):
        _commit_quickly(home / _DATABASE)
    # Two processes that create one database at once break it.
    with FileLock(home / ".mlflow.lock"):
        return cast("MlflowClient", mlflow.MlflowClient(tracking_uri(home)))


@cache
def _commit_quickly(database: Path) -> None:
    """MLflow commits six times for each run. With a write-ahead log that is safe without waiting for the disk."""
    from sqlalchemy import Engine, event

    @event.listens_for(Engine, "connect")
    def configure(connection: Any, _: object) -> None:
        if isinstance(connection, sqlite3.Connection):
            *_, path = connection.execute("PRAGMA database_list").fetchone()
            if Path(path) == database.resolve():
                connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")


def find_logged(client: "MlflowClient", run: Run) -> "MlflowRun | None":
    experiment = client.get_experiment_by_name(run.record.experiment)
    found = experiment and client.search_runs([experiment.experiment_id], f"tags.`{_ID_TAG}` = '{run.record.id}'")
    return found[0] if found else None


def page_of(client: "MlflowClient", logged: "MlflowRun") -> str:
    """The part of a link after the server: the children in order where there are any, else the report."""
    experiment, run_id = client.get_experiment(logged.info.experiment_id), logged.info.run_id
    base = f"/#/experiments/{experiment.experiment_id}/runs"
    # Without the workflow type, a fresh browser opens on an empty page for language models.
    if _VIEW_TAG + run_id in experiment.tags:
        return f"{base}?viewStateShareKey={run_id}&workflowType=machine_learning"
    return f"{base}/{run_id}/artifacts/report.html?workflowType=machine_learning"


class Tracker:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._parent: MlflowRun | None = None
        self._children: dict[str, MlflowRun] = {}
        self._ended: set[str] = set()
        self._failure: Exception | None = None
        self._retry_at = 0.0
        self._unlogged: deque[Entry] = deque()
        # A server may be slow or gone, and the workers must not wait for it.
        self._background = None if tracking_uri(run.home).startswith("sqlite:") else ThreadPoolExecutor(1)
        self._is_over = False
        self._shown_as: str | None = None  # MLflow's id

    def start(self) -> None:
        """Show the run as running."""
        _load_mlflow()  # here, since in the background its changes to the environment would race with Ray's
        self._catch_up_soon()

    def log_child(self, child: Entry) -> None:
        """Show a result while the job goes on. After a failure, results wait for the next try or for `finish`."""
        self._unlogged.append(child)
        self._catch_up_soon()

    def finish(self, parent: Entry, children: Sequence[Entry], sort_by: str) -> str | None:
        """Log everything that MLflow lacks. Returns its id for the run, or None after a warning."""
        self._end_background()
        with self._attempt():
            logged = self._open()
            for child in children:
                self._log_child(child)
            if children:
                self._share_view(logged, children, sort_by)
            self._update(logged, parent)
            for path in sorted(self._run.folder.glob("[!.]*")):
                if path.is_dir():
                    self._client.log_artifacts(logged.info.run_id, str(path), path.name)
                else:
                    self._client.log_artifact(logged.info.run_id, str(path))
            self._client.set_terminated(logged.info.run_id)
            return str(logged.info.run_id)
        console.print(f"Not logged to MLflow: {cause_of(self._failure)}")
        console.print(f"All results are in the run's folder. To log them later: {self._run.resume_command}")
        return None

    def abandon(self) -> None:
        """Leave nothing shown as running."""
        self._end_background()
        if self._shown_as:
            with self._attempt():
                self._client.set_terminated(self._shown_as, "KILLED")

    @cached_property
    def _client(self) -> "MlflowClient":
        return open_client(self._run.home)

    def _catch_up_soon(self) -> None:
        if self._background:
            self._background.submit(self._catch_up)
        else:
            self._catch_up()

    def _catch_up(self) -> None:
        if time.monotonic() < self._retry_at:
            return
        with self._attempt():
            if self._parent is None:
                self._client.update_run(self._open().info.run_id, "RUNNING")
            while self._unlogged and not self._is_over:
                self._log_child(self._unlogged[0])
                self._unlogged.popleft()

    def _end_background(self) -> None:
        self._is_over = True
        if self._background:
            self._background.shutdown(cancel_futures=True)

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # MLflow, its database driver and its artifact store each raise their own
            # The last request may have arrived all the same, so what MLflow holds is read again.
            self._failure, self._parent, self._retry_at = error, None, time.monotonic() + _RETRY_SECONDS

    def _open(self) -> "MlflowRun":
        if self._parent is None:
            client = self._client
            tags = {
                _ID_TAG: self._run.record.id,
                "tiltyard.job": self._run.record.job,
                "mlflow.source.name": "tiltyard",
            }
            parent = find_logged(client, self._run) or client.create_run(
                self._experiment(), tags=tags, run_name=self._run.name
            )
            self._shown_as = parent.info.run_id
            belongs = f"tags.{_PARENT_TAG} = '{parent.info.run_id}'"
            children = client.search_runs([parent.info.experiment_id], belongs, max_results=_MOST_CHILDREN)
            self._parent, self._children = parent, {child.data.tags.get(_CHILD_TAG, ""): child for child in children}
        return self._parent

    def _experiment(self) -> str:
        name, home = self._run.record.experiment, self._run.home
        with FileLock(home / ".mlflow.lock"):
            if experiment := self._client.get_experiment_by_name(name):
                return str(experiment.experiment_id)
            # A server has its own place for artifacts. A bare database would put them under the working folder.
            location = (home / "mlflow-artifacts").as_uri() if tracking_uri(home).startswith("sqlite:") else None
            return self._client.create_experiment(name, location, {"mlflow.experimentKind": "custom_model_development"})

    def _log_child(self, child: Entry) -> None:
        parent = self._open().info
        if child.name not in self._children:
            tags = {_PARENT_TAG: parent.run_id, _CHILD_TAG: child.name, **child.tags}
            self._children[child.name] = self._client.create_run(parent.experiment_id, tags=tags, run_name=child.name)
        logged = self._children[child.name]
        self._update(logged, child)
        if logged.info.status != "FINISHED" and logged.info.run_id not in self._ended:
            self._client.set_terminated(logged.info.run_id)
            self._ended.add(logged.info.run_id)

    def _update(self, logged: "MlflowRun", entry: Entry) -> None:
        from mlflow.entities import Metric, Param, RunTag

        def news(values: Mapping[str, Any], held: dict[str, Any]) -> list[tuple[str, Any]]:
            changed = [(key, value) for key, value in values.items() if value is not None and held.get(key) != value]
            held.update(changed)
            return changed

        now = int(time.time() * 1000)
        metrics = [Metric(key, value, now, 0) for key, value in news(entry.metrics, logged.data.metrics)]
        params = [
            Param(*item) for item in news({key: str(value) for key, value in entry.params.items()}, logged.data.params)
        ]
        tags = [RunTag(*item) for item in news(entry.tags, logged.data.tags)]
        if metrics or params or tags:
            self._client.log_batch(logged.info.run_id, metrics, params, tags)

    def _share_view(self, parent: "MlflowRun", children: Sequence[Entry], sort_by: str) -> None:
        """Store a view of the children, best first. The format is MLflow's own, so a test opens it in a browser."""
        metrics = [
            f"metrics.`{key}`" for child in children for key, value in child.metrics.items() if value is not None
        ]
        params = [f"params.`{key}`" for child in children for key in child.params]
        columns = list(dict.fromkeys(metrics + params))[:_MOST_COLUMNS]
        view = {
            "orderByKey": f"metrics.`{sort_by}`",
            "orderByAsc": False,
            "searchFilter": f"tags.{_PARENT_TAG} = '{parent.info.run_id}'",
            "selectedColumns": columns,
            "columnOrder": [_NAME_COLUMN, "runDateAndNestInfo", *columns],
        }
        self._client.set_experiment_tag(parent.info.experiment_id, _VIEW_TAG + parent.info.run_id, json.dumps(view))
