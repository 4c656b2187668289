"""Jobs that run on a cluster's head, given `--address http://HEAD:8265`."""
