"""These tests run under `make gpu-test`, which installs the `cuda` extra. They need no GPU."""

import os

from gpu import driver

if "TILTYARD_GPU_TESTS" in os.environ:
    driver.install()
else:
    collect_ignore_glob = ["test_*.py"]
