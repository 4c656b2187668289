import os
import time
from contextlib import suppress
from pathlib import Path


def nap():
    """Only a runtime environment sets NAPS, and only the cluster's machines have a NODE."""
    with suppress(KeyError, FileNotFoundError):
        (Path(os.environ["NAPS"]) / os.environ["NODE"]).touch()
        time.sleep(0.2)
