"""A cluster's head as it is seen from outside: Ray Jobs, over HTTP."""

import logging
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any
from unittest.mock import patch

from .errors import ClusterError
from .session import connect

MAX_UPLOAD_BYTES = 100 * 2**20  # Ray's dashboard takes no more
_REQUEST_SECONDS = 60
_POLL_SECONDS = (0.2, 3.0)  # at first, and at most
_MOST_FAILED_POLLS = 5
_DOWNLOAD_SECONDS = 24 * 3600
_CHUNK_BYTES = 2**20
_LABEL = "tiltyard"


class Head:
    """The token goes in each request's header and nowhere else."""

    def __init__(self, address: str) -> None:
        from ray.job_submission import JobSubmissionClient

        logging.getLogger("ray.dashboard.modules.dashboard_sdk").setLevel(logging.WARNING)
        self.address = address.rstrip("/")
        # Ray lets this variable, and failing that RAY_ADDRESS, override the address that it is given.
        with self._explained(), patch.dict(os.environ, RAY_API_SERVER_ADDRESS=self.address):
            client: Any = JobSubmissionClient(self.address)
        client._do_request = partial(client._do_request, timeout=_REQUEST_SECONDS)
        self._client = client

    def submit(self, command: str, runtime_env: Mapping[str, Any] | None = None, label: str = "") -> str:
        """Start a shell command on the head, where it runs whatever becomes of this process."""
        with self._explained():
            return str(self._client.submit_job(entrypoint=command, runtime_env=runtime_env, metadata={_LABEL: label}))

    def find(self, label: str) -> str | None:
        """The job with this label that has not ended."""
        with self._explained():
            jobs = [job for job in self._client.list_jobs() if (job.metadata or {}).get(_LABEL) == label]
        return next((job.submission_id for job in jobs if job.submission_id and not job.status.is_terminal()), None)

    def stop(self, job: str) -> None:
        with self._explained():
            self._client.stop_job(job)

    def follow(self, job: str) -> Iterator[str]:
        """The lines of the job's log, from the first, as they are written. Raises if the job ends in failure."""
        seen, failed_polls, pause = 0, 0, _POLL_SECONDS[0]
        while True:
            try:
                with self._explained():
                    info, log = self._client.get_job_info(job), self._client.get_job_logs(job)
            except ClusterError:
                if (failed_polls := failed_polls + 1) == _MOST_FAILED_POLLS:
                    raise
                time.sleep(_POLL_SECONDS[1])
                continue
            lines = log.split("\n")[:-1]
            yield from lines[seen:]
            seen, failed_polls = max(seen, len(lines)), 0
            if info.status == "SUCCEEDED":
                return
            if info.status.is_terminal():
                cause = (info.message or "").partition(", last available logs")[0]
                raise ClusterError(f"the job on {self.address} has {info.status.lower()}. {cause}")
            time.sleep(pause := min(pause * 1.05, _POLL_SECONDS[1]))

    def download(self, job: str, name: str, into: IO[bytes]) -> None:
        """Copy a file that the job has put in its `outbox`."""
        import requests

        with self._explained():
            node = self._client.get_job_info(job).driver_node_id
            query = {"node_id": node, "filename": name, "lines": -1, "timeout": _DOWNLOAD_SECONDS}
            url, headers = f"{self.address}/api/v0/logs/file", self._client._headers
            with requests.get(url, query, headers=headers, stream=True, timeout=_REQUEST_SECONDS) as response:
                response.raise_for_status()
                into.writelines(response.iter_content(_CHUNK_BYTES))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from ray.exceptions import AuthenticationError
        from requests import RequestException

        try:
            yield
        except AuthenticationError:
            advice = "Put the cluster's in RAY_AUTH_TOKEN or ~/.ray/auth_token."
            raise ClusterError(f"{self.address} needs a token, and has got none or a wrong one. {advice}") from None
        except (RequestException, ConnectionError, RuntimeError, ValueError) as error:
            raise ClusterError(f"cannot use Ray Jobs at {self.address}: {str(error)[:500]}") from None


def outbox() -> Path:
    """For a job: its node's folder of logs, the one place from which Ray serves files."""
    import ray

    with connect("auto"):
        node: Any = ray._private.worker.global_worker.node
        return Path(node.get_logs_dir_path())
