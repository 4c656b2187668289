"""Ray: start or join a cluster, keep a pool of actors, and survive losing them."""

from .actors import CPU, GPU, Backlog, Kind
from .errors import ClusterError
from .pool import Pool
from .session import can_have, check_address, connect, is_jobs_address, would_start_ray
from .worker import collect_rarely

__all__ = [
    "CPU",
    "GPU",
    "Backlog",
    "ClusterError",
    "Kind",
    "Pool",
    "can_have",
    "check_address",
    "collect_rarely",
    "connect",
    "is_jobs_address",
    "would_start_ray",
]
