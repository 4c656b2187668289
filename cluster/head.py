"""A cluster's head as it is seen from outside: Ray Jobs' REST interface.

Ray's own client has no timeouts, and refuses to call a cluster without a token even if that cluster wants none.
"""

import hashlib
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import IO, Any

import requests

from .errors import ClusterError

MAX_UPLOAD_BYTES = 100 * 2**20  # Ray's dashboard takes no more
_SILENT_SECONDS = 60  # a limit on each read or write, not on a whole transfer
_POLL_SECONDS = (0.2, 3.0)  # at first, and at most
_MOST_FAILED_POLLS = 5
_DOWNLOAD_SECONDS = 24 * 3600
_CHUNK_BYTES = 2**20
_LABEL = "tiltyard"
_ENDED = ("SUCCEEDED", "FAILED", "STOPPED")


class Head:
    """The token goes in each request's header and nowhere else."""

    def __init__(self, address: str) -> None:
        self.address = address.rstrip("/")
        self._token: str = _token()
        try:
            self._request("GET", "version")
        except _UnauthorisedError:
            self._token = ""  # a cluster without authentication refuses a request that has a token
            self._request("GET", "version")

    def upload(self, archive: IO[bytes]) -> str:
        """Send a zip file. Returns its address, for the `working_dir` of a job."""
        archive.seek(0)
        name = f"_ray_pkg_{hashlib.sha1(archive.read()).hexdigest()}.zip"
        archive.seek(0)
        self._request("PUT", f"packages/gcs/{name}", data=archive)
        return f"gcs://{name}"

    def submit(self, command: str, runtime_env: Mapping[str, Any] | None = None, label: str = "") -> str:
        """Start a shell command on the head, where it runs whatever becomes of this process."""
        job = {"entrypoint": command, "runtime_env": runtime_env or {}, "metadata": {_LABEL: label}}
        return str(self._json("POST", "jobs/", json=job)["submission_id"])

    def find(self, label: str) -> str | None:
        """The job with this label that has not ended."""
        for job in self._json("GET", "jobs/"):
            if (job["metadata"] or {}).get(_LABEL) == label and job["submission_id"] and job["status"] not in _ENDED:
                return str(job["submission_id"])
        return None

    def stop(self, job: str) -> None:
        self._request("POST", f"jobs/{job}/stop")

    def follow(self, job: str) -> Iterator[str]:
        """The lines of the job's log, from the first, as they are written. Raises if the job ends in failure."""
        seen, failed_polls, pause = 0, 0, _POLL_SECONDS[0]
        while True:
            try:
                details, log = self._json("GET", f"jobs/{job}"), self._json("GET", f"jobs/{job}/logs")["logs"]
            except ClusterError:
                if (failed_polls := failed_polls + 1) == _MOST_FAILED_POLLS:
                    raise
                time.sleep(_POLL_SECONDS[1])
                continue
            lines = log.split("\n")[:-1]
            yield from lines[seen:]
            seen, failed_polls = max(seen, len(lines)), 0
            if details["status"] == "SUCCEEDED":
                return
            if details["status"] in _ENDED:
                cause = (details["message"] or "").partition(", last available logs")[0]
                raise ClusterError(f"the job on {self.address} has {details['status'].lower()}. {cause}")
            time.sleep(pause := min(pause * 1.05, _POLL_SECONDS[1]))

    def download(self, job: str, name: str, into: IO[bytes]) -> None:
        """Copy a file that the job has put in its node's folder of logs."""
        node = self._json("GET", f"jobs/{job}")["driver_node_id"]
        query = {"node_id": node, "filename": name, "lines": -1, "timeout": _DOWNLOAD_SECONDS}
        with self._request("GET", "v0/logs/file", params=query, stream=True) as response, self._explained():
            into.writelines(response.iter_content(_CHUNK_BYTES))

    def _json(self, method: str, path: str, **options: Any) -> Any:
        with self._explained():
            return self._request(method, path, **options).json()

    def _request(self, method: str, path: str, **options: Any) -> requests.Response:
        with self._explained():
            url, headers = (
                f"{self.address}/api/{path}",
                {"Authorization": f"Bearer {self._token}"} if self._token else {},
            )
            response = requests.request(method, url, headers=headers, timeout=_SILENT_SECONDS, **options)
        if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            advice = "Put the cluster's in RAY_AUTH_TOKEN or ~/.ray/auth_token."
            raise _UnauthorisedError(f"{self.address} needs a token, and has got none or a wrong one. {advice}")
        if not response.ok:
            raise ClusterError(f"cannot use Ray Jobs at {self.address}: {response.status_code} {response.text[:500]}")
        return response

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except requests.exceptions.InvalidHeader:  # its message would repeat the token
            raise ClusterError("Ray's token must be one line of text.") from None
        except requests.RequestException as error:
            raise ClusterError(f"cannot use Ray Jobs at {self.address}: {str(error)[:500]}") from None


class _UnauthorisedError(ClusterError):
    pass


def _token() -> str:
    """From the places in which Ray looks, in its order."""
    if os.environ.get("RAY_AUTH_MODE", "").lower() == "disabled":
        return ""
    path = Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray" / "auth_token")
    return (os.environ.get("RAY_AUTH_TOKEN") or (path.read_text() if path.exists() else "")).strip()
