"""The match loop, which every two-player game shares."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol, TypeAlias

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from .dice import agent_key
from .kernel import Record, compile_lock, kernel

ENDINGS = ("elimination", "time", "forfeit")
ELIMINATION, TIME, FORFEIT = range(3)
# Score and margin are side 0's.
RESULT = np.dtype([("score", "f8"), ("margin", "f8"), ("ticks", "i4"), ("ended", "i1")], align=True)

Params: TypeAlias = NDArray[np.float64]
Bytes: TypeAlias = NDArray[np.uint8]
# decide(state, world, orders, side, key, params, data, memory) writes one side's orders.
Decide: TypeAlias = Callable[[Record, Record, Record, int, int, Params, Bytes, Bytes], None]


class Rules(Hashable, Protocol):
    """What a game's rules module holds: four record types and six kernels."""

    __name__: str
    STATE: np.dtype[np.void]  # everything that changes during a match
    WORLD: np.dtype[np.void]  # the scenario; only `begin` may write to it
    ORDERS: np.dtype[np.void]  # one side's orders
    SCRATCH: np.dtype[np.void]  # working space, zeroed once for a scenario

    def begin(self, state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
        """Set up the match that `seed` stands for, and clear both sides' orders."""

    def to_move(self, state: Record, side: int) -> bool:
        """Whether the side has anything to order now."""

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


class Table:
    """A scenario laid out and ready for any number of matches."""

    def __init__(self, rules: Rules, world: Record) -> None:
        self.rules, self.world = rules, world
        self.state = new_record(rules.STATE)
        self._orders = np.zeros(2, rules.ORDERS)
        self._scratch = new_record(rules.SCRATCH)
        self._no_frames = np.zeros(0, rules.STATE)

    def play(self, first: Seat, second: Seat, seeds: NDArray[np.int64]) -> NDArray[np.void]:
        """One match for each seed, with `first` on side 0. `state` is left as the last one ended."""
        return self._run(first, second, seeds, self._no_frames)[0]

    def film(self, first: Seat, second: Seat, seed: int) -> Record:
        """The states of one match: at each decision, and at the end."""
        seeds = np.array([seed], np.int64)
        frames = np.zeros(self._run(first, second, seeds, self._no_frames)[1], self.rules.STATE)
        self._run(first, second, seeds, frames)
        return frames.view(np.recarray)

    def _run(self, first: Seat, second: Seat, seeds: NDArray[np.int64], frames: Record) -> tuple[NDArray[np.void], int]:
        results = np.zeros(len(seeds), RESULT)
        records = (self.state, self.world, self._orders, self._scratch)
        agents = (_compiled_agent(self.rules, first.decide), _compiled_agent(self.rules, second.decide))
        belongings = (first.params, first.data, first.memory, second.params, second.data, second.memory)
        return results, _compiled_loop(self.rules)(*records, *agents, belongings, seeds, results, frames)


def new_record(dtype: np.dtype[np.void]) -> Record:
    return np.zeros(1, dtype).view(np.recarray)[0]


def _loop(rules: Rules) -> Any:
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
        frames: Record,
    ) -> int:
        params0, data0, memory0, params1, data1, memory1 = belongings
        frame = 0
        for match in range(len(seeds)):
            seed, result = seeds[match], results[match]
            key0, key1 = agent_key(seed, 0), agent_key(seed, 1)
            memory0.fill(0)
            memory1.fill(0)
            rules.begin(state, world, orders, scratch, seed)
            frame, legal0, legal1 = 0, True, True
            while True:
                if frame < len(frames):
                    frames[frame] = state
                frame += 1
                if rules.over(state, world):
                    break
                if rules.to_move(state, 0):
                    decide0(state, world, orders[0], 0, key0, params0, data0, memory0)
                    legal0 = rules.legal(state, world, orders[0], 0)
                if rules.to_move(state, 1):
                    decide1(state, world, orders[1], 1, key1, params1, data1, memory1)
                    legal1 = rules.legal(state, world, orders[1], 1)
                if not (legal0 and legal1):
                    break
                rules.advance(state, world, orders, scratch, seed)
            rules.judge(state, world, result)
            if not (legal0 and legal1):
                result.score, result.ended = 0.5 + 0.5 * legal0 - 0.5 * legal1, FORFEIT
        return frame

    # Machine code is looked up by name, so each game's loop needs its own.
    play.__qualname__ = "play_" + rules.__name__.replace(".", "_")
    return kernel(play)


_PARAMS, _MEMORY = types.float64[::1], types.uint8[::1]
_DATA = _MEMORY.copy(readonly=True)


@cache
def _agent_signature(rules: Rules) -> Any:
    records = [numba.from_dtype(dtype) for dtype in (rules.STATE, rules.WORLD, rules.ORDERS)]
    return types.none(*records, types.int64, types.int64, _PARAMS, _DATA, _MEMORY)


@cache
def _compiled_agent(rules: Rules, decide: Any) -> Any:
    with compile_lock():
        decide.compile(_agent_signature(rules))
    return decide


@cache
def _compiled_loop(rules: Rules) -> Any:
    """The loop's entry point, which takes agents as function pointers: no pairing compiles anything."""
    state, world, orders = _agent_signature(rules).args[:3]
    records = (state, world, orders[::1], numba.from_dtype(rules.SCRATCH))
    agent = types.FunctionType(_agent_signature(rules))
    belongings = types.Tuple([_PARAMS, _DATA, _MEMORY] * 2)
    arrays = (types.int64[::1], numba.from_dtype(RESULT)[::1], state[::1])
    with compile_lock():
        return _loop(rules).compile((*records, agent, agent, belongings, *arrays))
