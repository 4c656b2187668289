"""Ray: start or join a cluster, keep a pool of actors, and survive losing them."""

from .actors import CPU, GPU, Backlog, Kind, with_cores
from .errors import ClusterError
from .pool import Pool
from .session import allotted_cpus, can_have, check_address, connect, is_jobs_address, would_start_ray
from .worker import collect_rarely

__all__ = [
    "CPU",
    "GPU",
    "Backlog",
    "ClusterError",
    "Kind",
    "Pool",
    "allotted_cpus",
    "can_have",
    "check_address",
    "collect_rarely",
    "connect",
    "is_jobs_address",
    "with_cores",
    "would_start_ray",
]
