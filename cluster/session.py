"""Start a private Ray that stays on this machine, or join a cluster."""

import logging
import os
import re
import signal
import site
import socket
import subprocess
import sys
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTP_PORT, HTTPS_PORT
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .errors import ClusterError
from .patching import environment

_CONNECT_SECONDS = 5
_OBJECT_STORE_BYTES_PER_CPU = 100 * 2**20
_AGENT = re.compile(r"ray::\w+Agent|agent(/main)?\.py")
QUIET = {
    # Without this, Ray finds the machine's address by way of 8.8.8.8, and a private Ray listens on every interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:1",
}


# Actors that a pool has finished with. On a private Ray nothing else wants their CPUs, and a new one takes seconds.
spare_actors: defaultdict[str, list[Any]] = defaultdict(list)  # by resource
is_private = threading.Event()


def is_jobs_address(address: str) -> bool:
    return address.startswith(("http://", "https://"))


def check_address(address: str) -> None:
    """Fail in seconds where Ray would retry for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if is_jobs_address(address) else f"//{address}")
        if "@" in address or parts.query or not parts.hostname or not (parts.scheme or (parts.port and not parts.path)):
            raise ValueError
        port = parts.port or (HTTPS_PORT if parts.scheme == "https" else HTTP_PORT)
        socket.create_connection((parts.hostname, port), _CONNECT_SECONDS).close()
    except ValueError:
        forms = "write http://HEAD:8265 or, on a node of the cluster, auto or the head's HOST:PORT."
        raise ClusterError(f"{forms} A token goes in RAY_AUTH_TOKEN.") from None
    except OSError as error:
        raise ClusterError(f"nothing answers at {address} ({error.strerror or error}).") from None


@contextmanager
def connect(address: str | None = None, gpus: int = 0) -> Iterator[None]:
    """Keep Ray and its workers running for all the jobs within a block.

    A connection that the caller already has is used, and is left open.

    Args:
        address: A cluster of which this machine is a node: `auto`, or the head's `HOST:PORT`. By default a private
            Ray is started, which listens on loopback only.
        gpus: How many of this machine's GPUs a private Ray is given.

    Raises:
        ClusterError: The cluster cannot be joined.

    Example:
        >>> from tiltyard.sweeps import tournament
        >>> with connect():
        ...     [tournament(scenarios=[f"3v2(melee.hp={hp})"], pairs=2).matches for hp in (30, 50)]
        [40, 40]
    """
    import ray

    from . import ray_private

    if ray.is_initialized():
        yield
        return
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))  # Ray replaces it
        stack.enter_context(ray_private.quiet_driver())
        if address is None:
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True))
            end_if_killed = stack.enter_context(_cleanup_if_killed(folder))
            stack.callback(ray.shutdown)
            end_if_killed(_start_private(Path(folder), gpus))
            is_private.set()
            stack.callback(is_private.clear)
            stack.callback(spare_actors.clear)
        else:
            if not ray_private.is_a_node():
                raise ClusterError(
                    "this machine is no node of a Ray cluster. From here, use --address http://HEAD:8265."
                )
            stack.callback(ray.shutdown)
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
                raise ClusterError(f"cannot join the Ray cluster at {address}: {error}") from error
        yield


def allotted_cpus() -> int | None:
    """How many cores this process is confined to, as by Slurm or `taskset`. None if it may use them all.

    Ray finds a container's quota by itself, but not this.
    """
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    return None if allowed == os.cpu_count() else allowed


def would_start_ray(address: str | None) -> bool:
    return address is None and not ("ray" in sys.modules and sys.modules["ray"].is_initialized())


def can_have(resource: str, address: str | None) -> bool:
    """Whether a node of the cluster has the resource, or its autoscaler can add one that has."""
    import ray

    from .ray_private import autoscaler_limits

    with connect(address):
        return bool(ray.cluster_resources().get(resource) or autoscaler_limits().get(resource))


@contextmanager
def _cleanup_if_killed(folder: str) -> Iterator[Callable[[Sequence[int]], None]]:
    """If this process is killed in the block, remove the folder and end the processes given to the yielded function."""
    script = 'read pids; read _; kill -9 $pids; sleep 1; rm -rf "$0"'
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["sh", "-c", script, folder], text=True, start_new_session=True, **pipes) as shell:
        try:
            yield lambda pids: print(*pids, file=shell.stdin, flush=True)
        finally:
            shell.kill()


def _start_private(folder: Path, gpus: int) -> list[int]:
    """`folder` holds Ray's sockets, so its path must be short. Returns the ids of Ray's agents.

    Ray's other processes end with this one. The agents would try for a minute to report that.
    """
    import psutil
    import ray

    from .ray_private import ensure_token, without_services

    ensure_token()
    with environment(QUIET | home_without_probes(folder)), without_services():
        ray.init(
            "local",
            num_cpus=allotted_cpus(),
            num_gpus=gpus,
            object_store_memory=min(allotted_cpus() or os.cpu_count() or 1, 16) * _OBJECT_STORE_BYTES_PER_CPU,
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
            _temp_dir=str(folder),
        )
    # The workers are the raylet's children too, but they come and go, and then their ids may be given to others.
    agents = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if _AGENT.search(" ".join(child.cmdline()[:3])) and str(folder) in " ".join(child.parent().cmdline()):
                agents.append(child.pid)
    return agents


def home_without_probes(folder: Path) -> dict[str, str]:
    """Variables that make `folder` the home of a Ray head, which probes cloud metadata addresses in any other."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    variables = {"HOME": str(folder), "TILTYARD_USER_HOME": str(Path.home()), "PYTHONUSERBASE": site.getuserbase()}
    if (token := Path.home() / ".ray" / "auth_token").exists():
        variables["RAY_AUTH_TOKEN_PATH"] = os.environ.get("RAY_AUTH_TOKEN_PATH", str(token))
    return variables
