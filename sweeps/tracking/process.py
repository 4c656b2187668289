"""A second process in which a command logs to MLflow, which takes longer to load than a small job takes to run.

A command starts it first of all, so this module imports nothing slow. logging_server.py is the other side.
"""

import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any


class ProcessGoneError(Exception):
    """It has died, so the command must log by itself."""


class LoggingProcess:
    def __init__(self) -> None:
        # Without -P, a user's file in the working folder could stand in for a library.
        command = [sys.executable, "-P", "-m", f"{__package__}.logging_server"]
        # In a session of its own it outlives Ctrl-C, after which the run is to be marked as stopped.
        self._process: Any = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        self._courier = ThreadPoolExecutor(1)  # so that Ctrl-C cannot cut a message in two
        self._is_ended = False

    def call(self, request: object) -> Any:
        try:
            answer = self._courier.submit(self._exchange, pickle.dumps(request)).result()
        except KeyboardInterrupt:
            self._process.send_signal(signal.SIGINT)
            raise
        if isinstance(answer, Exception):
            raise answer
        return answer

    def end(self) -> None:
        self._is_ended = True
        self._process.kill()
        self._courier.shutdown()
        with suppress(BrokenPipeError), self._process:
            pass

    def _exchange(self, request: bytes) -> Any:
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except OSError, EOFError, pickle.UnpicklingError:
            # A thread that still waits for a silent server must not begin to load MLflow while Python exits.
            return ConnectionError("the command has ended") if self._is_ended else ProcessGoneError()


logging_process: ContextVar[LoggingProcess | None] = ContextVar("logging_process", default=None)


@contextmanager
def logging_in_another_process() -> Iterator[None]:
    """For the jobs within the block."""
    process = LoggingProcess()
    try:
        with logging_process.set(process):
            yield
    finally:
        process.end()
