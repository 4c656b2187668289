"""Processes for users' code, which may hang, crash, or change whatever a process has.

They are forked from a server that has loaded Tiltyard and none of the users' code, so a new one takes milliseconds.
"""

import fcntl
import mmap
import os
import pickle
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple

import psutil

from ....sim.errors import InputError
from ....sim.kernel import TRUSTED_CACHE, cache_folder
from ...store.watch import poll
from .child import SHARED_BYTES, Failure

# What a user's code may take beyond its timeout when it is imported, or when it loads something in mid-match.
LOADING_SECONDS = 20.0
POLL_SECONDS = 0.05
_MOST_KEPT = 8


class Context(NamedTuple):
    """What the processes of one job have in common."""

    job: str = ""  # a new job gets new processes, since the user may have edited what the old ones have read
    env_vars: tuple[tuple[str, str], ...] = ()


class ProcessError(Exception):
    """A task has failed. If `has_ended`, it has hung or ended its process, which is now gone."""

    def __init__(self, failure: Failure, has_ended: bool) -> None:
        super().__init__(failure.reason)
        self.failure, self.has_ended = failure, has_ended


class Stopwatch:
    """Adds up the time between polls. A longer gap counts little, so a machine that stalls costs nobody a match."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def lap(self) -> float:
        last, self._last = self._last, time.monotonic()
        return min(self._last - last, 4 * POLL_SECONDS)


def time_limit(seconds: float, reason: str) -> Callable[[], None]:
    """For `Process.call`."""
    stopwatch = Stopwatch()

    def check() -> None:
        nonlocal seconds
        if (seconds := seconds - stopwatch.lap()) < 0:
            raise TimeoutError(reason)

    return check


@dataclass
class Process:
    pid: int
    connection: Connection
    lifeline: Connection  # to its keeper
    has_ended: bool = False

    def __post_init__(self) -> None:
        self._answers = select.poll()  # `Connection.poll` makes one each time, which takes as long as a decision
        self._answers.register(self.connection, select.POLLIN)

    def call(self, task: Callable[[], Any], while_waiting: Callable[[], None] = poll) -> Any:
        """The task's result. `while_waiting` is called at each poll, and raises TimeoutError to end the process."""
        try:
            self.connection.send_bytes(pickle.dumps(task))
            while not self._answers.poll(1000 * POLL_SECONDS):
                poll()
                while_waiting()
                if psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE:  # a child of its own holds the socket
                    raise EOFError
            answer = self.connection.recv()
        except TimeoutError as error:
            self.end()
            raise ProcessError(Failure(str(error)), has_ended=True) from None
        except EOFError, ConnectionError, psutil.NoSuchProcess:
            raise ProcessError(Failure(f"It ended its process, with status {self.end()}."), has_ended=True) from None
        except BaseException:
            self.end()
            raise
        if isinstance(answer, Failure):
            raise ProcessError(answer, has_ended=False)
        if isinstance(answer, InputError):
            raise answer
        return answer

    def end(self) -> int | None:
        """Kill it with all that it has started. Returns its exit status."""
        status = None
        if not self.has_ended:
            self.has_ended = True
            with suppress(OSError, EOFError):  # the keeper may have been killed
                self.lifeline.send(None)
                status = self.lifeline.recv()
            self.lifeline.close()
            self.connection.close()
        return status


class Supervisor:
    """Starts processes and keeps those used last. All of them and this process see `shared` and `output`."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._kept: OrderedDict[Hashable, Process] = OrderedDict()
        self.output = tempfile.TemporaryFile()  # noqa: SIM115
        fcntl.fcntl(self.output, fcntl.F_SETFL, os.O_APPEND)  # so that it can be emptied while it is written to
        with tempfile.TemporaryFile() as file:
            file.truncate(SHARED_BYTES)
            self.shared = mmap.mmap(file.fileno(), SHARED_BYTES)
            ours, theirs = socket.socketpair()
            with theirs:
                descriptors = theirs.fileno(), file.fileno(), self.output.fileno()
                self._server = _start_server(descriptors, dict(context.env_vars))
        self._socket, self._connection = ours, Connection(os.dup(ours.fileno()))

    @property
    def is_alive(self) -> bool:
        return self._server.poll() is None

    def start(self) -> Process:
        (ours, theirs), (lifeline, their_lifeline) = Pipe(), Pipe()
        games = [name for name in sys.modules if name.startswith("tiltyard.agents.") and name.count(".") == 2]
        try:
            with theirs, their_lifeline:
                self._connection.send((games, os.getcwd(), sys.path, dict(os.environ)))  # noqa: PTH109
                socket.send_fds(self._socket, [b"."], [theirs.fileno(), their_lifeline.fileno()])
        except BaseException:  # the server may have half a request
            self._server.kill()
            self._server.wait()
            raise
        return Process(lifeline.recv(), ours, lifeline)

    def kept(self, key: Hashable) -> Process | None:
        if key not in self._kept or self._kept[key].has_ended:
            return None
        self._kept.move_to_end(key)
        return self._kept[key]

    def process(self, key: Hashable) -> Process:
        """The one that is kept under this key, or else a new one."""
        self.keep(key, process := self.kept(key) or self.start())
        return process

    def keep(self, key: Hashable, process: Process) -> None:
        self._kept[key] = process
        self._kept.move_to_end(key)
        if len(self._kept) > _MOST_KEPT:
            self._kept.popitem(last=False)[1].end()

    def end_processes(self) -> None:
        while self._kept:
            self._kept.popitem()[1].end()

    def close(self) -> None:
        self.end_processes()
        self.output.close()
        self._socket.close()
        self._connection.close()
        self._server.kill()
        self._server.wait()


def _start_server(descriptors: tuple[int, ...], env_vars: dict[str, str]) -> subprocess.Popen[bytes]:
    # Ray expands variables within `env_vars` too.
    own = {name: os.path.expandvars(value) for name, value in env_vars.items()}
    fixed = {
        "OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", "1"),  # as on Ray: more threads may round otherwise
        "PYTHONHASHSEED": "0",  # or a set of strings has another order in each process
        **own,
        "NUMBA_BOUNDSCHECK": "1",
        TRUSTED_CACHE: str(cache_folder()),
    }
    start = f"import sys; sys.path[:] = {sys.path!r}; from {__package__}.child import serve; serve(*{descriptors})"
    # What users' code prints goes to standard error, since standard output may be JSON.
    return subprocess.Popen(
        [sys.executable, "-uPc", start, *fixed],
        env=os.environ | fixed,
        stdin=subprocess.DEVNULL,
        stdout=2,
        pass_fds=descriptors,
        start_new_session=True,
    )


class _ThreadsOwn(threading.local):
    supervisor: Supervisor | None = None


_this_thread = _ThreadsOwn()


def supervisor(context: Context) -> Supervisor:
    """This thread's."""
    current = _this_thread.supervisor
    if current and (current.context.env_vars != context.env_vars or not current.is_alive):
        close_supervisor()
    current = _this_thread.supervisor = _this_thread.supervisor or Supervisor(context)
    if current.context != context:
        current.end_processes()
        current.context = context
    return current


def end_processes() -> None:
    """Free what users' code holds, such as a GPU. The server stays for the next job."""
    if _this_thread.supervisor:
        _this_thread.supervisor.end_processes()


def close_supervisor() -> None:
    """The next process then has nothing in common with the earlier ones, not even its addresses."""
    if current := _this_thread.supervisor:
        _this_thread.supervisor = None
        current.close()
