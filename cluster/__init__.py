"""Ray: start or join a cluster, keep a pool of actors, and survive losing them."""

from .crew import Backlog
from .errors import ClusterError
from .pool import Pool
from .session import check_address, connect, is_jobs_address

__all__ = ["Backlog", "ClusterError", "Pool", "check_address", "connect", "is_jobs_address"]
