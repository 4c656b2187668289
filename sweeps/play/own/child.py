"""The other side of process.py: the fork server, and the loop of each process that it forks."""

import gc
import mmap
import os
import pickle
import random
import re
import shutil
import signal
import socket
import sys
import traceback
import uuid
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba.core import event

from ....sim.dice import match_seeds
from ....sim.kernel import cache_root, compile_lock
from ....sim.numba_private import cache_only_our_kernels
from ...specs.credentials import without_password
from ...store.files import PINNED_FOLDER
from .keeper import adopt_orphans, outlast

SHARED_BYTES = 2**27  # only the pages that are used take memory
COMPILING = SHARED_BYTES - 1  # the place of a byte that is 1 while Numba compiles
_LONGEST_REASON = 10_000
_OUR_FOLDERS = tuple(str(Path(__file__).parents[3] / name) for name in ("sim", "agents", "sweeps"))

shared: Any = None  # in a forked process, the memory that its supervisor sees too
output = -1  # the descriptor of a file that the supervisor sees too
scratch = Path()  # a folder that it may make, which is removed when it ends


class Failure(NamedTuple):
    reason: str  # for people
    kind: str = ""  # an exception's type and the line that raised it; empty if it may come of what ran before


class _CompileFlag(event.Listener):  # type: ignore[misc]
    """Lets the supervisor stop an agent's clock. Numba's lock is taken again within itself."""

    _depth = 0

    def on_start(self, _: Any) -> None:
        self._depth, shared[COMPILING] = self._depth + 1, 1

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        shared[COMPILING] = int(self._depth > 0)


def serve(socket_descriptor: int, memory_descriptor: int, output_descriptor: int) -> None:
    """Fork a process for each request. The command's arguments name the variables that are fixed."""
    global shared, output
    shared, output = mmap.mmap(memory_descriptor, SHARED_BYTES), output_descriptor
    fixed = {name: os.environ[name] for name in sys.argv[1:]}
    del sys.argv[1:]
    cache_only_our_kernels()
    import_module(".referee", __package__)
    with compile_lock():
        match_seeds(0, range(0))  # the first kernel of a process takes a while to load
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that ended keepers need no reaping
    requests, connection = socket.socket(fileno=os.dup(socket_descriptor)), Connection(socket_descriptor)
    with suppress(EOFError, ConnectionError):
        while True:
            games, *surroundings = connection.recv()
            for game in games:
                import_module(game)
            descriptors = socket.recv_fds(requests, 1, 2)[1]
            if not os.fork():
                try:
                    requests.close()
                    connection.close()
                    _keep(descriptors[0], Connection(descriptors[1]), (fixed, *surroundings))
                finally:
                    os._exit(0)
            for descriptor in descriptors:
                os.close(descriptor)


def _keep(socket_descriptor: int, lifeline: Connection, surroundings: tuple[Any, ...]) -> None:
    """Fork the process that runs the tasks, and clear up after it."""
    global scratch
    scratch = cache_root() / "scratch" / uuid.uuid4().hex
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    adopt_orphans()
    if not (pid := os.fork()):
        lifeline.close()
        _take_on(*surroundings)
        _run_tasks(socket_descriptor)
    else:
        os.close(socket_descriptor)
        status = outlast(pid, lifeline)
        shutil.rmtree(scratch, ignore_errors=True)
        lifeline.send(status)


def _take_on(fixed: dict[str, str], folder: str, path: list[str], variables: dict[str, str]) -> None:
    """Be as a process that the supervisor had started just now."""
    os.setsid()
    os.chdir(folder)
    sys.path[:] = [*filter(None, fixed.get("PYTHONPATH", "").split(os.pathsep)), *path]
    sys.path_importer_cache.clear()
    os.environ.clear()
    os.environ.update(variables | fixed)
    # What a file draws when it is imported must be the same in every process.
    random.seed(0)
    np.random.seed(0)


def _run_tasks(socket_descriptor: int) -> None:
    os.set_inheritable(socket_descriptor, False)
    event.register("numba:compiler_lock", _CompileFlag())
    connection, pid = Connection(socket_descriptor), os.getpid()
    while True:
        try:
            answer = connection.recv()()
        except BaseException as error:
            answer = describe_failure(error)
        if os.getpid() != pid:  # users' code has forked
            return
        connection.send_bytes(pickle.dumps(answer))


def describe_failure(error: BaseException) -> Failure:
    """Without Tiltyard's frames and the cache's path, so that it reads the same on every machine."""
    frames = traceback.extract_tb(error.__traceback__)
    report = traceback.TracebackException.from_exception(error, lookup_lines=False)
    report.stack[:] = [frame for frame in frames if not frame.filename.startswith((*_OUR_FOLDERS, "<frozen"))]
    if frames[-1].filename.startswith(_OUR_FOLDERS[:2]) and isinstance(error, IndexError):
        report.stack.append(frames[-1])  # a helper of the game, such as `attack`, was given a wrong number
    printable = fit_to_show("".join(report.format()))
    may_be_leak = isinstance(error, OSError | MemoryError | RuntimeError)
    return Failure(printable, "" if may_be_leak else f"{type(error)} {frames[-1].filename} {frames[-1].lineno}")


def fit_to_show(text: str) -> str:
    """What users' code has written, without passwords, local paths and control characters, and of a sensible length."""
    if len(text := without_password(text.strip())) > _LONGEST_REASON:
        text = f"{text[: _LONGEST_REASON // 2]} … {text[-_LONGEST_REASON // 2 :]}"
    text = without_local_paths(text.replace("\r\n", "\n").expandtabs())
    return "".join(letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in text)


def without_local_paths(text: str) -> str:
    text = re.sub(rf"""(?<![^\s"'])[^\s"']*/{PINNED_FOLDER.pattern}""", "", text.replace(str(cache_root()), ""))
    for folder in _OUR_FOLDERS:
        text = text.replace(folder, Path(folder).name)
    return text
