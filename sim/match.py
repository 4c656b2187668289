"""The match loop, which every two-player game shares."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from typing import Any, Protocol, TypeAlias

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from .dice import agent_key
from .kernel import Record, compile_lock, inline, kernel, sign

ENDINGS = ("elimination", "time", "forfeit")
ELIMINATION, TIME, FORFEIT = range(3)
# Score and margin are side 0's.
RESULT = np.dtype([("score", "f8"), ("margin", "f8"), ("ticks", "i4"), ("ended", "i1")], align=True)
MATCH, SIDE, DECISIONS = range(3)  # the places in a table's watch
NOBODY = -1
_USUAL_FRAMES = 4096

Params: TypeAlias = NDArray[np.float64]
Bytes: TypeAlias = NDArray[np.uint8]
Reel: TypeAlias = tuple[Record, Record, Bytes]  # room for a film's states, orders and memories
# decide(state, world, orders, side, key, params, data, memory) writes one side's orders.
Decide: TypeAlias = Callable[[Record, Record, Record, int, int, Params, Bytes, Bytes], None]


class Rules(Hashable, Protocol):
    """What a game's rules module holds: four record types and seven kernels."""

    __name__: str
    STATE: np.dtype[np.void]  # everything that changes during a match
    WORLD: np.dtype[np.void]  # the scenario; only `begin` may write to it
    ORDERS: np.dtype[np.void]  # one side's orders
    SCRATCH: np.dtype[np.void]  # working space, zeroed once for a scenario

    def begin(self, state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
        """Set up the match that `seed` stands for, and clear both sides' orders."""

    def to_move(self, state: Record, side: int) -> bool:
        """Whether the side has anything to order now."""

    def shown(self, state: Record, world: Record, scratch: Record, side: int) -> Record:
        """The STATE that the side's agent gets: a masked one in the scratch, or with `in_full` the state itself."""

    def legal(self, state: Record, world: Record, orders: Record, side: int) -> bool:
        """Whether one side's orders are safe to carry out. It forfeits if they are not."""

    def advance(self, state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
        """Carry out both sides' orders, clear them, and go on to the next decision."""

    def over(self, state: Record, world: Record) -> bool:
        """Whether the match has ended."""

    def judge(self, state: Record, world: Record, result: Record) -> None:
        """Fill in a RESULT as if the match ended here."""


@dataclass(frozen=True)
class Seat:
    """An agent as the loop sees it. `memory` is zeroed before each match; two sides must not share it."""

    decide: Decide
    params: Params
    data: Bytes
    memory: Bytes


@dataclass(frozen=True)
class Film:
    """One match, with a frame for each decision and one for the end."""

    world: Record
    states: Record
    orders: Record  # [frame, side]; none in the last frame
    memories: Bytes  # [frame, side, byte]: as much of each agent's memory as was asked for, once it had decided
    final: Record
    rules: str  # the module's name, as a film is sent between processes

    @cached_property
    def results(self) -> Record:
        """As if the match had ended at each frame."""
        results = np.zeros(len(self.states), RESULT)
        for state, result in zip(self.states, results, strict=True):
            import_module(self.rules).judge(state, self.world, result)
        results[-1] = self.final
        return results


class Table:
    """A scenario laid out and ready for any number of matches.

    `watch` tells another process who is to blame when a call hangs or dies: it holds the number of the match, the side
    that is deciding or NOBODY, and a count of decisions.
    """

    def __init__(self, rules: Rules, world: Record) -> None:
        self.rules, self.world = rules, world
        self.state = new_record(rules.STATE)
        self.watch = np.zeros(3, np.int64)
        self._orders = np.zeros(2, rules.ORDERS)
        self._scratch = new_record(rules.SCRATCH)
        self._no_reel = self._reel(0, 0)

    def play(self, first: Seat, second: Seat, seeds: NDArray[np.int64], into: Record = None) -> NDArray[np.void]:
        """One match for each seed, with `first` on side 0. `state` is left as the last one ended."""
        results = np.zeros(len(seeds), RESULT) if into is None else into
        self._run(first, second, seeds, results, self._no_reel)
        return results

    def film(self, first: Seat, second: Seat, seed: int) -> Record:
        """The states of one match: at each decision, and at the end."""
        return self.record(first, second, seed).states

    def record(self, first: Seat, second: Seat, seed: int, memory_bytes: int = 0) -> Film:
        seeds, final, room = np.array([seed], np.int64), np.zeros(1, RESULT), _USUAL_FRAMES
        while (frames := self._run(first, second, seeds, final, reel := self._reel(room, memory_bytes))) > room:
            room = frames
        states, orders, memories = (part[:frames] for part in reel)
        records = states.view(np.recarray), orders.view(np.recarray)
        return Film(self.world.copy(), *records, memories, final[0], self.rules.__name__)

    def _reel(self, frames: int, memory_bytes: int) -> Reel:
        states, orders = np.zeros(frames, self.rules.STATE), np.zeros((frames, 2), self.rules.ORDERS)
        return states, orders, np.zeros((frames, 2, memory_bytes), np.uint8)

    def _run(self, first: Seat, second: Seat, seeds: NDArray[np.int64], results: Record, reel: Reel) -> int:
        records = (self.state, self.world, self._orders, self._scratch)
        agents = (compiled_agent(self.rules, first.decide), compiled_agent(self.rules, second.decide))
        belongings = (first.params, first.data, first.memory, second.params, second.data, second.memory)
        return int(_compiled_loop(self.rules)(*records, *agents, belongings, seeds, results, reel, self.watch))


def new_record(dtype: np.dtype[np.void]) -> Record:
    return np.zeros(1, dtype).view(np.recarray)[0]


@inline
def in_full(state: Record, world: Record, scratch: Record, side: int) -> Record:
    """The rule `shown` of a game that hides nothing."""
    return state


@inline
def judge_by_margin(state: Record, margin: int, ticks: int, result: Record) -> None:
    """The rule `judge` of a game that is won by whoever leads, and ends early once a side has nobody `alive`."""
    result.score = 0.5 + 0.5 * sign(margin)
    result.margin, result.ticks = margin, ticks
    result.ended = TIME if state.alive[0] and state.alive[1] else ELIMINATION


@inline
def _film_state(reel: Reel, frame: int, state: Record) -> None:
    states, _, _ = reel
    if frame < len(states):
        states[frame] = state


@inline
def _film_decisions(reel: Reel, frame: int, orders: Record, memory0: Bytes, memory1: Bytes) -> None:
    _, filmed_orders, memories = reel
    if frame < len(filmed_orders):
        filmed_orders[frame, 0], filmed_orders[frame, 1] = orders[0], orders[1]
        _keep(memory0, memories[frame, 0])
        _keep(memory1, memories[frame, 1])


@kernel
def _keep(memory: Bytes, kept: Bytes) -> None:
    for index in range(min(len(memory), len(kept))):
        kept[index] = memory[index]


def match_loop(rules: Rules) -> Any:
    """The loop for one game, not yet compiled. Without a reel it films nothing."""

    # Numba keys its cache by the closure's pickle, which for a module is just the name.
    def play(
        state: Record,
        world: Record,
        orders: Record,
        scratch: Record,
        decide0: Decide,
        decide1: Decide,
        belongings: tuple[Params, Bytes, Bytes, Params, Bytes, Bytes],
        seeds: NDArray[np.int64],
        results: Record,
        reel: Reel | None,
        watch: NDArray[np.int64],
    ) -> int:
        params0, data0, memory0, params1, data1, memory1 = belongings
        frame = 0
        for match in range(len(seeds)):
            seed, result = seeds[match], results[match]
            key0, key1 = agent_key(seed, 0), agent_key(seed, 1)
            memory0.fill(0)
            memory1.fill(0)
            rules.begin(state, world, orders, scratch, seed)
            watch[MATCH], frame, offender = match, 0, NOBODY
            while True:
                if reel is not None:
                    _film_state(reel, frame, state)
                if rules.over(state, world):
                    break
                watch[DECISIONS] += 1
                if rules.to_move(state, 0):
                    watch[SIDE] = 0
                    decide0(rules.shown(state, world, scratch, 0), world, orders[0], 0, key0, params0, data0, memory0)
                    if not rules.legal(state, world, orders[0], 0):
                        offender = 0
                        break
                if rules.to_move(state, 1):
                    watch[SIDE] = 1
                    decide1(rules.shown(state, world, scratch, 1), world, orders[1], 1, key1, params1, data1, memory1)
                    if not rules.legal(state, world, orders[1], 1):
                        offender = 1
                        break
                watch[SIDE] = NOBODY
                if reel is not None:
                    _film_decisions(reel, frame, orders, memory0, memory1)
                rules.advance(state, world, orders, scratch, seed)
                frame += 1
            watch[SIDE] = NOBODY
            rules.judge(state, world, result)
            if offender != NOBODY:
                result.score, result.ended = offender, FORFEIT
        return frame + 1

    # Machine code is looked up by name, so each game's loop needs its own.
    play.__qualname__ = "play_" + rules.__name__.replace(".", "_")
    return play


_PARAMS, _MEMORY = types.float64[::1], types.uint8[::1]
_DATA = _MEMORY.copy(readonly=True)


@cache
def _agent_signature(rules: Rules) -> Any:
    records = [numba.from_dtype(dtype) for dtype in (rules.STATE, rules.WORLD, rules.ORDERS)]
    return types.none(*records, types.int64, types.int64, _PARAMS, _DATA, _MEMORY)


@cache
def compiled_agent(rules: Rules, decide: Any) -> Any:
    with compile_lock():
        decide.compile(_agent_signature(rules))
    # Numba looks an agent's address up at each call of the loop, which takes as long as twenty short matches.
    decide.get_compile_result = cache(decide.get_compile_result)
    library = decide.get_compile_result(_agent_signature(rules)).library
    library.get_pointer_to_function = cache(library.get_pointer_to_function)
    return decide


@cache
def _compiled_loop(rules: Rules) -> Any:
    """The loop's entry point, which takes agents as function pointers: no pairing compiles anything."""
    state, world, orders = _agent_signature(rules).args[:3]
    records = (state, world, orders[::1], numba.from_dtype(rules.SCRATCH))
    agent = types.FunctionType(_agent_signature(rules))
    belongings = types.Tuple([_PARAMS, _DATA, _MEMORY] * 2)
    reel = types.Tuple([state[::1], orders[:, ::1], types.uint8[:, :, ::1]])
    arrays = (types.int64[::1], numba.from_dtype(RESULT)[::1], reel, types.int64[::1])
    with compile_lock():
        return kernel(match_loop(rules)).compile((*records, agent, agent, belongings, *arrays))
