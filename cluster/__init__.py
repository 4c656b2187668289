"""Ray: start or join a cluster, keep a pool of actors, and survive losing them."""
