"""What MLflow is told about one run. The tracker decides when."""

import hashlib
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ...sim.errors import InputError
from ..store.copying import files_of
from ..store.run import MATCHES, REPORT, Run, read_run
from .children import Children
from .client import home_lock, is_server, open_client, tracking_uri
from .entries import Entry, update
from .links import find_logged, report_link, table_link
from .versions import ARTIFACTS, ID_TAG

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run as MlflowRun

DESCRIPTION = "mlflow.note.content"
_HOME_TAG, _FOLDER_TAG = "tiltyard.home", "tiltyard.folder"
_UPLOADS_AT_ONCE = 8

type Status = Literal["RUNNING", "KILLED", "FAILED"]


class Snapshot(NamedTuple):
    """An unfinished run."""

    entry: Entry
    page: str  # stands in for the report


class RunLogger:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._opened: tuple[MlflowRun, Children] | None = None
        self._shown_as: str | None = None  # MLflow's id

    def call(self, method: str, *arguments: Any) -> Any:
        """The way to call the other methods."""
        try:
            return getattr(self, method)(*arguments)
        except BaseException:
            # The last request may have arrived all the same, so what MLflow holds is read again.
            self._opened = None
            raise

    def show_as_running(self) -> None:
        if self._opened is None:
            self._client.update_run(self._open()[0].info.run_id, "RUNNING")
            end_dead_runs(self._client, self._run)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        logged = self._open()[0]
        self._client.log_text(logged.info.run_id, snapshot.page, REPORT)
        update(self._client, logged, replace(snapshot.entry, tags={**snapshot.entry.tags, **_place_of(self._run)}))

    def show_as_ended(self, status: Status) -> None:
        if self._shown_as:
            self._client.set_terminated(self._shown_as, status)

    def log_child(self, child: Entry) -> None:
        self._open()[1].log(child)

    def log_report(self) -> None:
        self._client.log_artifact(self._open()[0].info.run_id, str(self._run.folder / REPORT))

    def repair_database(self) -> None:
        self._client = open_client(self._run.home, check_thoroughly=True)

    def log_all(self, parent: Entry, children: Sequence[Entry]) -> str:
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
