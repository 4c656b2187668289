import os
import socket
import time
from contextlib import suppress
from pathlib import Path


def nap():
    """Only a runtime environment sets NAPS."""
    with suppress(KeyError, FileNotFoundError):
        (Path(os.environ["NAPS"]) / socket.gethostname()).touch()
        time.sleep(0.2)
