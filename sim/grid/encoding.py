"""What the observations and actions of all grid games share."""

import numpy as np

from ..bits import has, members
from ..encoding import Floats
from ..kernel import Record, inline, kernel
from ..neighbours import PLACE, Layout, describe, lead_in_hp, scaled
from .state import unit_type

TRAITS = 8
TILE = 1 / 8  # in an observation
SHIFT = 6
# The eight directions, in reading order, as numbers of the nine steps.
STEPS = np.array([0, 1, 2, 3, 5, 6, 7, 8])
DIRECTIONS = len(STEPS)


@inline
def note_traits(state: Record, world: Record, roster: Record, cycle: float) -> None:
    """All but the last trait, which is the game's own. A cycle counts as `cycle`."""
    for owner in range(2):
        for unit in members(state.alive[owner]):
            kind, traits = unit_type(state, world, owner, unit), roster.traits[owner, unit, PLACE:]
            # A headquarters is never ready, and a holding unit is woken by the next change.
            wait = min(max(state.ready_at[owner, unit] - state.tick, 0), max(kind.step_cycles, kind.attack_cycles))
            traits[0] = scaled(state.hp[owner, unit], 1 / 64)
            traits[1] = scaled(wait * (not has(state.holding[owner], unit)), cycle)
            traits[2], traits[3] = scaled(kind.range, TILE), scaled(kind.armour, 1 / 8)
            traits[4] = scaled(kind.damage, 1 / 16)
            traits[5], traits[6] = scaled(kind.step_cycles, cycle), scaled(kind.attack_cycles, cycle)


@inline
def describe_unit(
    state: Record, world: Record, side: int, unit: int, roster: Record, layout: Layout, observation: Floats
) -> None:
    reach = unit_type(state, world, side, unit).range
    describe(state, side, unit, (reach + 1) ** 2 - 1, roster, layout, observation)


@kernel
def advantage(state: Record, world: Record, result: Record) -> float:
    return lead_in_hp(state, state.start_hp[0], state.start_hp[1])
