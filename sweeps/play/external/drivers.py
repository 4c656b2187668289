"""Asking a function, a command or a server for one match. All this runs in the game's own process."""

import json
import os
import random
import select
import shlex
import shutil
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....agents.loading import game_object
from ....sim.errors import quoted
from ....sim.kernel import cache_root
from ...store.files import PINNED_FOLDER
from ..own import child
from .answers import LETTERS, NonsenseError
from .program import Program, command_line

_LONGEST_ANSWER = 2**20
_POLL_MILLISECONDS = 50
_SILENCE_SECONDS = 5  # after a line of a server's that is no answer


class Named(NamedTuple):
    """An agent or a scenario."""

    name: str
    params: dict[str, Any]


class Match(NamedTuple):
    """What a game's function is given."""

    agents: tuple[Named, ...]  # by side
    scenario: Named
    seed: int


class OutOfStepError(NonsenseError):
    """A server has answered twice, so an earlier answer may have been the wrong one. Trying again would hide that."""


type Play = Callable[[int], Any]  # from a seed to the game's answer


class FunctionDriver:
    def __init__(self, name: str) -> None:
        self._function = game_object(name)
        # Every process starts with the same dice. A game that ignores its seed would play the same matches in each.
        random.seed()
        np.random.seed()

    def prepare(self, agents: list[Named], scenario: Named) -> Play:
        named = [(_with_full_path(one.name), one.params, _copier(one.params)) for one in (*agents, scenario)]

        def play(seed: int) -> Any:
            # Each match gets copies, which it may change.
            *own_agents, own_scenario = [Named(name, copy(params)) for name, params, copy in named]
            return self._function(Match(tuple(own_agents), own_scenario, seed))

        return play


def _with_full_path(name: str) -> str:
    return str(_in_scratch(name)) if PINNED_FOLDER.match(name) else name


def _copier(params: dict[str, Any]) -> Callable[[Any], Any]:
    return deepcopy if any(isinstance(value, list | dict) for value in params.values()) else dict


def _in_scratch(name: str) -> Path:
    """This process's own copy of a pinned file, with those beside it."""
    if not (child.scratch / name).exists():
        _copy_runnable(cache_root() / Path(name).parent, (child.scratch / name).parent)
    return child.scratch / name


def _copy_runnable(source: Path, target: Path) -> None:
    """Pinning keeps no permissions, so any of the files may be run."""
    shutil.copytree(source, target, dirs_exist_ok=True, copy_function=lambda *two: Path(shutil.copy(*two)).chmod(0o700))


class ProgramDriver:
    """It works in a folder of its own, so that workers do not overwrite each other's files."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._server: _Running | None = None
        _copy_runnable(cache_root() / program.folder, child.scratch)
        os.chdir(child.scratch)
        os.environ |= {"PWD": str(child.scratch), "PYTHONUNBUFFERED": "1"}
        os.environ.pop("NUMBA_BOUNDSCHECK", None)

    def prepare(self, agents: list[Named], scenario: Named) -> Play:
        for one in (*agents, scenario):
            _with_full_path(one.name)
        request = {"agents": [agent._asdict() for agent in agents], "scenario": scenario._asdict()}
        start = json.dumps(request)[:-1].encode()

        def play(seed: int) -> Any:
            line = b'%s, "seed": %d}\n' % (start, seed)
            if self._program.stays_alive:
                return self._ask_server(line)
            return _run_command(command_line(self._program, request | {"seed": seed}), line)

        return play

    def _ask_server(self, line: bytes) -> Any:
        server = self._server = self._server or _Running([*self._program.words])
        while (early := server.read_line(0)) is not None:
            if _parsed(early) is not None:
                raise OutOfStepError(f"The server gave a second answer for one match: {_shown(early)}.")
            _keep(early)
        server.send(line)
        seconds, last = None, b""
        while (reply := server.read_line(seconds)) is not None:
            if (answer := _parsed(reply)) is not None:
                return answer
            _keep(reply)
            seconds, last = (_SILENCE_SECONDS, reply) if reply.strip() else (seconds, last)
        if server.has_ended:
            raise NonsenseError(f"{server.name} ended with status {server.end()}, and gave no answer.")
        raise NonsenseError(f"{server.name} printed {_shown(last)}, which is no answer. Print logs to standard error.")


def _run_command(words: list[str], line: bytes) -> Any:
    command, last = _Running(words), b""
    command.send(line, is_last=True)
    while (printed := command.read_line(None)) is not None:
        if printed.strip():
            _keep(last)
            last = printed
    status = command.end()
    if status or (answer := _parsed(last)) is None:
        _keep(last)
        fault = f"ended with status {status}" if status else f"printed {_shown(last)} last, which is no answer"
        raise NonsenseError(f"{command.name} {fault if status or last else 'printed no answer'}.")
    return answer


class _Running:
    """A program whose standard output is read by lines. Its standard error is this process's."""

    def __init__(self, words: list[str]) -> None:
        self.name, self.has_ended, self._pending = f"`{shlex.join(words)}`", False, bytearray()
        if Path(words[0]).is_file() and not shutil.which(words[0]):
            words = [f"./{words[0]}", *words[1:]]
        try:
            self._process = subprocess.Popen(
                words, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            if isinstance(error, FileNotFoundError) and Path(words[0]).is_file():
                cause = "its #! line names no program of this machine, or ends as lines do on Windows"
            raise NonsenseError(f"{self.name} cannot be started: {cause}.") from None
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._readable = select.poll()
        self._readable.register(self._output, select.POLLIN)

    def send(self, line: bytes, is_last: bool = False) -> None:
        with suppress(BrokenPipeError):  # it need not read
            self._input.write(line)
        if is_last:
            self._input.close()

    def read_line(self, seconds: float | None) -> bytes | None:
        """None if it has ended, or has been silent for that long. An overlong line comes in pieces."""
        silence = 0.0
        while (
            not (end := self._pending.find(b"\n") + 1) and not self.has_ended and len(self._pending) < _LONGEST_ANSWER
        ):
            if self._readable.poll(0 if seconds == 0 else _POLL_MILLISECONDS):
                self._pending += (chunk := self._output.read(2**16))
                self.has_ended = not chunk
            elif seconds is not None and (silence := silence + _POLL_MILLISECONDS / 1000) > seconds:
                return None
            elif self._process.poll() is not None:  # a child that it has left behind holds the pipe
                self.has_ended = not self._readable.poll(0)
        line = bytes(self._pending[: end or None])
        del self._pending[: end or None]
        return line or None

    def end(self) -> int:
        """Wait for it, and kill what it has left running. Returns its status."""
        self._input.close()
        self._output.close()
        status = self._process.wait()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        return status


def _parsed(line: bytes) -> Any:
    """None if it is neither JSON nor one of CLOP's letters."""
    text = line.decode("utf-8", "replace").strip().removeprefix("\N{BYTE ORDER MARK}")
    if text in LETTERS:
        return text
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None


def _keep(line: bytes) -> None:
    if line:
        os.write(child.output, line)


def _shown(line: bytes) -> str:
    return quoted(line.decode("utf-8", "replace").strip())
