"""Parameter search: the space, the optimiser, the trials, and the check on unseen seeds."""
