"""Every private name of Ray that Tiltyard uses, each with its reason. Check them all when Ray is upgraded."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ray
from ray._private import ray_constants, services, utils
from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
from ray._private.node import Node
from ray._private.state import state

from .patching import environment, replaced


def _do_nothing(*arguments: Any, **keywords: Any) -> None:
    pass


@contextmanager
def quiet_driver() -> Iterator[None]:
    """Ray reads its switches on import, which the caller may have done already, so variables come too late."""
    with (
        # Under `uv run`, Ray would upload the working folder and start workers in another environment.
        # With ENABLE_RAY_CLUSTER, it would find this machine's address by way of 8.8.8.8.
        replaced(ray_constants, RAY_ENABLE_UV_RUN_RUNTIME_ENV=False, ENABLE_RAY_CLUSTER=False),
        # Ray would print each lost worker on standard output, which may be JSON.
        replaced(ray._private.worker, listen_error_messages=_do_nothing),
    ):
        yield


@contextmanager
def without_services() -> Iterator[None]:
    """Even without a dashboard Ray starts its server, an autoscaler, a reader of logs and the dashboard's full agent.

    A private Ray needs none of them, and starting them takes over a fifth of a default tournament's time.
    """
    with (
        replaced(Node, start_api_server=_do_nothing, start_monitor=_do_nothing, start_log_monitor=_do_nothing),
        replaced(utils, get_dashboard_dependency_error=ImportError),
    ):
        yield


def ensure_token() -> None:
    """Put the token in the user's home before Ray is given another. A process loads it once, for every later Ray."""
    ensure_token_if_auth_enabled()


@contextmanager
def node_without_probes(nearby_address: str, dashboard_variables: Mapping[str, str]) -> Iterator[None]:
    """For `ray start`: look up the node's address by way of a nearby one, and give only the dashboard its variables."""
    look_up, start_dashboard = services.node_ip_address_from_perspective, Node.start_api_server  # type: ignore[attr-defined]

    def start_dashboard_with_variables(*arguments: Any, **keywords: Any) -> None:
        with environment(dashboard_variables):
            start_dashboard(*arguments, **keywords)

    with (
        replaced(ray_constants, ENABLE_RAY_CLUSTER=True),
        replaced(services, node_ip_address_from_perspective=lambda address: look_up(address or nearby_address)),
        replaced(Node, start_api_server=start_dashboard_with_variables),
    ):
        yield


def is_a_node() -> bool:
    """Whether this machine runs a Ray node. On any other, `ray.init` would retry for minutes."""
    return bool(services.find_node_ids())


def autoscaler_limits() -> dict[str, Any]:
    """The most of each resource that the autoscaler may add. A cluster that is scaled to zero shows none."""
    return state.get_max_resources_from_cluster_config() or {}


def logs_folder() -> Path:
    """This node's folder of logs, which is the one place from which Ray serves files."""
    node: Any = ray._private.worker.global_worker.node
    return Path(node.get_logs_dir_path())
