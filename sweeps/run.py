"""The run folder, which is the record of a job: made once, written by one process, resumed by name."""

import json
import shlex
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, Literal, TypeAlias

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from ..sim.errors import InputError, quoted, unknown
from .files import UNFINISHED, Copy, to_yaml, write_whole
from .options import Settings
from .watch import PROGRESS, watched

FORMAT = 1
RECORD, SPEC, RESULT = "run.json", "spec.yaml", "result.json"
_LOCK = ".lock"
_LOCK_SECONDS = 0.25  # `status` holds the lock for a moment, to see whether it can

# Given a run's resolved spec and a new one, says what has changed that may not.
Change: TypeAlias = Callable[[Mapping[str, Any], Mapping[str, Any]], str | None]


class RunRecord(BaseModel):
    format: int = FORMAT
    job: str
    id: str
    created: datetime
    experiment: str
    rules_version: int | None
    versions: dict[str, str]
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
        try:
            with FileLock(self.folder / _LOCK, timeout=_LOCK_SECONDS):
                return False
        except Timeout:
            return True

    def status(self) -> Status:
        progress = self.folder / PROGRESS
        return Status(
            run=self.name,
            job=self.record.job,
            folder=self.folder,
            status="running" if self.is_running else "finished" if self.finished else "unfinished",
            progress=progress.read_text() if progress.exists() else "",
        )

    @property
    def resume_command(self) -> str:
        return shlex.join(["tiltyard", "resume", str(self.folder)])

    def write(self, name: str, content: bytes | str) -> None:
        write_whole(self.folder / name, content)


def read_run(folder: Path) -> Run:
    path = folder / RECORD
    try:
        values = json.loads(path.read_bytes())
        if values["format"] > FORMAT:
            raise InputError(f"{path}: written in format {values['format']} by a later Tiltyard. Upgrade to open it.")
        return Run(folder, RunRecord.model_validate(values))
    except (json.JSONDecodeError, UnicodeError, ValidationError, KeyError, TypeError):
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


def all_but(*growing: str) -> Change:
    """A comparison of resolved specs in which the numbers under `growing` may rise and nothing else may change."""

    def change(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
        for key in {**old, **new}:
            before, after = old.get(key), new.get(key)
            if before != after and not (key in growing and before and after and after > before):
                return f"{key}: {_difference(before, after)}"
        return None

    return change


def more_pairs_or_agents(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    before, after = ({entry["name"]: entry for entry in spec["agents"]} for spec in (old, new))
    if missing := before.keys() - after.keys():
        return f"agents: {min(missing)!r} is missing"
    return all_but("pairs")({**old, "agents": before}, {**new, "agents": {label: after[label] for label in before}})


def _difference(before: Any, after: Any) -> str:
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        return _difference(*next((old, new) for old, new in zip(before, after, strict=True) if old != new))
    if isinstance(before, dict) and isinstance(after, dict):
        return all_but()(before, after) or ""
    if isinstance(before, str) and isinstance(after, str) and before.startswith("files/") and before[:18] != after[:18]:
        return f"the file differs from the run's copy, {before}"
    return f"{quoted(before)} has become {quoted(after)}"


@contextmanager
def open_run(
    job: str,
    spec: dict[str, Any],
    settings: Settings,
    rules_version: int | None,
    copies: Iterable[Copy],
    change: Change,
) -> Iterator[Run]:
    """Start the run, or go on with it unless `change` finds a difference between its spec and this one."""
    try:
        folder = _make_folder(job, settings)
        lock = hold(folder)
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise InputError(f"home: cannot write to {error.filename}: {error.strerror}.") from None
    with lock:
        spec = json.loads(json.dumps(spec))
        if (folder / RECORD).exists():
            record = _continued(read_run(folder), job, spec, rules_version, change)
        else:
            record = _new_record(folder, job, spec, rules_version)
        run = Run(folder, record.model_copy(update={"experiment": settings.experiment or record.experiment}))
        (folder / RESULT).unlink(missing_ok=True)
        for leftover in folder.glob(f"**/{UNFINISHED}*"):
            leftover.unlink()
        for copy in copies:
            copy.write(folder)
        run.write(SPEC, to_yaml(spec))
        run.write(RECORD, run.record.model_dump_json(indent=2))
        try:
            with watched(folder):
                yield run
        except BaseException as error:
            error.add_note(f"What was stored is kept. To go on: {run.resume_command}")
            raise


def hold(folder: Path) -> AbstractContextManager[object]:
    """Become the one process that writes to a run's folder."""
    try:
        return FileLock(folder / _LOCK, timeout=_LOCK_SECONDS).acquire()
    except Timeout:
        raise InputError(f"the run {folder.name!r} is being written by another process.") from None


def usual_name(job: str) -> str:
    return f"{job}-{datetime.now():%Y%m%d-%H%M%S}"


def _make_folder(job: str, settings: Settings) -> Path:
    runs = settings.home / "runs"
    runs.mkdir(parents=True, exist_ok=True)
    if settings.name:
        (runs / settings.name).mkdir(exist_ok=True)
        return runs / settings.name
    stamp = usual_name(job)
    for number in count(1):
        folder = runs / (stamp if number == 1 else f"{stamp}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _new_record(folder: Path, job: str, spec: dict[str, Any], rules_version: int | None) -> RunRecord:
    # A process killed while it made the run leaves at most the spec and the copies.
    if any(path.name not in (SPEC, "files") for path in folder.glob("[!.]*")):
        raise InputError(f"{folder} holds files but no {RECORD}. Choose another name.")
    return RunRecord(
        job=job,
        id=uuid.uuid4().hex,
        created=datetime.now().astimezone(),
        experiment="tiltyard",
        rules_version=rules_version,
        versions={package: version(package) for package in ("tiltyard", "numba", "numpy", "ray", "optuna")},
        spec=spec,
    )


def _without_packages(spec: dict[str, Any]) -> dict[str, Any]:
    """Those of the runtime environment may change, as a missing one is a reason to run a job again."""
    return spec | {"runtime_env": spec.get("runtime_env", {}).get("env_vars", {})}


def _continued(
    run: Run,
    job: str,
    spec: dict[str, Any],
    rules_version: int | None,
    change: Change,
) -> RunRecord:
    old = run.record
    fault = (
        change(_without_packages(old.spec), _without_packages(spec))
        if old.job == job
        else f"it is a {old.job}, not a {job}"
    )
    if not fault and old.rules_version != rules_version:
        fault = f"it was played under version {old.rules_version} of the rules, and this is version {rules_version}"
    if fault:
        raise InputError(f"cannot go on with the run {run.name!r}: {fault}. Choose another name for a new run.")
    return old.model_copy(update={"spec": spec})
