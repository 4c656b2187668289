"""What Ray Jobs runs on a cluster's head. Its arguments are `run`, or `status`, `stop` or `pack` and a run's name."""

import os
import signal
import socket
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from zipfile import ZipFile

from ...cluster import ClusterError, connect
from ...cluster.worker import how_sources_differ
from ...sim.errors import AgentError, InputError
from ..remote.messages import REQUEST, Request, encode_summary, reply
from ..specs.credentials import without_password
from ..store.copying import files_of
from ..store.run import SPEC, find_run

_PACK_KEPT_SECONDS = 600  # a download that has begun outlasts this

jobs = import_module("..", __package__)
# A submitted job's working folder is temporary.
home = Path.home() / Path(os.environ.get("TILTYARD_HOME") or "tiltyard-runs").expanduser()


def run() -> None:
    request = Request.model_validate_json(Path(REQUEST).read_bytes())
    if difference := how_sources_differ(request.sources):
        raise ClusterError(f"the head {socket.gethostname()} is refused: {difference}.")
    first = request.options["name"] if request.job == "resume" else Path(SPEC).absolute()
    result = getattr(jobs, request.job)(first, **request.options, address="auto", home=home)
    job = find_run(result.run, home).record.job
    reply(job=job, result=result.model_dump(mode="json"), summary=encode_summary(result.summary))


def status(name: str) -> None:
    record = find_run(name, home).record
    found = jobs.status(name, home=home).model_dump(mode="json")
    reply(status=found, id=record.id, runtime_env=record.spec.get("runtime_env", {}))


def stop(name: str) -> None:
    jobs.stop(name, home=home)
    status(name)


def pack(name: str) -> None:
    """Offer the run's folder until the caller, who has then copied it, stops this job."""
    found = find_run(name, home)
    from ...cluster.ray_private import logs_folder

    with connect("auto"):
        folder = logs_folder()
    with tempfile.NamedTemporaryFile(dir=folder, prefix="tiltyard-", suffix=".zip") as file:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        with ZipFile(file, "w", strict_timestamps=False) as archive:
            for path in files_of(found.folder):
                archive.write(path, path.relative_to(found.folder))
        file.flush()
        reply(run=found.name, file=Path(file.name).name)
        for _ in range(_PACK_KEPT_SECONDS):
            time.sleep(1)  # a signal that reaches one of Ray's threads is handled only between sleeps


if __name__ == "__main__":
    verb, *arguments = sys.argv[1:]
    try:
        {"run": run, "status": status, "stop": stop, "pack": pack}[verb](*arguments)  # type: ignore[operator]
    except (InputError, AgentError, ClusterError, OSError, KeyboardInterrupt) as error:
        reply(error=type(error).__name__, message=without_password(str(error)))
        sys.exit(1)
