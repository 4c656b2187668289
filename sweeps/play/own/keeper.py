"""The parent of each process that runs users' code. It makes sure that nothing which that code starts is left over."""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil

_SET_CHILD_SUBREAPER = 36
_REAPING_SECONDS = 1


def adopt_orphans() -> None:
    """On Linux, descendants then stay this process's own, even those that detach themselves as daemons do."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def outlast(pid: int, lifeline: Connection) -> int:
    """Kill all descendants once the lifeline speaks or closes, as it does however the job ends. Returns `pid`'s status.

    This is a process of its own, since a hung kernel ignores signals and threads.
    """
    statuses: dict[int, int] = {}
    with suppress(OSError):
        lifeline.send(pid)
        while not lifeline.poll(_REAPING_SECONDS):
            _reap(statuses, pid)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
    if pid not in statuses:
        os.kill(pid, signal.SIGKILL)
        statuses[pid] = os.waitpid(pid, 0)[1]
    while _reap(statuses, pid):
        for descendant in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()
    return os.waitstatus_to_exitcode(statuses[pid])


def _reap(statuses: dict[int, int], wanted: int) -> bool:
    """Whether any child is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == wanted:
                statuses.setdefault(*ended)
    except ChildProcessError:
        return False
    return True
