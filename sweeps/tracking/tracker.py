"""A run as MLflow shows it. The run folder is the record: logging can fail, or be repeated, and nothing is lost."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

from ..play.progress import console
from ..specs.credentials import cause_of
from ..store.run import Run
from .client import is_server, load_mlflow, tracking_uri, uses_own_database
from .database import UnusableDatabaseError
from .entries import Entry
from .logger import RunLogger, Snapshot, Status
from .process import ProcessGoneError, logging_process

_RETRY_SECONDS = 30
_LOOK_SECONDS, _REFRESH_SECONDS = 1, 3
_REFRESH_SHARE = 0.01  # of a core, at most
_PATIENCE_SECONDS = 5  # for marking a run as ended, on the way out


class Tracker:
    def __init__(self, run: Run, snapshot: Callable[[Status], Snapshot]) -> None:
        self._run, self._snapshot = run, snapshot
        self._logger, self._process = RunLogger(run), logging_process.get()
        self._failure: Exception | None = None
        self._failed_at = -float("inf")
        self._unlogged: deque[Entry] = deque()
        self._is_over = Event()
        # The workers must not wait for a disk, or for a server that is gone.
        self._background = Thread(target=self._follow, daemon=True)

    def start(self) -> None:
        """Show the run as running, until it ends. One that is finished already stays as it is shown."""
        if not self._run.finished:
            if not self._process:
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
                return str(self._call("log_all", parent, children))
        if uses_own_database(self._run.home) and not isinstance(self._failure, UnusableDatabaseError):
            with self._attempt():
                self._call("repair_database")
                return str(self._call("log_all", parent, children))
        failure = self._failure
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
            self._call("log_report")

    def abandon(self, status: Status) -> None:
        """Leave nothing shown as running. If MLflow does not answer now, the next job or `ui` puts that right."""

        def end() -> None:
            self._end_background()
            with self._attempt():
                if not self._run.finished:
                    self._call("show_snapshot", self._snapshot(status))
                self._call("show_as_ended", status)

        if not is_server(tracking_uri(self._run.home)):
            end()
            return
        (ending := Thread(target=end, daemon=True)).start()
        ending.join(_PATIENCE_SECONDS)

    def _call(self, method: str, *arguments: Any) -> Any:
        """A method of the `RunLogger`: in the logging process if there is one, and otherwise here."""
        if self._process:
            try:
                return self._process.call((self._run, method, arguments))
            except ProcessGoneError:
                self._process = None
        return self._logger.call(method, *arguments)

    def _follow(self) -> None:
        # In this process MLflow would slow a small job down, so it waits to see whether the job is one.
        refresh_at, pause = 0.0, 0 if self._process else _LOOK_SECONDS
        while not self._is_over.wait(pause):
            pause = _LOOK_SECONDS
            if time.monotonic() < self._failed_at + _RETRY_SECONDS:
                continue
            with self._attempt():
                self._call("show_as_running")
                if time.monotonic() >= refresh_at and not self._is_over.is_set():
                    began = time.thread_time()
                    self._call("show_snapshot", self._snapshot("RUNNING"))
                    cost = time.thread_time() - began if refresh_at else 0  # the first time also loads libraries
                    refresh_at = time.monotonic() + max(_REFRESH_SECONDS, cost / _REFRESH_SHARE)
                while self._unlogged and not self._is_over.is_set() and time.monotonic() < refresh_at:
                    self._call("log_child", self._unlogged[0])
                    self._unlogged.popleft()
                pause = 0 if self._unlogged else _LOOK_SECONDS

    def _end_background(self) -> None:
        self._is_over.set()
        if self._background.is_alive():
            self._background.join()

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # MLflow, its database driver and its artifact store each raise their own
            self._failure, self._failed_at = error, time.monotonic()
