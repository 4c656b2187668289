"""Ways to pick an enemy."""

from ...sim.bits import has, members
from ...sim.grid.state import MAX_UNITS, distance, unit_type
from ...sim.kernel import Record, inline

NOBODY = -1
_SLOT = MAX_UNITS - 1


@inline
def nearest(state: Record, side: int, unit: int, enemies: int, rolled: int) -> int:
    """The nearest of a set of enemies, which is not empty. A roll of the dice breaks ties."""
    shuffle, best = rolled & _SLOT, 1 << 30
    for enemy in members(enemies):
        best = min(best, distance(state, side, unit, enemy) * MAX_UNITS | enemy ^ shuffle)
    return best & _SLOT ^ shuffle


@inline
def within(state: Record, side: int, unit: int, reach: int) -> int:
    """The set of enemies no further away than `reach`."""
    enemies = 0
    for enemy in members(state.alive[1 - side]):
        enemies |= (distance(state, side, unit, enemy) <= reach) << enemy
    return enemies


@inline
def engine_choice(state: Record, world: Record, side: int, unit: int, reach: int) -> int:
    """The enemy within `reach` that Stratagus 2.1 would pick: by priority and distance, then by fewest hit points."""
    weapon_range = unit_type(state, world, side, unit).range
    choice, lowest = NOBODY, 1 << 62
    for enemy in members(within(state, side, unit, reach)):
        gap = distance(state, side, unit, enemy)
        remoteness = gap - 256 if gap < weapon_range else 16 * gap
        cost = 65536 * (remoteness - unit_type(state, world, 1 - side, enemy).priority) + state.hp[1 - side, enemy]
        if cost < lowest:
            choice, lowest = enemy, cost
    return choice


@inline
def delay(state: Record, side: int, unit: int) -> int:
    """Cycles until a living unit can act. One that holds is woken by the next change."""
    return 0 if has(state.holding[side], unit) else max(int(state.ready_at[side, unit] - state.tick), 0)
