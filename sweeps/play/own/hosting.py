"""Where a match with users' agents or rules is played, so that neither agent can change the other's process.

With at most one such agent, or two compiled ones, the whole match runs in one process. Otherwise the match loop runs
here, and asks each agent's process for each decision.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from ....agents.agent import GAMES, load_game
from ....agents.own.binding import PythonCall, bind_python
from ....sim.errors import AgentError
from ....sim.kernel import Record
from ....sim.match import BoundAgent, MatchRunner, Rules, agent_signature, compile_agent, compile_loop, result_type
from ..fixture import Matchup
from ..runners import bind_both, bound_agent, runner_of
from . import child
from .agent import OwnAgent, OwnPlayer, process_of
from .process import Context, Process, supervisor

MOST_MATCHES = 2**16  # in one call

# work(runner, first, second, results) plays something. It must be picklable.
type Work = Callable[[MatchRunner, BoundAgent, BoundAgent, Record], Any]

_cannot_share: set[frozenset[OwnAgent]] = set()


class SharedMatch(NamedTuple):
    """What is left for the supervisor to read when a process hangs or dies."""

    watch: Record
    results: Record
    state: Record
    orders: Record


@lru_cache(maxsize=8)
def _shared_match(memory: Any, rules: Rules) -> SharedMatch:
    fields: list[Any] = [
        ("watch", "i8", 3),
        ("results", result_type(rules), MOST_MATCHES),
        ("state", rules.STATE, (1,)),
        ("orders", rules.ORDERS, 2),
    ]
    record = np.frombuffer(memory, np.dtype(fields, align=True), 1)[0]
    return SharedMatch(record["watch"], record["results"], record["state"].view(np.recarray)[0], record["orders"])


class Host:
    """The processes of one matchup. Making it starts those that are not running."""

    def __init__(self, matchup: Matchup, context: Context) -> None:
        self._matchup, self._rules = matchup, load_game(matchup.scenario.game).rules
        self.own = {side: player for side, player in enumerate(matchup.players) if isinstance(player, OwnPlayer)}
        agents = [player.own for player in self.own.values()]
        self.has_own_rules = matchup.scenario.game not in GAMES
        self.suspects = {0, 1} if self.has_own_rules else set(self.own)  # the sides that users' code plays
        keeper = supervisor(agents[0].context if agents else context)
        self._memory = keeper.shared
        self.shared = _shared_match(self._memory, self._rules)
        if not self.has_own_rules:
            self._compile_built_in_parts()
        if len(agents) == 2:
            self._whole = _process_of_both(agents)
        else:
            self._whole = process_of(agents) if agents else keeper.process(matchup.scenario.game)
        if self._whole:
            if self.has_own_rules:  # now, since compiling must not count as a slow decision
                self._whole.call(partial(_work_in_child, matchup, partial(play_seeds, np.zeros(0, np.int64))))
            self.processes = [self._whole]
        else:
            self.processes = [process_of(agents[:1]), process_of(agents[1:], instance=int(agents[0] == agents[1]))]

    def run(self, work: Work, while_waiting: Callable[[], None]) -> Any:
        """Raises ProcessError if an agent fails."""
        self._memory[child.COMPILING] = 0  # a process may have been ended while it compiled
        if self._whole:
            return self._whole.call(partial(_work_in_child, self._matchup, work), while_waiting)
        first, second = (_forwarder(self._rules, side) for side in range(2))
        for forwarder, player, process in zip((first, second), self._matchup.players, self.processes, strict=True):
            forwarder.connect(player, process, while_waiting)  # type: ignore[arg-type]
        return _work(self._matchup, work, self._memory, first.bound, second.bound)

    @property
    def is_compiling(self) -> bool:
        return bool(self._memory[child.COMPILING])

    def end(self) -> None:
        for process in self.processes:
            process.end()

    def _compile_built_in_parts(self) -> None:
        """An agent's process checks bounds, and loads the loop and the opponent unchecked from this one's cache."""
        for player in self._matchup.players:
            if player.built_in:
                compile_agent(self._rules, bound_agent(player).decide)
        compile_loop(self._rules)


def play_seeds(seeds: Record, runner: MatchRunner, first: BoundAgent, second: BoundAgent, into: Record) -> None:
    runner.play(first, second, seeds, into[: len(seeds)])


def _process_of_both(agents: list[OwnAgent]) -> Process | None:
    are_compiled = [own.can_share_process for own in agents]
    have_one_file = len({own.name.rpartition(":")[0] or own.name for own in agents}) == 1  # so either imports both
    if (all(are_compiled) or (any(are_compiled) and have_one_file)) and frozenset(agents) not in _cannot_share:
        try:
            return process_of([*dict.fromkeys(agents)])
        except AgentError:  # importing one changes what the other reads
            _cannot_share.add(frozenset(agents))
    return None


def _work(matchup: Matchup, work: Work, memory: Any, first: BoundAgent, second: BoundAgent) -> Any:
    runner = runner_of(matchup.scenario)
    shared = _shared_match(memory, runner.rules)
    runner.watch, runner.state, runner.orders = shared.watch, shared.state, shared.orders
    return work(runner, first, second, shared.results)


def _work_in_child(matchup: Matchup, work: Work) -> Any:
    return _work(matchup, work, child.shared, *bind_both(matchup))


class _Forwarder:
    """An agent for the loop in this process, which passes each decision on to a user's agent in another."""

    def __init__(self, rules: Rules) -> None:
        self._deciding = bind_python(rules, self._make_call)

    def connect(self, player: OwnPlayer, process: Process, while_waiting: Callable[[], None]) -> None:
        self._player, self._process, self._while_waiting = player, process, while_waiting
        self.bound = replace(self._deciding, finish=self._finish if player.own.wants_results else None)

    def _finish(self, state: Record, world: Record, side: int, key: int, result: Record) -> None:
        start = None if self._private["calls"] else (self._player, world.tobytes())
        task = partial(_finish_in_child, start, state.tobytes(), side, key, np.array(result))
        self._process.call(task, self._while_waiting)

    def _make_call(self, private: Record) -> PythonCall:
        self._private = private
        state, world, orders = (private[part].view(np.uint8).data for part in ("state", "world", "orders"))

        def call(side: int, key: int, is_first: bool) -> None:
            start = (self._player, bytes(world)) if is_first else None
            task = partial(_decide_in_child, start, bytes(state), bytes(orders), side, key)
            orders[:] = self._process.call(task, self._while_waiting)

        return call


@cache
def _forwarder(rules: Rules, side: int) -> _Forwarder:
    return _Forwarder(rules)


class _Guest:
    """An agent within its own process, in a match that runs in another."""

    current: _Guest

    def __init__(self, player: OwnPlayer, world: bytes) -> None:
        rules, self._bound = load_game(player.game).rules, bound_agent(player)
        self._decide = compile_agent(rules, self._bound.decide).compile(agent_signature(rules))
        arrays = [np.zeros(1, dtype) for dtype in (rules.STATE, rules.WORLD, rules.ORDERS)]
        self._records = [array[0] for array in arrays]
        self._state, world_bytes, self._orders = (array.view(np.uint8).data for array in arrays)
        world_bytes[:] = world
        self._bound.memory.fill(0)

    def decide(self, state: bytes, orders: bytes, side: int, key: int) -> bytes:
        self._state[:], self._orders[:] = state, orders
        self._decide(*self._records, side, key, self._bound.params, self._bound.data, self._bound.memory)
        return bytes(self._orders)

    def finish(self, state: bytes, side: int, key: int, result: Record) -> None:
        self._state[:] = state
        assert self._bound.finish
        self._bound.finish(self._records[0], self._records[1], side, key, result)


def _decide_in_child(start: tuple[OwnPlayer, bytes] | None, state: bytes, orders: bytes, side: int, key: int) -> bytes:
    if start:
        _Guest.current = _Guest(*start)
    return _Guest.current.decide(state, orders, side, key)


def _finish_in_child(start: tuple[OwnPlayer, bytes] | None, state: bytes, side: int, key: int, result: Record) -> None:
    if start:
        _Guest.current = _Guest(*start)
    _Guest.current.finish(state, side, key, result)
