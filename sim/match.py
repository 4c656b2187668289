"""The match loop, which every two-player game shares."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from typing import Any, Protocol

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from .bits import count, members
from .dice import agent_key
from .kernel import Record, compile_lock, glue, inline, is_ours, kernel, sign, trusted
from .numba_private import remember_address

ENDINGS = ("elimination", "time", "forfeit", "finished")  # the last is for a game that does not say how
ELIMINATION, TIME, FORFEIT, FINISHED = range(4)
# Score and margin are side 0's.
RESULT = np.dtype([("score", "f8"), ("margin", "f8"), ("ticks", "i4"), ("ended", "i1")], align=True)
ARMY_STATISTICS = np.dtype([(name, "i4") for name in ("alive0", "alive1", "hp0", "hp1")])
MATCH, SIDE, DECISIONS = range(3)  # the entries of a runner's `watch`
NOBODY = -1
_USUAL_FRAMES = 4096

type Params = NDArray[np.float64]
type Bytes = NDArray[np.uint8]
type FrameBuffer = tuple[Record, Record, Bytes]  # room for a recording's states, orders and memories
# decide(state, world, orders, side, key, params, data, memory) writes one side's orders.
type Decide = Callable[[Record, Record, Record, int, int, Params, Bytes, Bytes], None]
# finish(state, world, side, key, result) tells an agent in Python how its match has ended, with the state that it sees.
type Finish = Callable[[Record, Record, int, int, Record], None]


class Rules(Hashable, Protocol):
    """What a game's rules module holds: four record types and seven kernels.

    It may have a fifth, STATISTICS, whose fields are numbers that `judge` fills in too, and that the match log keeps.
    """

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


@cache
def result_type(rules: Rules) -> np.dtype[np.void]:
    """RESULT, followed by the game's statistics."""
    parts = RESULT, np.dtype(getattr(rules, "STATISTICS", []))
    return np.dtype([(name, part[name]) for part in parts for name in part.names or ()], align=True)


@dataclass(frozen=True)
class BoundAgent:
    """An agent as the loop sees it. `memory` is zeroed before each match; two sides must not share it."""

    decide: Decide
    params: Params
    data: Bytes
    memory: Bytes
    finish: Finish | None = None


@dataclass(frozen=True)
class Recording:
    """One match, with a frame for each decision and one for the end."""

    world: Record
    states: Record
    orders: Record  # [frame, side]; none in the last frame
    memories: Bytes  # [frame, side, byte]: as much of each agent's memory as was asked for, once it had decided
    final: Record
    rules: str  # the module's name, as a recording is sent between processes

    @cached_property
    def results(self) -> Record:
        """As if the match had ended at each frame."""
        results = np.zeros(len(self.states), self.final.dtype)
        for state, result in zip(self.states, results, strict=True):
            import_module(self.rules).judge(state, self.world, result)
        results[-1] = self.final
        return results


class MatchRunner:
    """A scenario laid out and ready for any number of matches.

    `watch` holds the number of the match, the side that is deciding or NOBODY, and a count of decisions. With it,
    `state` and `orders` in shared memory, another process can tell whose fault it is when a call hangs or dies.
    """

    def __init__(self, rules: Rules, world: Record) -> None:
        self.rules, self.world = rules, world
        self.state = new_record(rules.STATE)
        self.watch = np.zeros(3, np.int64)
        self.orders = np.zeros(2, rules.ORDERS)
        self._scratch = new_record(rules.SCRATCH)
        self._no_frames = self._frame_buffer(0, 0)

    def play(
        self, first: BoundAgent, second: BoundAgent, seeds: NDArray[np.int64], into: Record = None
    ) -> NDArray[np.void]:
        """One match for each seed, with `first` on side 0. `state` is left as the last one ended."""
        results = np.zeros(len(seeds), result_type(self.rules)) if into is None else into
        if len(seeds) and (first.finish or second.finish):
            for match in range(len(seeds)):
                self._run(first, second, seeds[match : match + 1], results[match : match + 1], self._no_frames, match)
                self._finish(first, second, int(seeds[match]), results[match])
        else:
            self._run(first, second, seeds, results, self._no_frames)
        return results

    def states(self, first: BoundAgent, second: BoundAgent, seed: int) -> Record:
        """The states of one match: at each decision, and at the end."""
        return self.record(first, second, seed).states

    def record(self, first: BoundAgent, second: BoundAgent, seed: int, memory_bytes: int = 0) -> Recording:
        seeds, final, room = np.array([seed], np.int64), np.zeros(1, result_type(self.rules)), _USUAL_FRAMES
        while (
            frames := self._run(first, second, seeds, final, frame_buffer := self._frame_buffer(room, memory_bytes))
        ) > room:
            room = frames
        self._finish(first, second, seed, final[0])
        states, orders, memories = (part[:frames] for part in frame_buffer)
        records = states.view(np.recarray), orders.view(np.recarray)
        return Recording(self.world.copy(), *records, memories, final[0], self.rules.__name__)

    def _finish(self, first: BoundAgent, second: BoundAgent, seed: int, result: Record) -> None:
        """To whoever watches, this is one more decision of each agent that wants it."""
        for side, agent in enumerate((first, second)):
            if agent.finish:
                view = self.rules.shown(self.state, self.world, self._scratch, side)
                self.watch[SIDE], self.watch[DECISIONS] = side, self.watch[DECISIONS] + 1
                agent.finish(view, self.world, side, agent_key(seed, side), result)
                self.watch[SIDE] = NOBODY

    def _frame_buffer(self, frames: int, memory_bytes: int) -> FrameBuffer:
        states, orders = np.zeros(frames, self.rules.STATE), np.zeros((frames, 2), self.rules.ORDERS)
        return states, orders, np.zeros((frames, 2, memory_bytes), np.uint8)

    def _run(
        self,
        first: BoundAgent,
        second: BoundAgent,
        seeds: NDArray[np.int64],
        results: Record,
        frame_buffer: FrameBuffer,
        first_match: int = 0,
    ) -> int:
        self.watch[MATCH] = first_match
        records = (self.state, self.world, self.orders, self._scratch)
        agents = (compile_agent(self.rules, first.decide), compile_agent(self.rules, second.decide))
        agent_arrays = (first.params, first.data, first.memory, second.params, second.data, second.memory)
        return int(compile_loop(self.rules)(*records, *agents, agent_arrays, seeds, results, frame_buffer, self.watch))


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
def count_armies(alive: Record, hp: Record, result: Record) -> None:
    """Fill in ARMY_STATISTICS from each side's set of living units, and hit points by side and unit."""
    result.alive0, result.alive1 = count(alive[0]), count(alive[1])
    result.hp0 = result.hp1 = 0
    for unit in members(alive[0]):
        result.hp0 += hp[0, unit]
    for unit in members(alive[1]):
        result.hp1 += hp[1, unit]


@inline
def _record_state(frame_buffer: FrameBuffer, frame: int, state: Record) -> None:
    states, _, _ = frame_buffer
    if frame < len(states):
        states[frame] = state


@inline
def _record_decisions(frame_buffer: FrameBuffer, frame: int, orders: Record, memory0: Bytes, memory1: Bytes) -> None:
    _, recorded_orders, memories = frame_buffer
    if frame < len(recorded_orders):
        recorded_orders[frame, 0], recorded_orders[frame, 1] = orders[0], orders[1]
        _copy_start(memory0, memories[frame, 0])
        _copy_start(memory1, memories[frame, 1])


@kernel
def _copy_start(memory: Bytes, kept: Bytes) -> None:
    for index in range(min(len(memory), len(kept))):
        kept[index] = memory[index]


def match_loop(rules: Rules) -> Any:
    """The loop for one game, not yet compiled. Without a frame buffer it records nothing."""

    # Numba keys its cache by the closure's pickle, which for a module is just the name.
    def play(
        state: Record,
        world: Record,
        orders: Record,
        scratch: Record,
        decide0: Decide,
        decide1: Decide,
        agent_arrays: tuple[Params, Bytes, Bytes, Params, Bytes, Bytes],
        seeds: NDArray[np.int64],
        results: Record,
        frame_buffer: FrameBuffer | None,
        watch: NDArray[np.int64],
    ) -> int:
        params0, data0, memory0, params1, data1, memory1 = agent_arrays
        frame, first_match = 0, watch[MATCH]
        for match in range(len(seeds)):
            seed, result = seeds[match], results[match]
            key0, key1 = agent_key(seed, 0), agent_key(seed, 1)
            memory0.fill(0)
            memory1.fill(0)
            rules.begin(state, world, orders, scratch, seed)
            watch[MATCH], frame, offender = first_match + match, 0, NOBODY
            while True:
                if frame_buffer is not None:
                    _record_state(frame_buffer, frame, state)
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
                if frame_buffer is not None:
                    _record_decisions(frame_buffer, frame, orders, memory0, memory1)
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
def agent_signature(rules: Rules) -> Any:
    records = [numba.from_dtype(dtype) for dtype in (rules.STATE, rules.WORLD, rules.ORDERS)]
    return types.none(*records, types.int64, types.int64, _PARAMS, _DATA, _MEMORY)


@cache
def compile_agent(rules: Rules, decide: Any) -> Any:
    """Compile or load an agent's kernel for a game, and return it."""
    with compile_lock():
        decide.compile(agent_signature(rules))
    remember_address(decide, agent_signature(rules))
    return decide


@cache
def compile_loop(rules: Rules) -> Any:
    """The loop's entry point, which takes agents as function pointers: no pairing compiles anything."""
    state, world, orders = agent_signature(rules).args[:3]
    records = (state, world, orders[::1], numba.from_dtype(rules.SCRATCH))
    agent = types.FunctionType(agent_signature(rules))
    agent_arrays = types.Tuple([_PARAMS, _DATA, _MEMORY] * 2)
    frame_buffer = types.Tuple([state[::1], orders[:, ::1], types.uint8[:, :, ::1]])
    arrays = (types.int64[::1], numba.from_dtype(result_type(rules))[::1], frame_buffer, types.int64[::1])
    loop = trusted(kernel(match_loop(rules))) if is_ours(rules.__name__) else glue(match_loop(rules))
    with compile_lock():
        return loop.compile((*records, agent, agent, agent_arrays, *arrays))
