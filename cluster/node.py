"""`ray start`, with Ray's calls to the outside switched off and with lost nodes noticed in seconds."""

import os
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

from .errors import ClusterError
from .session import QUIET, home_without_probes

# With Ray's own settings, a node whose link is cut holds on to its work for a minute.
_HEALTH_CHECKS = {
    "RAY_health_check_period_ms": "1000",
    "RAY_health_check_timeout_ms": "2000",
    "RAY_health_check_failure_threshold": "3",
}


def run_node(arguments: Sequence[str]) -> None:
    """Be a node until a signal ends this process. The arguments are those of `ray start`."""
    known = _address_in_the_cluster(arguments)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # submitted jobs run `python`
    os.environ.update({**_HEALTH_CHECKS, **os.environ, **QUIET, "PATH": path})
    import ray
    from ray._private import ray_constants, services
    from ray._private.node import Node
    from ray.scripts.scripts import start

    look_up, start_dashboard = services.node_ip_address_from_perspective, Node.start_api_server  # type: ignore[attr-defined]
    with tempfile.TemporaryDirectory() as folder:

        def start_dashboard_in_own_home(*positional: Any, **keywords: Any) -> None:
            with patch.dict(os.environ, home_without_probes(Path(folder))):
                start_dashboard(*positional, **keywords)

        # QUIET keeps the node's other processes from looking up their address. This one needs it, so asks nearby.
        with (
            patch.object(ray_constants, "ENABLE_RAY_CLUSTER", True),
            patch.object(services, "node_ip_address_from_perspective", lambda address: look_up(address or known)),
            patch.object(Node, "start_api_server", start_dashboard_in_own_home),
        ):
            try:
                start([*arguments, "--block"], prog_name="tiltyard node")
            except (ConnectionError, ray.exceptions.AuthenticationError) as error:
                raise ClusterError(f"cannot start the node: {error}") from error


def _address_in_the_cluster(arguments: Sequence[str]) -> str:
    parser = ArgumentParser("tiltyard node", add_help=False, allow_abbrev=False)
    parser.add_argument("--address")
    parser.add_argument("--node-ip-address")
    given, _ = parser.parse_known_args(arguments)
    if host := given.node_ip_address:
        return f"[{host}]:6379" if ":" in host else f"{host}:6379"
    if not given.address:
        parser.error("give --head --node-ip-address=IP for a head, or --address=HEAD:6379 for a worker.")
    return str(given.address)
