import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from ...sim.errors import InputError
from ..play.progress import console
from ..specs.credentials import without_password
from ..specs.settings import find_home
from ..store.run import Run, find_run, read_run, run_folders
from ..tracking.client import OFFLINE, is_server, open_client, tracking_uri
from ..tracking.links import VIEW_TAG, find_logged, report_link, table_link
from ..tracking.logger import end_dead_runs
from ..tracking.tracker import Tracker
from .live import Live

_HOST, _USUAL_PORT = "127.0.0.1", 5000
_START_SECONDS = 120
_APPEARING_SECONDS = 30  # for a job that has just begun


@contextmanager
def ui(run: str | Path | None = None, *, port: int | None = None, home: str | Path | None = None) -> Iterator[str]:
    """Serve MLflow on loopback for the length of a `with` block.

    Where `MLFLOW_TRACKING_URI` names a server, nothing is started.

    Args:
        run: The run's name in the home, or its folder. By default one that is running, or else the latest.
        port: By default 5000, or any free one.
        home: Where runs are kept.

    Returns:
        A context manager that gives the link to the run's report, or to its standings so far.

    Raises:
        InputError: There is no such run, or the port is taken.

    Example:
        >>> from tiltyard.sweeps import tournament
        >>> run = tournament(pairs=2)
        >>> with ui(run.run) as link:
        ...     link.startswith("http://127.0.0.1:")
        True
    """
    found = _latest(find_home(home)) if run is None else find_run(run, find_home(home))
    uri = tracking_uri(found.home)
    with ExitStack() as stack:
        port = 0 if is_server(uri) else _free_port(port)
        report, table = _links(found)
        if port:
            stack.enter_context(_server(uri, port, found.home))
        server = f"http://{_HOST}:{port}" if port else without_password(uri).rstrip("/")
        if table:
            console.print(f"Its agents or trials as a table of runs: {server}/{table}")
        yield f"{server}/{report}"


def _latest(home: Path) -> Run:
    runs = []
    for folder in run_folders(home):
        with suppress(InputError):
            runs.append(read_run(folder))
    if not runs:
        raise InputError(f"there is no run in {home}. Try: tiltyard tournament")
    return max(runs, key=lambda run: (run.is_running, run.record.begun or run.record.created))


def _links(run: Run) -> tuple[str, str | None]:
    """To the report and, if it has children, to their table. MLflow is brought up to date first."""
    client = open_client(run.home, check_thoroughly=True)
    from mlflow.exceptions import MlflowException

    try:
        end_dead_runs(client, run)
        deadline = time.monotonic() + _APPEARING_SECONDS
        while (logged := find_logged(client, run)) is None and run.is_running and time.monotonic() < deadline:
            time.sleep(0.5)
        status = logged and logged.info.status
        if not run.is_running and status not in (("FINISHED",) if run.finished else ("KILLED", "FAILED")):
            _log_again(run)
            logged = find_logged(client, run)
    except MlflowException as error:
        raise ConnectionError(f"cannot read MLflow: {without_password(str(error))[:300]}") from None
    if logged is None:
        raise ConnectionError(f"the run {run.name!r} has not reached MLflow. Its results are in {run.folder}.")
    has_table = VIEW_TAG + logged.info.run_id in client.get_experiment(logged.info.experiment_id).tags
    return report_link(logged), table_link(logged) if has_table else None


def _log_again(run: Run) -> None:
    if run.finished:
        from .resume import resume

        resume(run.folder)
    else:
        Tracker(run, Live(run).snapshot).abandon("KILLED")


def _free_port(wanted: int | None) -> int:
    for port in (_USUAL_PORT, 0) if wanted is None else (wanted,):
        with suppress(OSError, OverflowError), socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise InputError(f"port: cannot listen on {wanted}. Choose another, or leave it out.")


@contextmanager
def _server(uri: str, port: int, home: Path) -> Iterator[None]:
    command = [sys.executable, "-m", "mlflow", "server", "--host", _HOST, "--port", str(port), "--workers", "1"]
    # The address of the store goes in the environment, as it may hold a password. Job runners would take 2 GB.
    environment = (
        os.environ | OFFLINE | {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    )
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(command, env=environment, cwd=home, stdout=log, stderr=log, start_new_session=True)
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _answers(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise ConnectionError(f"MLflow's server did not start:\n{without_password(log.read()[-2000:])}")
                time.sleep(0.1)
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)
            server.wait()


def _answers(port: int) -> bool:
    connection = HTTPConnection(_HOST, port, timeout=2)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError, HTTPException:
        return False
    finally:
        connection.close()
