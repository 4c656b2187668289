class ClusterError(RuntimeError):
    """The cluster cannot be reached, or cannot finish a piece of work."""
