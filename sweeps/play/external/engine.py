"""The engine of external games. A failure of the game is nobody's loss: it is started again, and asked again."""

import os
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from ....sim.errors import ReplayError
from ...store.results import join_results
from ..engine import EngineError, ForfeitError, Outcome
from ..fixture import Matchup
from ..own import child
from ..own.agent import IMPORT_SECONDS_ON_WORKERS, loading_limit
from ..own.child import describe_failure, fit_to_show
from ..own.process import Context, Process, ProcessError, Stopwatch, supervisor
from .answers import NonsenseError, as_results, read_answer
from .drivers import FunctionDriver, Named, OutOfStepError, ProgramDriver
from .game import ExternalGame, ScenarioValues

TRIES = 3
_CALL_SECONDS = 0.1  # a process that dies loses the matches of its call
_MOST_SEEDS = 2**14  # in a call
_KEPT_OUTPUT = 4000  # bytes, from the end of a match's output
_MOST_OUTPUT = 2**24  # on disk at any time, give or take what is written between two polls


class _Played(NamedTuple):
    """The first few of a call's matches."""

    outcome: Outcome
    failure: str | None  # of the next one
    is_final: bool = False


@dataclass(frozen=True)
class ExternalEngine:
    game: ExternalGame
    timeout: float  # seconds for one match
    context: Context
    must_repeat: bool = False

    @property
    def cores(self) -> int:
        return self.game.declared.cores

    def warm_up(self, matchup: Matchup) -> None:
        with suppress(ProcessError):  # `play` tries again, and reports it
            self._process()

    def play(self, matchup: Matchup, seeds: NDArray[np.int64]) -> Outcome:
        waiting, places, outcomes, restarts = deque([np.arange(len(seeds))]), [], [], []
        failures: dict[int, int] = {}
        while waiting:
            indices = waiting.popleft()
            start, played = self._call(matchup, seeds[indices[:_MOST_SEEDS]])
            stop = start + len(played.outcome.results)
            places.append(indices[start:stop])
            outcomes.append(played.outcome)
            pieces = [indices[stop:]]
            if played.failure:
                failed = int(indices[stop])
                failures[failed] = failures.get(failed, 0) + 1
                if process := supervisor(self.context).kept(self.game.name):
                    process.end()
                if failures[failed] == TRIES or played.is_final:
                    raise EngineError.of(matchup, int(seeds[failed]), self.timeout, played.failure)
                restarts.append(f"On seed {seeds[failed]}: {played.failure}")
                # The match that failed comes first and alone, so that nothing else can be the cause.
                pieces = [indices[stop : stop + 1], indices[:start], indices[stop + 1 :]]
            waiting.extendleft(piece for piece in reversed(pieces) if len(piece))
        return _in_order(places, outcomes)._replace(restarts=tuple(restarts))

    def play_one(self, matchup: Matchup, seed: int) -> Outcome:
        outcome = self.play(matchup, np.array([seed]))
        if outcome.reasons:
            raise ForfeitError(int(outcome.results["score"][0]), outcome.reasons[0])
        return outcome

    def record(self, matchup: Matchup, seed: int) -> NoReturn:
        raise ReplayError("only a compiled game has replays. `tiltyard match` repeats a match and shows its output.")

    def _process(self) -> Process:
        keeper = supervisor(self.context)
        if process := keeper.kept(self.game.name):
            return process
        process = keeper.process(self.game.name)
        try:
            process.call(partial(_start, self.game), loading_limit(IMPORT_SECONDS_ON_WORKERS))
        except ProcessError:
            process.end()
            raise
        return process

    def _call(self, matchup: Matchup, seeds: NDArray[np.int64]) -> tuple[int, _Played]:
        """Also returns how many of the first matches were lost with the process."""
        keeper, scenario = supervisor(self.context), matchup.scenario.definition
        assert isinstance(scenario, ScenarioValues)
        agents = [Named(player.agent, player.values) for player in matchup.players[: 1 if matchup.is_solo else 2]]
        watch = _Watch(keeper.shared, keeper.output.fileno(), self.timeout)
        try:
            task = partial(_play, agents, Named(scenario.name, scenario.params), seeds)
            return 0, self._process().call(task, watch.check)
        except ProcessError as error:
            return watch.match, _Played(Outcome(as_results([]), {}), _with_output(str(error), watch.last_output()))


def _in_order(places: list[NDArray[np.int64]], outcomes: list[Outcome]) -> Outcome:
    joined = join_results([outcome.results for outcome in outcomes])
    reasons, output = dict[int, str](), ""
    for own, outcome in zip(places, outcomes, strict=True):
        reasons |= {int(own[index]): reason for index, reason in outcome.reasons.items()}
        output = outcome.output if len(own) and own[0] == 0 else output
    return Outcome(joined[np.argsort(np.concatenate(places), kind="stable")], reasons, output)


class _Watch:
    """Times the match that the game's process is playing, and keeps its output from filling the disk."""

    def __init__(self, shared: object, output: int, timeout: float) -> None:
        self._progress, self._output, self._timeout = _progress(shared), output, timeout
        self._progress[0] = 0
        self._stopwatch, self._seen, self._seconds, self._cut_off = Stopwatch(), 0, 0.0, b""
        os.ftruncate(output, 0)

    @property
    def match(self) -> int:
        return int(self._progress[0])

    def check(self) -> None:
        if self.match != self._seen:
            self._seen, self._seconds, self._cut_off = self.match, 0.0, b""
        if os.fstat(self._output).st_size > _MOST_OUTPUT:
            self._cut_off = _take_output(self._output)
        self._seconds += self._stopwatch.lap()
        if self._seconds > self._timeout:
            raise TimeoutError(
                f"It took over {self._timeout:g} s for one match. If it needs that long, raise --timeout."
            )

    def last_output(self) -> bytes:
        return (self._cut_off + _take_output(self._output))[-_KEPT_OUTPUT:]


def _progress(shared: object) -> memoryview:
    return memoryview(shared)[:8].cast("q")  # type: ignore[arg-type]


def _take_output(descriptor: int) -> bytes:
    """The end of what has been printed. The file is then empty."""
    if not (size := os.lseek(descriptor, 0, os.SEEK_END)):
        return b""
    last = os.pread(descriptor, _KEPT_OUTPUT, max(size - _KEPT_OUTPUT, 0))
    os.ftruncate(descriptor, 0)
    return last


def _text(output: bytes) -> str:
    return fit_to_show(output.decode("utf-8", "replace"))


def _with_output(failure: str, output: bytes) -> str:
    return f"{failure}\nIts last output:\n{_text(output)}" if output.strip() else failure


# The rest runs in the game's process.

_driver: FunctionDriver | ProgramDriver


def _start(game: ExternalGame) -> None:
    global _driver
    for stream in (1, 2):
        os.dup2(child.output, stream)
    if game.declared.cores > 1:
        os.environ["OMP_NUM_THREADS"] = str(game.declared.cores)
    _driver = ProgramDriver(game.program) if game.program else FunctionDriver(game.name)
    if fault := game.libraries.difference():
        raise ImportError(f"The game is not as it was when the job began: {fault}")
    _take_output(child.output)


def _play(agents: list[Named], scenario: Named, seeds: NDArray[np.int64]) -> _Played:
    play, progress, is_solo = _driver.prepare(agents, scenario), _progress(child.shared), len(agents) == 1
    answers, reasons, first_output, failure, is_final = [], {}, "", None, False
    deadline = time.monotonic() + _CALL_SECONDS
    for index, seed in enumerate(seeds.tolist()):
        progress[0] = index
        try:
            answer = read_answer(play(seed), is_solo)
        except BaseException as error:
            cause = fit_to_show(str(error)) if isinstance(error, NonsenseError) else describe_failure(error).reason
            failure, is_final = _with_output(cause, _take_output(child.output)), isinstance(error, OutOfStepError)
            break
        output = _take_output(child.output)
        if answer.reason:
            reasons[index] = f"{_text(output)}\n{fit_to_show(answer.reason) or 'It forfeited.'}".lstrip()
        if index == 0:
            first_output = _text(output)
        answers.append(answer)
        if time.monotonic() > deadline:
            break
    return _Played(Outcome(as_results(answers), reasons, first_output), failure, is_final)
