"""The caller's side: send a job to the head, follow it, and bring its folder back."""

import json
import re
import shlex
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from ...cluster import ClusterError
from ...cluster.head import MAX_UPLOAD_BYTES, Head
from ...cluster.worker import source_digests
from ...sim.errors import InputError
from ...sim.notation import format_value
from ..play.progress import console
from ..specs.settings import Settings
from ..store.copying import copy_run, refuse_namesake
from ..store.files import PinnedFiles, to_yaml
from ..store.run import RECORD, SPEC, Run, Status, usual_name
from .messages import REPLY_MARK, REQUEST, Request, decode_summary

_COMMAND = ["python", "-m", "tiltyard.sweeps.cli.head"]
# Ray kills a stopped job after 3 s, which on a busy head leaves the packed run behind.
_TIME_TO_TIDY = {"env_vars": {"RAY_JOB_STOP_WAIT_TIME_S": "60"}}
_RAISED: dict[str, type[BaseException]] = {"InputError": InputError, "KeyboardInterrupt": KeyboardInterrupt}


class Remote:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._head = settings, Head(settings.address or "")

    def submit(self, job: str, spec: dict[str, Any], pinned: Sequence[PinnedFiles]) -> dict[str, Any]:
        """Run a resolved spec on the head. Returns the fields of its result."""
        name = self._settings.name or f"{usual_name(job)}-{uuid.uuid4().hex[:4]}"  # others share the head
        if self._head.find(name):
            raise InputError(f"the run {name!r} is going on. To follow it: {self._command('resume', name)}")
        if (self._settings.home / "runs" / name / RECORD).exists():
            record_id = None
            with suppress(InputError):
                record_id = self._ask("status", name)["id"]
            refuse_namesake(name, record_id, self._settings.home)
        files = {one.written(path): content for one in pinned for path, content in one.contents}
        files[SPEC] = to_yaml(spec).encode()
        return self._finish(name, self._start(job, name, files, spec.get("runtime_env", {})))[1]

    def resume(self, name: str) -> tuple[str, dict[str, Any]]:
        """The name of the run's job, and the fields of its result."""
        if job := self._head.find(name):
            return self._finish(name, job)
        found = self._ask("status", name)
        name = found["status"]["run"]
        refuse_namesake(name, found["id"], self._settings.home)
        return self._finish(name, self._start("resume", name, {}, found["runtime_env"]))

    def status(self, name: str) -> Status:
        submitted = self._head.find(name)
        try:
            found = Status.model_validate(self._ask("status", name)["status"])
        except InputError:
            if not submitted:
                raise
            found = Status(run=name, status="unfinished")
        is_starting = found.status != "running" and submitted and self._head.find(name)
        return found.model_copy(update={"status": "starting"}) if is_starting else found

    def stop(self, name: str) -> Status:
        submitted, found = self._head.find(name), Status(run=name, status="unfinished")
        try:
            found = Status.model_validate(self._ask("stop", name)["status"])
        except InputError:
            if not submitted:
                raise
        finally:
            if submitted:  # it may not have opened its run yet
                self._head.stop(submitted)
        return found

    def fetch(self, name: str) -> Run:
        job = self._head.submit(shlex.join([*_COMMAND, "pack", name]), _TIME_TO_TIDY)
        self._settings.home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._settings.home, prefix=".fetch-") as folder:
            with tempfile.TemporaryFile(dir=folder) as file:
                try:
                    packed = self._reply(job, echo=False)
                    self._head.download(job, packed["file"], file)
                finally:
                    self._head.stop(job)
                try:
                    ZipFile(file).extractall(folder)
                except BadZipFile:
                    raise ClusterError(f"the copy of {name!r} arrived damaged. Try again.") from None
            return copy_run(Path(folder), Path(packed["run"]).name, self._settings.home)

    def _start(self, job: str, name: str, files: dict[str, bytes], runtime_env: Mapping[str, Any]) -> str:
        options = self._settings.model_dump(exclude={"address", "home"}, exclude_unset=True) | {"name": name}
        request = Request(job=job, options=options, sources=source_digests())
        with tempfile.TemporaryFile() as file:
            with ZipFile(file, "w", ZIP_DEFLATED) as archive:
                for path, content in {**files, REQUEST: request.model_dump_json().encode()}.items():
                    archive.writestr(path, content)
            file.flush()
            if file.tell() > MAX_UPLOAD_BYTES:
                raise InputError(f"the job's files are over the limit of {MAX_UPLOAD_BYTES:,} bytes for Ray Jobs.")
            submitted = self._head.submit(
                shlex.join([*_COMMAND, "run"]), {**runtime_env, "working_dir": self._head.upload(file)}, name
            )
        console.print(f"Submitted as {name}. It goes on if this command ends.")
        return submitted

    def _finish(self, name: str, job: str) -> tuple[str, dict[str, Any]]:
        with self._advising(f"To follow it or go on: {self._command('resume', name)}"):
            done = self._reply(job, echo=True)
        if done["result"]["mlflow_run_id"] is None:
            console.print(f"From this machine, that is: {self._command('resume', name)}")
        with self._advising(f"The run is finished. To get its folder: {self._command('fetch', name)}"):
            run = self.fetch(name)
        done = _relocated(done, done["result"]["folder"], str(run.folder))
        return done["job"], {**done["result"], "summary": decode_summary(done["summary"])}

    def _ask(self, verb: str, name: str) -> Any:
        return self._reply(self._head.submit(shlex.join([*_COMMAND, verb, name])), echo=False)

    def _reply(self, job: str, echo: bool) -> Any:
        unshown = []
        try:
            for line in self._head.follow(job):
                if line.startswith(REPLY_MARK):
                    break
                if not echo:
                    unshown.append(line)
                elif line and not line.startswith("Running entrypoint"):
                    console.print(line)
            else:
                raise ClusterError(f"the job on {self._head.address} ended without a result.")
        except ClusterError as error:
            for line in unshown[-10:]:
                error.add_note(line)
            raise
        values = json.loads(line.removeprefix(REPLY_MARK))
        if "error" in values:
            raise _RAISED.get(values["error"], ClusterError)(f"on {self._head.address}: {values['message']}")
        return values

    def _command(self, verb: str, name: str) -> str:
        return shlex.join(["tiltyard", verb, name, "--address", self._head.address])

    @contextmanager
    def _advising(self, advice: str) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            error.add_note(advice)
            raise


def _relocated(reply: Any, there: str, here: str) -> Any:
    """A result names files in its run's folder, such as a model, and also writes them as agents' parameters."""

    def escaped(text: str) -> str:
        return json.dumps(text)[1:-1]

    def moved(found: re.Match[str]) -> str:
        path = here + found["file"]
        return escaped(f"={format_value(path)}" if found["parameter"] else path)

    pattern = rf"(?P<parameter>=?){re.escape(escaped(there))}(?P<file>[\w./-]*)"
    return json.loads(re.sub(pattern, moved, json.dumps(reply)))
