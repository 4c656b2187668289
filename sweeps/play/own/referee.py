"""What becomes of a match in which a user's agent fails. Every forfeit is judged here.

A forfeit must depend on the match alone, and not on what the agent's process has played before. So a failure counts
only if it happens again in a new process, and a slow decision only if it is slow again once the agent is warm.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....agents.agent import Player, load_game, player
from ....cluster import ClusterError
from ....sim.dice import match_seeds, seed_stream
from ....sim.kernel import Record
from ....sim.match import DECISIONS, FORFEIT, MATCH, NOBODY, SIDE, BoundAgent, MatchRunner, Recording, result_type
from ..engine import EngineError, ForfeitError, Outcome, WithdrawnError
from ..fixture import Matchup, NamedScenario
from ..runners import overlay_bytes, runner_of
from .hosting import MOST_MATCHES, Host, Work, play_seeds
from .process import Context, ProcessError, Stopwatch

ILLEGAL = "It gave an illegal order."
SCREENING_MATCHES = 4
_MOST_COMPILE_SECONDS = 600
_MOST_DECISIONS = 10_000_000
_ENDLESS = f"The match is not over after {_MOST_DECISIONS:,} decisions."


@dataclass(frozen=True)
class _Incident:
    match: int  # its index among those of the call
    side: int  # NOBODY if it is not a user's agent's fault
    ticks: int
    error: ProcessError


@dataclass(frozen=True)
class _Attempt:
    host: Host
    value: Any
    slow_matches: list[int]  # those with a decision that took longer than the timeout
    incident: _Incident | None


class _DecisionClock:
    """Times the decision that a runner is waiting for. In each match, agents may overrun by `allowance` in all."""

    def __init__(self, host: Host, timeout: float, allowance: float) -> None:
        self._host, self._timeout, self._allowance = host, timeout, allowance
        self._stopwatch, self._seen, self._seconds = Stopwatch(), [0, NOBODY, 0], 0.0
        self.overruns: defaultdict[int, float] = defaultdict(float)  # by match
        self._first_decision = 0  # the count when the present match was first seen
        self._compile_seconds = 0.0

    def check(self) -> None:
        lap, watch = self._stopwatch.lap(), self._host.shared.watch.tolist()
        if watch[MATCH] != self._seen[MATCH]:
            self._first_decision = watch[DECISIONS]
        if watch[DECISIONS] - self._first_decision > _MOST_DECISIONS:
            raise TimeoutError(_ENDLESS)
        if watch != self._seen or not (self._host.has_own_rules or watch[SIDE] in self._host.own):
            self._seen, self._seconds = watch, 0.0
            return
        if self._host.is_compiling and self._compile_seconds < _MOST_COMPILE_SECONDS:
            self._compile_seconds += lap
            return
        self._seconds += lap
        if self._seconds > self._timeout:
            if watch[SIDE] == NOBODY:
                raise TimeoutError(f"Its rules took over {self._timeout:g} s for one step.")
            self.overruns[watch[MATCH]] += lap
            if self.overruns[watch[MATCH]] > self._allowance:
                raise TimeoutError(f"It took over {self._timeout:g} s for one decision.")


class Referee:
    """Plays the matches of compiled games in which users' code has a part, and decides whose fault a failure is."""

    def __init__(self, timeout: float, loading_seconds: float, context: Context) -> None:
        self._context = context
        self._timeout, self._loading_seconds = timeout, loading_seconds
        self._confirmed: set[tuple[Player, str]] = set()  # kinds of exception that have arisen in a new process
        self._screened: dict[tuple[Player, NamedScenario, int], str | None] = {}  # with the reason to withdraw it

    def play(self, matchup: Matchup, seeds: NDArray[np.int64]) -> Outcome:
        outcome, done = Outcome(np.zeros(len(seeds), _result_type(matchup)), {}), 0
        for side, one in enumerate(matchup.players):
            if reason := self._screened.get((one, matchup.scenario, side)):
                raise WithdrawnError(one, reason)
        while True:
            chunk = seeds[done : done + MOST_MATCHES]
            attempt = self._attempt(matchup, partial(play_seeds, chunk), self._loading_seconds)
            incident = attempt.incident
            played = incident.match if incident else len(chunk)
            outcome.results[done : done + played] = attempt.host.shared.results[:played]
            if incident and len(seeds):
                if not self._is_confirmed(matchup, incident):
                    attempt.host.end()
                    incident = self._play_alone(matchup, seeds, done + played, outcome)
                if incident:
                    self._forfeit(matchup, incident, done + played, outcome)
            for index in (done + match for match in attempt.slow_matches if match < played):
                if again := self._play_alone(matchup, seeds, index, outcome):
                    self._forfeit(matchup, again, index, outcome)
            done += played + bool(attempt.incident)
            if done >= len(seeds):
                return _with_forfeits_judged(matchup, outcome)

    def run(self, matchup: Matchup, work: Work, seed: int) -> _Attempt:
        """An attempt that has succeeded. Raises ForfeitError if an agent fails in a new process too."""
        attempt = self._attempt_warm(matchup, work, seed)
        if attempt.incident:
            attempt.host.end()
            attempt = self._attempt_warm(matchup, work, seed)
        if attempt.incident:
            raise ForfeitError(attempt.incident.side, _reason(attempt.incident))
        return attempt

    def record(self, matchup: Matchup, seed: int) -> Recording:
        attempt = self.run(matchup, partial(_record, seed, overlay_bytes(matchup)), seed)
        recording: Recording = attempt.value
        if recording.final["ended"] == FORFEIT:
            side, game, shared = int(recording.final["score"]), load_game(matchup.scenario.game), attempt.host.shared
            explain = game.describe_illegal
            order = explain and explain(game.rules, shared.state, recording.world, shared.orders[side], side)
            raise ForfeitError(side, f"{ILLEGAL} At tick {recording.final['ticks']}, {order}." if order else ILLEGAL)
        return recording

    def _attempt(self, matchup: Matchup, work: Work, allowance: float) -> _Attempt:
        host = Host(matchup, self._context)
        clock, watch = _DecisionClock(host, self._timeout, allowance), host.shared.watch
        watch[:] = 0, NOBODY, 0
        try:
            return _Attempt(host, host.run(work, clock.check), [*clock.overruns], None)
        except ProcessError as error:
            side, result = int(watch[SIDE]), np.zeros(1, _result_type(matchup))[0]
            if side not in host.suspects or str(error) == _ENDLESS:
                # A thread or an alarm of the agent's can end its process at any time.
                side = min(host.suspects) if error.has_ended and len(host.suspects) == 1 else NOBODY
            if watch[DECISIONS] and side != NOBODY:
                runner = runner_of(matchup.scenario)
                runner.rules.judge(host.shared.state, runner.world, result)
            incident = _Incident(int(watch[MATCH]), side, int(result["ticks"]), error)
            return _Attempt(host, None, [*clock.overruns], incident)

    def _attempt_warm(self, matchup: Matchup, work: Work, seed: int) -> _Attempt:
        """For one match. If it is slow, that may have been the agent loading something, so it gets one more try."""
        attempt = self._attempt(matchup, work, self._loading_seconds)
        if attempt.slow_matches and not attempt.incident:
            attempt = self._attempt(matchup, work, 0)
        if attempt.incident and attempt.incident.side == NOBODY:
            if attempt.host.has_own_rules:
                raise EngineError.of(matchup, seed, self._timeout, str(attempt.incident.error))
            raise ClusterError(f"the process that plays users' agents keeps failing. {attempt.incident.error}")
        return attempt

    def _play_alone(self, matchup: Matchup, seeds: NDArray[np.int64], index: int, outcome: Outcome) -> _Incident | None:
        attempt = self._attempt_warm(matchup, partial(play_seeds, seeds[index : index + 1]), int(seeds[index]))
        if incident := attempt.incident:
            if incident.error.failure.kind:
                self._confirmed.add((matchup.players[incident.side], incident.error.failure.kind))
            elif not incident.error.has_ended:
                attempt.host.end()
        else:
            outcome.results[index] = attempt.host.shared.results[0]
        return incident

    def _is_confirmed(self, matchup: Matchup, incident: _Incident) -> bool:
        kind = incident.error.failure.kind
        return incident.side != NOBODY and (matchup.players[incident.side], kind) in self._confirmed

    def _forfeit(self, matchup: Matchup, incident: _Incident, index: int, outcome: Outcome) -> None:
        if incident.error.has_ended:
            self._screen(matchup.players[incident.side], matchup.scenario, incident.side)
        result = outcome.results[index]
        result["score"], result["ticks"], result["ended"] = (
            incident.side,
            incident.ticks,
            FORFEIT,
        )  # side 0 scores 1 when side 1 forfeits
        outcome.reasons[index] = _reason(incident)

    def _screen(self, suspect: Player, scenario: NamedScenario, side: int) -> None:
        """Withdraw an agent that hangs or dies in all of a few fixed matches, which are the same on every worker."""
        key = suspect, scenario, side
        if key not in self._screened:
            self._screened[key] = self._reason_to_withdraw(*key)
        if reason := self._screened[key]:
            raise WithdrawnError(suspect, reason)

    def _reason_to_withdraw(self, suspect: Player, scenario: NamedScenario, side: int) -> str | None:
        game = load_game(scenario.game)
        opponent = player(game.name, game.default_agents[0])
        matchup = Matchup(scenario, (opponent, suspect) if side else (suspect, opponent))
        for seeds in match_seeds(seed_stream(0, "screening", ""), range(SCREENING_MATCHES)).reshape(-1, 1):
            incident = self._attempt_warm(matchup, partial(play_seeds, seeds), int(seeds[0])).incident
            if not (incident and incident.error.has_ended):
                return None
        return f"It hung or ended its process in all {SCREENING_MATCHES} screening matches. Try `tiltyard check`."


def _result_type(matchup: Matchup) -> np.dtype[np.void]:
    return result_type(load_game(matchup.scenario.game).rules)


def _reason(incident: _Incident) -> str:
    return f"At tick {incident.ticks}:\n{incident.error}"


def _with_forfeits_judged(matchup: Matchup, outcome: Outcome) -> Outcome:
    """A forfeit counts as the heaviest loss that the scenario allows, so that no statistic can favour it."""
    results, game = outcome.results, load_game(matchup.scenario.game)
    for index in np.flatnonzero(results["ended"] == FORFEIT).tolist():
        side = int(results["score"][index])
        worst = game.worst_margin(runner_of(matchup.scenario).world, side)
        results["margin"][index] = -worst if side else worst
        outcome.reasons.setdefault(index, ILLEGAL)
    return outcome


def _record(seed: int, memory: int, runner: MatchRunner, first: BoundAgent, second: BoundAgent, _: Record) -> Recording:
    return runner.record(first, second, seed, memory)
