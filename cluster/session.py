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
from contextlib import ExitStack, contextmanager
from http.client import HTTP_PORT, HTTPS_PORT
from pathlib import Path
from typing import Any
from unittest.mock import DEFAULT, patch
from urllib.parse import urlsplit

from .errors import ClusterError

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
    """Ray, for the length of the block. A connection that the caller already has is used and left open.

    A private Ray is given `gpus` of this machine's GPUs.
    """
    import ray
    from ray._private import ray_constants, services

    if ray.is_initialized():
        yield
        return
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))  # Ray replaces it
        # Ray reads its switches on import, which the caller may have done already.
        # Under `uv run` it would upload the working folder and start workers in another environment.
        stack.enter_context(patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
        # As in QUIET. A driver that joins a cluster takes its address from the node on which it runs.
        stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
        # It would print each loss on standard output, which may be JSON. The pool reports losses itself.
        stack.enter_context(patch("ray._private.worker.listen_error_messages"))
        if address is None:
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True))
            watch = stack.enter_context(_janitor(folder))
            stack.callback(ray.shutdown)
            watch(_start_private(Path(folder), gpus))
            is_private.set()
            stack.callback(is_private.clear)
            stack.callback(spare_actors.clear)
        else:
            if not services.find_node_ids():
                raise ClusterError(
                    "this machine is no node of a Ray cluster. From here, use --address http://HEAD:8265."
                )
            stack.callback(ray.shutdown)
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
                raise ClusterError(f"cannot join the Ray cluster at {address}: {error}") from error
        yield


def would_start_ray(address: str | None) -> bool:
    return address is None and not ("ray" in sys.modules and sys.modules["ray"].is_initialized())


def can_have(resource: str, address: str | None) -> bool:
    """Whether a node of the cluster has the resource, or its autoscaler can add one that has."""
    import ray
    from ray._private.state import state

    with connect(address):
        at_most = state.get_max_resources_from_cluster_config() or {}
        return bool(ray.cluster_resources().get(resource) or at_most.get(resource))


@contextmanager
def _janitor(folder: str) -> Iterator[Callable[[Sequence[int]], None]]:
    """If this process is killed in the block, remove the folder and end the processes given to the yielded function."""
    script = 'read pids; read _; kill -9 $pids; sleep 1; rm -rf "$0"'
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["sh", "-c", script, folder], text=True, start_new_session=True, **pipes) as janitor:
        try:
            yield lambda pids: print(*pids, file=janitor.stdin, flush=True)
        finally:
            janitor.kill()


def _start_private(folder: Path, gpus: int) -> list[int]:
    """`folder` holds Ray's sockets, so its path must be short. Returns the ids of Ray's agents.

    Ray's other processes end with this one. The agents would try for a minute to report that.
    """
    import psutil
    import ray
    from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
    from ray._private.node import Node
    from ray._private.utils import get_num_cpus

    # The token stays in the user's home: a process loads it once, and may start Ray many times.
    ensure_token_if_auth_enabled()
    cpus = max(int(get_num_cpus()), 1)
    # Even without a dashboard Ray starts its server, an autoscaler and a reader of logs. They only cost seconds here,
    # as does the full form of the dashboard's agent, which Ray chooses wherever its dependencies are installed.
    with (
        patch.dict(os.environ, QUIET | home_without_probes(folder)),
        patch.multiple(Node, start_api_server=DEFAULT, start_monitor=DEFAULT, start_log_monitor=DEFAULT),
        patch("ray._private.utils.get_dashboard_dependency_error", return_value=ImportError()),
    ):
        ray.init(
            "local",
            num_cpus=cpus,
            num_gpus=gpus,
            object_store_memory=min(cpus, 16) * _OBJECT_STORE_BYTES_PER_CPU,
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
            _temp_dir=str(folder),
        )
    node: Any = ray._private.worker.global_worker.node
    (raylet,) = node.all_processes["raylet"]
    # The workers are the raylet's children too, but they come and go, and then their ids may be given to others.
    children = psutil.Process(raylet.process.pid).children()
    return [child.pid for child in children if _AGENT.search(" ".join(child.cmdline()[:3]))]


def home_without_probes(folder: Path) -> dict[str, str]:
    """Variables that make `folder` the home of a Ray head, which probes cloud metadata addresses in any other."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    environment = {"HOME": str(folder), "TILTYARD_USER_HOME": str(Path.home()), "PYTHONUSERBASE": site.getuserbase()}
    if (token := Path.home() / ".ray" / "auth_token").exists():
        environment["RAY_AUTH_TOKEN_PATH"] = os.environ.get("RAY_AUTH_TOKEN_PATH", str(token))
    return environment
