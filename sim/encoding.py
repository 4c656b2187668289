"""A game as a learner meets it: numbers that describe each unit's situation, and one discrete action for each unit."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .bits import has
from .kernel import Record, bundle, bundle_name, inline, is_ours, specialised
from .match import Rules

MAX_UNITS = 64
MAX_TRAITS = 10

type Floats = NDArray[np.float32]
type Mask = NDArray[np.int8]

# What the observations of all of a side's units have in common. `prepare` fills in all but the first two fields.
ROSTER = np.dtype(
    [
        ("friends", "i8"),  # how many of the nearest an observation lists
        ("enemies", "i8"),
        ("scale_x", "f4"),  # from the game's lengths to an observation's; negative where the side's view is turned
        ("scale_y", "f4"),
        ("time_used", "f4"),
        ("places", "f4", (2, MAX_UNITS, 2)),  # by side and unit: x and y, scaled
        ("traits", "f4", (2, MAX_UNITS, MAX_TRAITS)),  # x and y from -1 to 1, and what the game adds
    ],
    align=True,
)


class Sizes(NamedTuple):
    features: int  # in a unit's observation
    actions: int
    armies: tuple[int, int] = (1, 1)  # the most units that each side can have
    state: int = 0  # the numbers that `survey` writes
    friends: int = 0
    enemies: int = 0

    @property
    def units(self) -> int:
        return max(self.armies)

    def roster(self) -> Record:
        roster = np.zeros(1, ROSTER)[0]  # with attributes, as from `new_record`, it would be slow to pass to a kernel
        roster["friends"], roster["enemies"] = self.friends, self.enemies
        return roster


@inline
def _one_unit(state: Record, side: int) -> tuple[int, int]:
    return 1, 1


@inline
def _nothing_to_prepare(state: Record, world: Record, side: int, roster: Record) -> None:
    pass


@inline
def _allow_all(state: Record, world: Record, side: int, unit: int, mask: Mask) -> None:
    mask.fill(1)


@inline
def _no_survey(state: Record, world: Record, side: int, roster: Record, values: Floats) -> None:
    pass


@inline
def _margin(state: Record, world: Record, result: Record) -> float:
    return float(result.margin)


@dataclass(frozen=True, eq=False, kw_only=True)
class Encoding:
    """All but `sizes` are kernels, and all but `survey` and `advantage` get only the state that the side is shown.

    docs/guides/compiled-games.md explains how to write one.
    """

    # sizes(world). A game whose observations list the nearest units also takes `friends` and `enemies`.
    sizes: Callable[..., Sizes]
    # observe(state, world, side, unit, roster, observation) describes a living unit's situation, over zeros.
    observe: Callable[[Record, Record, int, int, Record, Floats], None]
    # act(state, world, orders, side, unit, action) gives a deciding unit the order for a legal action.
    act: Callable[[Record, Record, Record, int, int, int], None]
    # allow(state, world, side, unit, mask) writes a 1 for each legal action of a deciding unit, over zeros.
    allow: Callable[[Record, Record, int, int, Mask], None] = _allow_all
    # units(state, side) gives two sets: the living units, and those that decide if the side is to move.
    units: Callable[[Record, int], tuple[int, int]] = _one_unit
    prepare: Callable[[Record, Record, int, Record], None] = _nothing_to_prepare  # before `observe` and `survey`
    # survey(state, world, side, roster, values) describes the whole state from the side's view, over zeros.
    survey: Callable[[Record, Record, int, Record, Floats], None] = _no_survey
    # advantage(state, world, result) is side 0's lead, whose changes are the shaped reward. `judge` made the result.
    advantage: Callable[[Record, Record, Record], float] = _margin
    # action_of(state, after, world, orders, side, unit, mask) is the legal action that is most like a unit's order.
    action_of: Callable[[Record, Record, Record, Record, int, int, Mask], int] | None = None
    shares_scratch: bool = False  # whether matches can take turns with one SCRATCH, as none keeps anything there
    version: int = 1  # goes up with any change to the meaning of an observation or an action


@cache
def kernels_of(rules: Rules, encoding: Encoding) -> Any:
    """The rules and the encoding as one bundle, to which `observe_side` and `give_actions` are added."""
    parts = {field.name: getattr(encoding, field.name) for field in fields(encoding)}
    origins = [(part.__module__, part.__qualname__) for part in parts.values() if callable(part)]
    is_cached = is_ours(rules.__name__) and all(is_ours(module) for module, _ in origins)
    game = bundle(bundle_name("encoding", (rules.__name__, origins), is_cached), rules=rules, **parts)

    @specialised(game)
    def observe_side(
        view: Record, world: Record, side: int, is_to_move: bool, roster: Record, observations: Floats, masks: Mask
    ) -> int:
        """Fill in a row of both arrays for each unit. Returns the set of those that decide."""
        living, deciding = game.units(view, side)
        deciding = deciding if is_to_move else 0
        game.prepare(view, world, side, roster)
        _clear(observations)
        _clear(masks)
        for unit in range(len(masks)):
            if has(living, unit):
                game.observe(view, world, side, unit, roster, observations[unit])
            if has(deciding, unit):
                game.allow(view, world, side, unit, masks[unit])
            else:
                masks[unit, 0] = 1
        return int(deciding)

    @specialised(game)
    def give_actions(
        view: Record, world: Record, orders: Record, side: int, deciding: int, actions: NDArray[np.int64]
    ) -> None:
        for unit in range(len(actions)):
            if has(deciding, unit):
                game.act(view, world, orders, side, unit, actions[unit])

    game.observe_side, game.give_actions = observe_side, give_actions
    return game


@inline
def _clear(array: NDArray[Any]) -> None:
    """A contiguous array, in one sweep and not row by row."""
    flat = array.flat
    for index in range(array.size):
        flat[index] = 0
