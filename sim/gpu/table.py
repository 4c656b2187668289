"""The match loop on a GPU, a match a thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..game import Game
from ..kernel import Record, glue, inline
from ..match import RESULT, Bytes, Decide, Params, Seat, match_loop, new_record
from .joined import joined
from .threads import WORD, Threads, upload

# Where a seat's belongings lie in the arrays that hold those of all seats.
_SEAT = np.dtype([("params", "i8", 2), ("data", "i8", 2), ("memory", "i8")], align=True)


@dataclass(frozen=True)
class Roster:
    """The agents that a game's kernel holds. A GPU has no function pointers, so a thread picks its two by number."""

    game: Game
    decides: tuple[Decide, ...]
    memory: int  # the most bytes that any of them has


class GpuTable:
    """A scenario laid out on the GPU. Any mix of the roster's agents and their parameters shares one launch."""

    def __init__(self, roster: Roster, world: Record) -> None:
        self._decides, self._threads = roster.decides, _match_threads(roster)
        self._start = self._threads.blank()
        self._start.world = world
        self._atlas = upload_atlas(roster.game, world)

    def play(self, series: Sequence[tuple[Seat, Seat, NDArray[np.int64]]]) -> list[NDArray[np.void]]:
        """What `Table.play(first, second, seeds)` gives for each."""
        seats = {id(seat): seat for first, second, _ in series for seat in (first, second)}
        numbers = {identity: number for number, identity in enumerate(seats)}
        lengths = [len(seeds) for _, _, seeds in series]
        sides = np.array([(numbers[id(first)], numbers[id(second)]) for first, second, _ in series], np.int32)
        seeds = np.concatenate([seeds for _, _, seeds in series])
        results = upload(np.zeros(len(seeds), RESULT))
        given = map(upload, (*self._packed(list(seats.values())), sides.repeat(lengths, axis=0), seeds))
        self._threads.run(len(seeds), self._start, self._atlas, *given, results)
        return np.split(results.copy_to_host()[: len(seeds)], np.cumsum(lengths)[:-1])

    def _packed(self, seats: Sequence[Seat]) -> tuple[NDArray[np.void], Params, Bytes]:
        places = np.zeros(len(seats), _SEAT)
        params: list[float] = []
        data = bytearray()
        for place, seat in zip(places, seats, strict=True):
            place["params"] = len(params), len(params) + 1 + len(seat.params)
            place["data"] = len(data), len(data) + len(seat.data)
            place["memory"] = len(seat.memory)
            params += [self._decides.index(seat.decide), *seat.params]
            data += seat.data.tobytes() + bytes(-len(seat.data) % WORD)
        return places, np.array(params, np.float64), np.frombuffer(data, np.uint8)


def thread_record(game: Game, memory: int) -> np.dtype[np.void]:
    """What a thread needs of its own to play. The rules get `joined(own.scratch, atlas[0])` as their scratch."""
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


def upload_atlas(game: Game, world: Record) -> Any:
    """The part of the scratch that all threads share, as a device array of one record."""
    atlas = np.zeros(1, _scratch_part(game, shared=True))
    if game.atlas:
        scratch = new_record(game.rules.SCRATCH)
        game.atlas.fill(world, scratch)
        for field in game.atlas.fields:
            atlas[field] = scratch[field]
    return upload(atlas)


def _scratch_part(game: Game, *, shared: bool) -> np.dtype[np.void]:
    whole, in_atlas = game.rules.SCRATCH, game.atlas.fields if game.atlas else ()
    fields = [(name, whole[name]) for name in whole.names or () if (name in in_atlas) == shared]
    return np.dtype(fields or [("unused", np.dtype("i8"))], align=True)


@cache
def _match_threads(roster: Roster) -> Threads:
    loop, decide = glue(match_loop(roster.game.rules)), _by_number(roster.decides)

    def work(index: int, own: Record, arrays: Any) -> None:
        atlas, seats, params, data, sides, seeds, results = arrays
        first = _belongings(seats[sides[index, 0]], params, data, own.memory[0])
        second = _belongings(seats[sides[index, 1]], params, data, own.memory[1])
        state, world, scratch = own.state, own.world, joined(own.scratch, atlas[0])
        seed, result = seeds[index : index + 1], results[index : index + 1]
        loop(state, world, own.orders, scratch, decide, decide, first + second, seed, result, None, own.watch)

    return Threads(f"play_{roster.game.name}", glue(work), thread_record(roster.game, roster.memory))


@inline
def _belongings(seat: Record, params: Params, data: Bytes, memory: Bytes) -> tuple[Params, Bytes, Bytes]:
    return params[seat.params[0] : seat.params[1]], data[seat.data[0] : seat.data[1]], memory[: seat.memory]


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
