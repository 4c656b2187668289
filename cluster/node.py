"""`ray start`, with Ray's calls to the outside switched off and with lost nodes noticed in seconds."""

import os
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from .errors import ClusterError
from .session import QUIET, allotted_cpus, home_without_probes

# With Ray's own settings, a node whose link is cut holds on to its work for a minute.
_HEALTH_CHECKS = {
    "RAY_health_check_period_ms": "1000",
    "RAY_health_check_timeout_ms": "2000",
    "RAY_health_check_failure_threshold": "3",
}


def run_node(arguments: Sequence[str]) -> None:
    """Be a node until a signal ends this process. The arguments are those of `ray start`."""
    given = _flags(arguments)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # submitted jobs run `python`
    os.environ.update({**_HEALTH_CHECKS, **os.environ, **QUIET, "PATH": path})
    import ray
    from ray.scripts.scripts import start

    from .ray_private import node_without_probes

    if given.num_cpus is None and (cpus := allotted_cpus()):
        arguments = [*arguments, f"--num-cpus={cpus}"]
    # QUIET keeps the node's other processes from looking up their address. This one needs it, so it asks nearby.
    with tempfile.TemporaryDirectory() as folder, node_without_probes(given.nearby, home_without_probes(Path(folder))):
        try:
            start([*arguments, "--block"], prog_name="tiltyard node")
        except (ConnectionError, ray.exceptions.AuthenticationError) as error:
            raise ClusterError(f"cannot start the node: {error}") from error


def _flags(arguments: Sequence[str]) -> Namespace:
    """Those that matter here, and `nearby`, an address within the cluster."""
    parser = ArgumentParser("tiltyard node", add_help=False, allow_abbrev=False)
    for flag in ("--address", "--node-ip-address", "--num-cpus"):
        parser.add_argument(flag)
    given, _ = parser.parse_known_args(arguments)
    if host := given.node_ip_address:
        given.nearby = f"[{host}]:6379" if ":" in host else f"{host}:6379"
    elif given.address:
        given.nearby = given.address
    else:
        parser.error("give --head --node-ip-address=IP for a head, or --address=HEAD:6379 for a worker.")
    return given
