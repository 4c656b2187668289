"""Users' agents play in a process of their own, which this one watches: a hung kernel ignores signals.

An agent that raises forfeits the match. One that stalls or ends the process plays the match again alone, in a new
process, and forfeits only if it does so twice.
"""

import mmap
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..agents.agent import Player
from ..agents.own.loading import users_traceback
from ..cluster import ClusterError
from ..sim.match import FORFEIT, MATCH, NOBODY, RESULT, SIDE, Film
from .credentials import without_password
from .tabletop import Matchup

STRIKES = 3
UNPLAYED = f"Not played: it had hung or ended its process in {STRIKES} matches."

_MOST_MATCHES = 2**16
_SHARED = np.dtype([("watch", "i8", 3), ("results", RESULT, _MOST_MATCHES)], align=True)
_POLL_SECONDS = 0.05
_MOST_OTHER_FAULTS = 3
# The shell kills the child's process group when its input closes, as it does however this process ends.
_TETHER = ["sh", "-c", 'exec 3<&0; (read _ <&3; kill -9 0) & exec "$@" </dev/null 3<&-', "sh"]


class IncidentError(Exception):
    def __init__(self, reason: str, match: int, side: int, fatal: bool) -> None:
        super().__init__(reason)
        self.reason, self.match, self.side, self.fatal = reason, match, side, fatal


class _Child:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with tempfile.TemporaryFile() as file, theirs:
            file.truncate(_SHARED.itemsize)
            self.shared = _mapped(file.fileno())
            descriptors = (theirs.fileno(), file.fileno())
            start = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import serve; serve{descriptors}"
            # What an agent prints goes to standard error, since standard output may be JSON.
            self._process = subprocess.Popen(
                [*_TETHER, sys.executable, "-uPc", start],
                env={"OMP_NUM_THREADS": "1", **os.environ},  # as on a Ray worker: more threads may round otherwise
                stdin=subprocess.PIPE,
                stdout=2,
                pass_fds=descriptors,
                start_new_session=True,
            )
        self._connection = Connection(ours.detach())

    def call(self, task: Callable[[Any], Any], players: tuple[Player, Player], timeout: float) -> Any:
        watch = self.shared["watch"]
        watch[:] = (0, NOBODY, 0)
        try:
            self._connection.send(task)
            seen, since = watch.tolist(), time.monotonic()
            while not self._connection.poll(_POLL_SECONDS):
                if self._process.poll() is not None:
                    raise EOFError
                if watch.tolist() != seen or seen[SIDE] == NOBODY or players[seen[SIDE]].built_in:
                    seen, since = watch.tolist(), time.monotonic()
                elif time.monotonic() - since > timeout:
                    self._end()
                    reason = f"It took over {timeout:g} s for one decision."
                    raise IncidentError(reason, seen[MATCH], seen[SIDE], fatal=True)
            value, failure = self._connection.recv()
        except (EOFError, ConnectionError):
            reason = f"It ended its process, with status {self._end()}."
            raise IncidentError(reason, int(watch[MATCH]), int(watch[SIDE]), fatal=True) from None
        except KeyboardInterrupt:
            self._end()
            raise
        if failure:
            raise IncidentError(failure, int(watch[MATCH]), int(watch[SIDE]), fatal=False)
        return value

    def _end(self) -> int:
        _child.cache_clear()
        self._process.communicate()
        self._connection.close()
        return self._process.returncode


@cache
def _child() -> _Child:
    return _Child()


def _mapped(descriptor: int) -> Any:
    return np.frombuffer(mmap.mmap(descriptor, _SHARED.itemsize), _SHARED)[0]


def serve(socket_descriptor: int, file_descriptor: int) -> None:
    """The child's main loop."""
    connection, shared = Connection(socket_descriptor), _mapped(file_descriptor)
    while True:
        try:
            connection.send((connection.recv()(shared), None))
        except BaseException as error:
            with suppress(OSError):
                connection.send((None, without_password(users_traceback(error))))
                continue
            return


def _play(matchup: Matchup, seeds: NDArray[np.int64], shared: Any) -> None:
    matchup.play(seeds, shared["results"][: len(seeds)], shared["watch"])


def _record(matchup: Matchup, seed: int, shared: Any) -> Film:
    return matchup.record(seed, shared["watch"])


def _illegal_order(matchup: Matchup, seed: int, side: int, shared: Any) -> str:
    return matchup.illegal_order(seed, side, shared["watch"])


@dataclass
class Referee:
    timeout: float  # seconds for one decision
    strikes: Counter[str] = field(default_factory=Counter)  # forfeits by hanging or dying, for each player as written

    def play(self, matchup: Matchup, seeds: NDArray[np.int64]) -> tuple[NDArray[np.void], dict[int, str]]:
        """The results, and by their index the reasons for forfeits other than illegal orders."""
        if matchup.built_in:
            return matchup.play(seeds), {}
        results, reasons = np.zeros(len(seeds), RESULT), {}
        done, other_faults, suspect = 0, 0, NOBODY
        if not len(seeds):
            _child().call(partial(_play, matchup, seeds), matchup.players, self.timeout)

        def forfeit(side: int, reason: str) -> None:
            results[done], reasons[done] = (side, 0, 0, FORFEIT), reason

        while done < len(seeds):
            if out := [side for side in range(2) if self.strikes[str(matchup.players[side])] >= STRIKES]:
                forfeit(out[0], UNPLAYED)
                done += 1
                continue
            child, chunk = _child(), seeds[done : done + (_MOST_MATCHES if suspect == NOBODY else 1)]
            try:
                child.call(partial(_play, matchup, chunk), matchup.players, self.timeout)
                played, incident = len(chunk), None
            except IncidentError as error:
                played, incident = error.match, error
            results[done : done + played] = child.shared["results"][:played]
            done += played
            if incident is None:
                suspect = NOBODY
            elif incident.side == NOBODY or matchup.players[incident.side].built_in:
                if (other_faults := other_faults + 1) == _MOST_OTHER_FAULTS:
                    raise ClusterError(f"the process that plays users' agents keeps failing. {incident.reason}")
            elif incident.fatal and suspect != incident.side:
                suspect = incident.side
            else:
                self.strikes[str(matchup.players[incident.side])] += incident.fatal
                forfeit(incident.side, incident.reason)
                done, suspect = done + 1, NOBODY
        return results, reasons

    def record(self, matchup: Matchup, seed: int) -> Film:
        """Raises IncidentError if an agent fails."""
        if matchup.built_in:
            return matchup.record(seed)
        film: Film = _child().call(partial(_record, matchup, seed), matchup.players, self.timeout)
        return film

    def illegal_order(self, matchup: Matchup, seed: int, side: int) -> str:
        """Play a forfeited match again to say which order it was. Empty if it now goes otherwise."""
        with suppress(IncidentError):
            return str(_child().call(partial(_illegal_order, matchup, seed, side), matchup.players, self.timeout))
        return ""
