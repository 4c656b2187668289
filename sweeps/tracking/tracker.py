"""A run as MLflow shows it. The run folder is the record: logging can fail, or be repeated, and nothing is lost."""

import json
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..play.progress import console
from ..specs.credentials import cause_of
from ..store.copying import files_of
from ..store.run import MATCHES, Run
from .client import home_lock, is_server, load_mlflow, open_client, tracking_uri, uses_own_database
from .database import UnusableDatabaseError
from .versions import ARTIFACTS, ID_TAG

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run as MlflowRun

_PARENT_TAG, _CHILD_TAG = "mlflow.parentRunId", "tiltyard.child"
_VIEW_TAG = "mlflow.sharedViewState."
_NAME_COLUMN = "attributes.`Run Name`"
_CHILDREN_ON_A_PAGE = 1000  # a server takes about a second for these
_UPLOADS_AT_ONCE = 8
_MOST_COLUMNS = 30
_RETRY_SECONDS = 30


@dataclass(frozen=True)
class Entry:
    """One MLflow run. Params never change; metrics follow a run as it grows."""

    name: str
    params: Mapping[str, object] = field(default_factory=dict)
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)


def find_logged(client: MlflowClient, run: Run) -> MlflowRun | None:
    experiment = client.get_experiment_by_name(run.record.experiment)
    is_active = experiment and experiment.lifecycle_stage == "active"
    found = (
        experiment
        and is_active
        and client.search_runs([experiment.experiment_id], f"tags.`{ID_TAG}` = '{run.record.id}'")
    )
    return found[0] if found else None


def page_of(client: MlflowClient, logged: MlflowRun) -> str:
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
        self._background = ThreadPoolExecutor(1)  # the workers must not wait for a disk, or for a server that is gone
        self._is_over = False
        self._shown_as: str | None = None  # MLflow's id

    def start(self) -> None:
        """Show the run as running."""
        load_mlflow()  # here, since in the background its changes to the environment would race with Ray's
        self._background.submit(self._catch_up)

    def log_child(self, child: Entry) -> None:
        """Show a result while the job goes on. After a failure, results wait for the next try or for `finish`."""
        self._unlogged.append(child)
        self._background.submit(self._catch_up)

    def finish(self, parent: Entry, children: Sequence[Entry], sort_by: str) -> str | None:
        """Log everything that MLflow lacks. Returns its id for the run, or None after a warning."""
        self._end_background()
        with self._attempt():
            return self._log_all(parent, children, sort_by)
        if uses_own_database(self._run.home) and not isinstance(self._failure, UnusableDatabaseError):
            with self._attempt():
                self._client = open_client(self._run.home, check_thoroughly=True)
                return self._log_all(parent, children, sort_by)
        failure = self._failure
        self._end_as("FAILED")
        if isinstance(failure, UnusableDatabaseError):
            console.print(f"Not logged to MLflow: {failure}\nAll results are in the run's folder.")
        else:
            console.print(f"Not logged to MLflow: {cause_of(failure)}")
            console.print(f"All results are in the run's folder. To log them later: {self._run.resume_command}")
        return None

    def abandon(self) -> None:
        """Leave nothing shown as running."""
        self._end_background()
        self._end_as("KILLED")

    def _end_as(self, status: str) -> None:
        if self._shown_as:
            with self._attempt():
                self._client.set_terminated(self._shown_as, status)

    def _log_all(self, parent: Entry, children: Sequence[Entry], sort_by: str) -> str:
        logged = self._open()
        for child in children:
            self._log_child(child)
        if children:
            self._share_view(logged, children, sort_by)
        self._update(logged, parent)
        self._upload(logged.info.run_id)
        self._client.set_terminated(logged.info.run_id)
        return str(logged.info.run_id)

    def _upload(self, run_id: str) -> None:
        """A part never changes, so one that has arrived is not sent again."""
        folder = self._run.folder
        arrived = {(file.path, file.file_size) for file in self._client.list_artifacts(run_id, MATCHES)}

        def send(path: Path) -> None:
            name = path.relative_to(folder)
            if (name.as_posix(), path.stat().st_size) not in arrived:
                self._client.log_artifact(run_id, str(path), name.parent.as_posix() if name.parent.name else None)

        # After a failure, `map` cancels the uploads that have not begun.
        with ThreadPoolExecutor(_UPLOADS_AT_ONCE if is_server(tracking_uri(self._run.home)) else 1) as uploads:
            list(uploads.map(send, files_of(folder)))

    @cached_property
    def _client(self) -> MlflowClient:
        return open_client(self._run.home)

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
        self._background.shutdown(cancel_futures=True)

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # MLflow, its database driver and its artifact store each raise their own
            # The last request may have arrived all the same, so what MLflow holds is read again.
            self._failure, self._parent, self._retry_at = error, None, time.monotonic() + _RETRY_SECONDS

    def _open(self) -> MlflowRun:
        if self._parent is None:
            client = self._client
            tags = {
                ID_TAG: self._run.record.id,
                "tiltyard.job": self._run.record.job,
                "mlflow.source.name": "tiltyard",
            }
            parent = find_logged(client, self._run) or client.create_run(
                self._experiment(), tags=tags, run_name=self._run.name
            )
            self._shown_as = parent.info.run_id
            children = {child.data.tags.get(_CHILD_TAG, ""): child for child in self._children_of(parent)}
            self._parent, self._children = parent, children
        return self._parent

    def _children_of(self, parent: MlflowRun) -> Iterator[MlflowRun]:
        experiments, belongs = [parent.info.experiment_id], f"tags.{_PARENT_TAG} = '{parent.info.run_id}'"
        token = None
        while True:
            page = self._client.search_runs(experiments, belongs, max_results=_CHILDREN_ON_A_PAGE, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def _experiment(self) -> str:
        client, name, home = self._client, self._run.record.experiment, self._run.home
        with home_lock(home):
            if experiment := client.get_experiment_by_name(name):
                if experiment.lifecycle_stage == "active":
                    return str(experiment.experiment_id)
                # A deleted experiment keeps its name, and only an active one can be renamed.
                client.restore_experiment(experiment.experiment_id)
                client.rename_experiment(experiment.experiment_id, f"{name} (deleted {experiment.experiment_id})")
                client.delete_experiment(experiment.experiment_id)
            # A server has its own place for artifacts. A bare database would put them under the working folder.
            has_server = tracking_uri(home).startswith(("http", "databricks"))
            location = None if has_server else (home / ARTIFACTS).as_uri()
            return client.create_experiment(name, location, {"mlflow.experimentKind": "custom_model_development"})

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

    def _update(self, logged: MlflowRun, entry: Entry) -> None:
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

    def _share_view(self, parent: MlflowRun, children: Sequence[Entry], sort_by: str) -> None:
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
