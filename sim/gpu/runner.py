"""The match loop on a GPU, a match a thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..game import Game
from ..kernel import Record, glue, inline
from ..match import BoundAgent, Bytes, Decide, Params, match_loop, new_record, result_type
from .joined import joined
from .threads import WORD, Threads, upload

# Where an agent's parameters and data lie in the arrays that hold those of all agents.
_PLACES = np.dtype([("params", "i8", 2), ("data", "i8", 2), ("memory", "i8")], align=True)


@dataclass(frozen=True)
class GpuAgents:
    """The agents that a game's kernel holds. A GPU has no function pointers, so a thread picks its two by number."""

    game: Game
    decides: tuple[Decide, ...]
    memory: int  # the most bytes that any of them has


class GpuRunner:
    """A scenario laid out on the GPU. Any mix of the GPU's agents and their parameters shares one launch."""

    def __init__(self, agents: GpuAgents, world: Record) -> None:
        self._decides, self._threads = agents.decides, _match_threads(agents)
        self._result = result_type(agents.game.rules)
        self._start = self._threads.blank()
        self._start.world = world
        self._shared = upload_shared(agents.game, world)

    def play(self, series: Sequence[tuple[BoundAgent, BoundAgent, NDArray[np.int64]]]) -> list[NDArray[np.void]]:
        """What `MatchRunner.play(first, second, seeds)` gives for each."""
        bound_agents = {id(bound): bound for first, second, _ in series for bound in (first, second)}
        numbers = {identity: number for number, identity in enumerate(bound_agents)}
        lengths = [len(seeds) for _, _, seeds in series]
        sides = np.array([(numbers[id(first)], numbers[id(second)]) for first, second, _ in series], np.int32)
        seeds = np.concatenate([seeds for _, _, seeds in series])
        results = upload(np.zeros(len(seeds), self._result))
        given = map(upload, (*self._packed(list(bound_agents.values())), sides.repeat(lengths, axis=0), seeds))
        self._threads.run(len(seeds), self._start, self._shared, *given, results)
        return np.split(results.copy_to_host()[: len(seeds)], np.cumsum(lengths)[:-1])

    def _packed(self, bound_agents: Sequence[BoundAgent]) -> tuple[NDArray[np.void], Params, Bytes]:
        places = np.zeros(len(bound_agents), _PLACES)
        params: list[float] = []
        data = bytearray()
        for place, bound in zip(places, bound_agents, strict=True):
            place["params"] = len(params), len(params) + 1 + len(bound.params)
            place["data"] = len(data), len(data) + len(bound.data)
            place["memory"] = len(bound.memory)
            params += [self._decides.index(bound.decide), *bound.params]
            data += bound.data.tobytes() + bytes(-len(bound.data) % WORD)
        return places, np.array(params, np.float64), np.frombuffer(data, np.uint8)


def thread_record(game: Game, memory: int) -> np.dtype[np.void]:
    """What a thread needs of its own to play. The rules get its scratch joined to the shared one."""
    rules = game.rules
    return np.dtype(
        [
            ("state", rules.STATE),
            ("world", rules.WORLD),  # `begin` may write to it
            ("orders", rules.ORDERS, 2),
            ("scratch", _scratch_part(game, shared=False)),
            ("watch", "i8", 3),  # which also aligns the next field to a word
            ("memory", "u1", (2, memory + WORD - memory % WORD)),
        ],
        align=True,
    )


def upload_shared(game: Game, world: Record) -> Any:
    """The part of the scratch that all threads share, as a device array of one record."""
    shared_scratch = np.zeros(1, _scratch_part(game, shared=True))
    if game.shared_scratch:
        scratch = new_record(game.rules.SCRATCH)
        game.shared_scratch.fill(world, scratch)
        for field in game.shared_scratch.fields:
            shared_scratch[field] = scratch[field]
    return upload(shared_scratch)


def _scratch_part(game: Game, *, shared: bool) -> np.dtype[np.void]:
    whole, shared_fields = game.rules.SCRATCH, game.shared_scratch.fields if game.shared_scratch else ()
    fields = [(name, whole[name]) for name in whole.names or () if (name in shared_fields) == shared]
    return np.dtype(fields or [("unused", np.dtype("i8"))], align=True)


@cache
def _match_threads(agents: GpuAgents) -> Threads:
    loop, decide = glue(match_loop(agents.game.rules)), _by_number(agents.decides)

    def work(index: int, own: Record, arrays: Any) -> None:
        shared_scratch, bound_agents, params, data, sides, seeds, results = arrays
        first = _agent_arrays(bound_agents[sides[index, 0]], params, data, own.memory[0])
        second = _agent_arrays(bound_agents[sides[index, 1]], params, data, own.memory[1])
        state, world, scratch = own.state, own.world, joined(own.scratch, shared_scratch[0])
        seed, result = seeds[index : index + 1], results[index : index + 1]
        loop(state, world, own.orders, scratch, decide, decide, first + second, seed, result, None, own.watch)

    return Threads(f"play_{agents.game.name}", glue(work), thread_record(agents.game, agents.memory))


@inline
def _agent_arrays(bound: Record, params: Params, data: Bytes, memory: Bytes) -> tuple[Params, Bytes, Bytes]:
    return params[bound.params[0] : bound.params[1]], data[bound.data[0] : bound.data[1]], memory[: bound.memory]


def _by_number(decides: Sequence[Decide], number: int = 0) -> Decide:
    """An agent that plays as the one whose number is its first parameter."""
    decide = decides[number]
    otherwise = _by_number(decides, number + 1) if number + 1 < len(decides) else _nobody

    def either(
        state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
    ) -> None:
        if params[0] == number:
            decide(state, world, orders, side, key, params[1:], data, memory)
        else:
            otherwise(state, world, orders, side, key, params, data, memory)

    return glue(either)


@inline
def _nobody(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    pass
