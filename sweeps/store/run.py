"""The run folder, which is the record of a job: made once, written by one process, resumed by name."""

import fcntl
import json
import shlex
import uuid
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from ...sim.errors import InputError, unknown
from .files import UNFINISHED, PinnedFiles, to_yaml, write_whole
from .watch import PROGRESS

FORMAT = 2
RECORD, SPEC, RESULT, MATCHES = "run.json", "spec.yaml", "result.json", "matches"
REPORT = "report.html"
EARLIER_RESULT = "earlier-result.json"  # RESULT, while a finished run is being extended
_LOCK = ".lock"
_LOCK_SECONDS = 0.25  # `status` holds the lock for a moment, to see whether it can


class RunRecord(BaseModel):
    format: int = FORMAT
    job: str
    id: str
    created: datetime
    begun: datetime | None = None  # when a job last took it up
    experiment: str
    rules_version: int | None
    versions: dict[str, str]  # of libraries, for the reader's information
    depends_on: dict[
        str, str
    ] = {}  # the version or hash of whatever else decides its matches, by a phrase that names it
    spec: dict[str, Any]


class Status(BaseModel):
    run: str
    job: str | None = None  # None, like the folder, until a submitted job has made its run
    folder: Path | None = None
    status: Literal["starting", "running", "unfinished", "finished"]
    progress: str = ""  # the last that the job reported


@dataclass(frozen=True)
class Run:
    folder: Path
    record: RunRecord

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def home(self) -> Path:
        return self.folder.parents[1]

    @property
    def finished(self) -> bool:
        return (self.folder / RESULT).exists()

    @property
    def is_running(self) -> bool:
        # A shared lock on a file that is open for reading, so that this needs no right to write.
        try:
            with (self.folder / _LOCK).open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except FileNotFoundError:
            return False
        except BlockingIOError:
            return True
        return False

    @property
    def progress(self) -> str:
        """The last that the job reported."""
        path = self.folder / PROGRESS
        return path.read_text() if path.exists() else ""

    def status(self) -> Status:
        return Status(
            run=self.name,
            job=self.record.job,
            folder=self.folder,
            status="running" if self.is_running else "finished" if self.finished else "unfinished",
            progress=self.progress,
        )

    @property
    def resume_command(self) -> str:
        return shlex.join(["tiltyard", "resume", str(self.folder)])

    def write(self, name: str, content: bytes | str) -> None:
        write_whole(self.folder / name, content)

    def begin(self, pinned: Iterable[PinnedFiles], has_changed: bool) -> None:
        """Store the record and the user's files. If the run `has_changed`, it counts as unfinished until it ends."""
        if has_changed and self.finished:
            (self.folder / RESULT).replace(self.folder / EARLIER_RESULT)
        for leftover in self.folder.glob(f"**/{UNFINISHED}*"):
            leftover.unlink()
        for files in pinned:
            files.write(self.folder)
        self.write(SPEC, to_yaml(self.record.spec))
        self.write(RECORD, self.record.model_dump_json(indent=2))

    def finish(self, result: str) -> None:
        self.write(RESULT, result)
        (self.folder / EARLIER_RESULT).unlink(missing_ok=True)


def read_run(folder: Path) -> Run:
    path = folder / RECORD
    try:
        values = json.loads(path.read_bytes())
        if values["format"] > FORMAT:
            raise InputError(f"{path}: written in format {values['format']} by a later Tiltyard. Upgrade to open it.")
        return Run(folder, RunRecord.model_validate(values))
    except json.JSONDecodeError, UnicodeError, ValidationError, KeyError, TypeError:
        raise InputError(f"{path}: damaged, or not Tiltyard's.") from None


def run_folders(home: Path) -> list[Path]:
    return sorted(record.parent for record in home.glob(f"runs/*/{RECORD}"))


def find_run(name: str | Path, home: Path) -> Run:
    """The run with this name in the home, or in this folder."""
    for folder in (home / "runs" / name, Path(name)):
        if (folder / RECORD).is_file():
            folder = folder.resolve()
            if folder.parent.name != "runs":
                raise InputError(f"{folder}: a run must lie in HOME/runs/. Move it there.")
            return read_run(folder)
    raise InputError(f"{home}: {unknown('run', str(name), [folder.name for folder in run_folders(home)])}")


@contextmanager
def held_run(home: Path, name: str | None, job: str) -> Iterator[Path]:
    """The folder of the run with this name, or of a new one. Within the block, no other process writes to it."""
    try:
        folder = _make_folder(home / "runs", name, job)
        lock = hold(folder)
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise InputError(f"home: cannot write to {error.filename}: {error.strerror}.") from None
    with lock:
        yield folder


def hold(folder: Path) -> AbstractContextManager[object]:
    """Become the one process that writes to a run's folder."""
    try:
        return FileLock(folder / _LOCK, timeout=_LOCK_SECONDS).acquire()
    except Timeout:
        raise InputError(f"the run {folder.name!r} is being written by another process.") from None


def usual_name(job: str) -> str:
    return f"{job}-{datetime.now():%Y%m%d-%H%M%S}"


def _make_folder(runs: Path, name: str | None, job: str) -> Path:
    runs.mkdir(parents=True, exist_ok=True)
    if name:
        (runs / name).mkdir(exist_ok=True)
        return runs / name
    stamp = usual_name(job)
    for number in count(1):
        folder = runs / (stamp if number == 1 else f"{stamp}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def new_record(folder: Path, job: str) -> RunRecord:
    # A process killed while it made the run leaves at most the spec and the pinned files.
    if any(path.name not in (SPEC, "files") for path in folder.glob("[!.]*")):
        raise InputError(f"{folder} holds files but no {RECORD}. Choose another name.")
    return RunRecord(
        job=job,
        id=uuid.uuid4().hex,
        created=datetime.now().astimezone(),
        experiment="tiltyard",
        rules_version=None,
        versions={package: version(package) for package in ("tiltyard", "numba", "numpy", "ray", "optuna")},
        spec={},
    )
