"""A run as MLflow shows it. The run folder is the record: logging can fail, or be repeated, and nothing is lost."""

import hashlib
import socket
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Literal, NamedTuple

from ...sim.errors import InputError
from ..play.progress import console
from ..specs.credentials import cause_of
from ..store.copying import files_of
from ..store.run import MATCHES, REPORT, Run, read_run
from .children import Children
from .client import home_lock, is_server, load_mlflow, open_client, tracking_uri, uses_own_database
from .database import UnusableDatabaseError
from .entries import Entry, update
from .links import find_logged, report_link, table_link
from .versions import ARTIFACTS, ID_TAG

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run as MlflowRun

DESCRIPTION = "mlflow.note.content"
_HOME_TAG, _FOLDER_TAG = "tiltyard.home", "tiltyard.folder"
_UPLOADS_AT_ONCE = 8
_RETRY_SECONDS = 30
_LOOK_SECONDS, _REFRESH_SECONDS = 1, 3
_REFRESH_SHARE = 0.01  # of a core, at most
_PATIENCE_SECONDS = 5  # for marking a run as ended, on the way out

type Status = Literal["RUNNING", "KILLED", "FAILED"]


class Snapshot(NamedTuple):
    """An unfinished run."""

    entry: Entry
    page: str  # stands in for the report


class Tracker:
    def __init__(self, run: Run, snapshot: Callable[[Status], Snapshot]) -> None:
        self._run, self._snapshot = run, snapshot
        self._opened: tuple[MlflowRun, Children] | None = None
        self._shown_as: str | None = None  # MLflow's id
        self._failure: Exception | None = None
        self._failed_at = -float("inf")
        self._unlogged: deque[Entry] = deque()
        self._is_over = Event()
        # The workers must not wait for a disk, or for a server that is gone.
        self._background = Thread(target=self._follow, daemon=True)

    def start(self) -> None:
        """Show the run as running, until it ends. One that is finished already stays as it is shown."""
        if not self._run.finished:
            load_mlflow()  # here, since in the background its changes to the environment would race with Ray's
            self._background.start()

    def log_child(self, child: Entry) -> None:
        """Show a result while the job goes on. After a failure, results wait for the next try or for `finish`."""
        self._unlogged.append(child)

    def finish(self, parent: Entry, children: Sequence[Entry]) -> str | None:
        """Log everything that MLflow lacks. Returns its id for the run, or None after a warning."""
        began = time.monotonic()
        self._end_background()
        if self._failed_at < began:  # or else the server has kept this job waiting already
            with self._attempt():
                return self._log_all(parent, children)
        if uses_own_database(self._run.home) and not isinstance(self._failure, UnusableDatabaseError):
            with self._attempt():
                self._client = open_client(self._run.home, check_thoroughly=True)
                return self._log_all(parent, children)
        failure = self._failure
        if self._shown_as:
            self.abandon("FAILED")
        if isinstance(failure, UnusableDatabaseError):
            console.print(f"Not logged to MLflow: {failure}\nAll results are in the run's folder.")
        else:
            console.print(f"Not logged to MLflow: {cause_of(failure)}")
            console.print(f"All results are in the run's folder. To log them later: {self._run.resume_command}")
        return None

    def log_report(self) -> None:
        """Send the report again, after `finish`."""
        with self._attempt():
            self._client.log_artifact(self._open()[0].info.run_id, str(self._run.folder / REPORT))

    def abandon(self, status: Status) -> None:
        """Leave nothing shown as running. If MLflow does not answer now, the next job or `ui` puts that right."""

        def end() -> None:
            self._end_background()
            with self._attempt():
                if not self._run.finished:
                    self._refresh(status)
                if self._shown_as:
                    self._client.set_terminated(self._shown_as, status)

        if not is_server(tracking_uri(self._run.home)):
            end()
            return
        (ending := Thread(target=end, daemon=True)).start()
        ending.join(_PATIENCE_SECONDS)

    def _log_all(self, parent: Entry, children: Sequence[Entry]) -> str:
        logged, family = self._open()
        family.log_all(children)
        links = [f"[Report]({report_link(logged)})", *([f"[Table]({table_link(logged)})"] if children else [])]
        description = " · ".join(filter(None, [*links, parent.tags.get(DESCRIPTION)]))
        tags = {**parent.tags, DESCRIPTION: description, "progress": "finished"}
        update(self._client, logged, replace(parent, tags=tags))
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

    def _follow(self) -> None:
        refresh_at = 0.0
        while not self._is_over.wait(_LOOK_SECONDS):
            if time.monotonic() < self._failed_at + _RETRY_SECONDS:
                continue
            with self._attempt():
                if self._opened is None:
                    self._client.update_run(self._open()[0].info.run_id, "RUNNING")
                    end_dead_runs(self._client, self._run)
                if time.monotonic() >= refresh_at:
                    began = time.thread_time()
                    self._refresh("RUNNING")
                    cost = time.thread_time() - began if refresh_at else 0  # the first time also loads libraries
                    refresh_at = time.monotonic() + max(_REFRESH_SECONDS, cost / _REFRESH_SHARE)
                while self._unlogged and not self._is_over.is_set() and time.monotonic() < refresh_at:
                    self._open()[1].log(self._unlogged[0])
                    self._unlogged.popleft()

    def _refresh(self, status: Status) -> None:
        logged, snapshot = self._open()[0], self._snapshot(status)
        self._client.log_text(logged.info.run_id, snapshot.page, REPORT)
        update(self._client, logged, replace(snapshot.entry, tags={**snapshot.entry.tags, **_place_of(self._run)}))

    def _end_background(self) -> None:
        self._is_over.set()
        if self._background.is_alive():
            self._background.join()

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # MLflow, its database driver and its artifact store each raise their own
            # The last request may have arrived all the same, so what MLflow holds is read again.
            self._failure, self._opened, self._failed_at = error, None, time.monotonic()

    def _open(self) -> tuple[MlflowRun, Children]:
        if self._opened is None:
            client, record = self._client, self._run.record
            tags = {ID_TAG: record.id, "tiltyard.job": record.job, "mlflow.source.name": "tiltyard"}
            parent = find_logged(client, self._run) or client.create_run(
                self._experiment(), tags=tags | _place_of(self._run), run_name=self._run.name
            )
            self._shown_as = parent.info.run_id
            self._opened = parent, Children(client, parent)
        return self._opened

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


def end_dead_runs(client: MlflowClient, run: Run) -> None:
    """A job that was killed outright is still shown as running. This marks those of the run's home and experiment."""
    if experiment := client.get_experiment_by_name(run.record.experiment):
        wanted = f"attributes.status = 'RUNNING' and tags.`{_HOME_TAG}` = '{_place_of(run)[_HOME_TAG]}'"
        for logged in client.search_runs([experiment.experiment_id], wanted):
            with suppress(InputError, OSError):
                if not read_run(run.folder.with_name(logged.data.tags[_FOLDER_TAG])).is_running:
                    client.set_terminated(logged.info.run_id, "KILLED")


def _place_of(run: Run) -> dict[str, str]:
    """Where it is written, since a copy elsewhere cannot tell whether the job still runs."""
    home = hashlib.sha256(f"{socket.gethostname()} {run.home.resolve()}".encode()).hexdigest()[:16]
    return {_HOME_TAG: home, _FOLDER_TAG: run.name}
