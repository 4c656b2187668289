"""What the relational net sees of each unit. None of it changes when the board is turned or mirrored."""

import numpy as np

from ...sim.bits import count, members
from ...sim.grid.state import MAX_UNITS, damage_range, unit_type
from ...sim.grid.tiles import steps_into
from ...sim.kernel import Record, inline, kernel, root32
from .targets import delay

# Times are in cycles, and fire is mean damage a cycle. A unit's targets are its nearest enemies, in equal shares.
INPUTS = (
    "hp",
    "share_of_margin",
    "share_of_start_hp",
    "range",
    "armour",
    "step_cycles",
    "delay",
    "free_tiles",
    "fire",
    "distance",
    "mean_distance",
    "steps_to_range",
    "time_to_blow",
    "time_to_wound",
    "enemies_in_range",
    "weakest_in_range",
    "fire_in_range",
    "fire_a_step_away",
    "fire_aimed_now",
    "fire_aimed_later",
    "life_left",
    "target_hp",
    "target_fire",
    "target_life_left",
    "time_left",
)
(
    _HP,
    _SHARE_OF_MARGIN,
    _SHARE_OF_START_HP,
    _RANGE,
    _ARMOUR,
    _STEP_CYCLES,
    _DELAY,
    _FREE_TILES,
    _FIRE,
    _DISTANCE,
    _MEAN_DISTANCE,
    _STEPS_TO_RANGE,
    _TIME_TO_BLOW,
    _TIME_TO_WOUND,
    _ENEMIES_IN_RANGE,
    _WEAKEST_IN_RANGE,
    _FIRE_IN_RANGE,
    _FIRE_A_STEP_AWAY,
    _FIRE_AIMED_NOW,
    _FIRE_AIMED_LATER,
    _LIFE_LEFT,
    _TARGET_HP,
    _TARGET_FIRE,
    _TARGET_LIFE_LEFT,
    _TIME_LEFT,
) = range(len(INPUTS))
INPUT_COUNT = len(INPUTS)

RELATIONS = np.dtype([("inputs", "f4", (2, MAX_UNITS, INPUT_COUNT)), ("targets", "i8", (2, MAX_UNITS))], align=True)

_FAR, _LONG = 12, 200  # tiles and cycles beyond which more makes no difference


@kernel
def relate(state: Record, world: Record, relations: Record) -> None:
    """Fill in the inputs of every living unit. Both sides must have one."""
    for side in range(2):
        for unit in members(state.alive[side]):
            _describe(state, world, side, unit, relations.inputs[side, unit])
    for side in range(2):
        for unit in members(state.alive[side]):
            _aim(state, world, side, unit, relations)
    for side in range(2):
        for unit in members(state.alive[side]):
            own = relations.inputs[side, unit]
            own[_LIFE_LEFT] = own[_HP] / (own[_FIRE_AIMED_NOW] + own[_FIRE_AIMED_LATER] + own[_HP] / (2 * _LONG))
    for side in range(2):
        for unit in members(state.alive[side]):
            own, targets = relations.inputs[side, unit], relations.targets[side, unit]
            share = np.float32(1) / np.float32(count(targets))
            for enemy in members(targets):
                target = relations.inputs[1 - side, enemy]
                own[_TARGET_HP] += share * target[_HP]
                own[_TARGET_FIRE] += share * target[_FIRE]
                own[_TARGET_LIFE_LEFT] += share * target[_LIFE_LEFT]


@inline
def _describe(state: Record, world: Record, side: int, unit: int, own: Record) -> None:
    kind = unit_type(state, world, side, unit)
    for index in range(INPUT_COUNT):
        own[index] = 0
    own[_HP] = state.hp[side, unit]
    own[_SHARE_OF_START_HP] = state.hp[side, unit] / state.start_hp[side]
    own[_SHARE_OF_MARGIN] = own[_SHARE_OF_START_HP] * np.float32(count(state.alive[side]))
    own[_RANGE], own[_ARMOUR], own[_STEP_CYCLES] = kind.range, kind.armour, kind.step_cycles
    own[_DELAY], own[_TIME_TO_WOUND] = delay(state, side, unit), _LONG
    own[_TIME_LEFT] = min(world.time_limit - state.tick, 3 * _LONG)
    own[_FREE_TILES] = count(steps_into(state.free, state.x[side, unit], state.y[side, unit]))


@inline
def _aim(state: Record, world: Record, side: int, unit: int, relations: Record) -> None:
    """What a unit can do to each enemy, noted in its own inputs and in theirs."""
    own, kind = relations.inputs[side, unit], unit_type(state, world, side, unit)
    per_blow = np.float32(0.5) / np.float32(kind.attack_cycles)
    nearest, targets, weakest, in_range = 1 << 20, 0, 0, 0
    closest, distances = np.float32(_FAR), np.float32(0)
    for enemy in members(state.alive[1 - side]):
        dx, dy = state.x[side, unit] - state.x[1 - side, enemy], state.y[side, unit] - state.y[1 - side, enemy]
        apart = root32(dx * dx + dy * dy)
        tiles, other = int(apart), relations.inputs[1 - side, enemy]
        steps = max(tiles - kind.range, 0)
        least, most = damage_range(state, world, side, unit, enemy)
        fire = np.float32(least + most) * per_blow
        other[_FIRE_IN_RANGE] += fire * np.float32(steps == 0)
        other[_FIRE_A_STEP_AWAY] += fire * np.float32(steps == 1)
        other[_TIME_TO_WOUND] = min(other[_TIME_TO_WOUND], own[_DELAY] + np.float32(steps * kind.step_cycles))
        if steps == 0:
            weakest = min(weakest, state.hp[1 - side, enemy]) if in_range else state.hp[1 - side, enemy]
            in_range += 1
        targets = 1 << enemy if tiles < nearest else targets | (tiles == nearest) << enemy
        nearest, closest, distances = min(nearest, tiles), min(closest, apart), distances + min(apart, np.float32(_FAR))
    steps = min(max(nearest - kind.range, 0), _FAR)
    relations.targets[side, unit] = targets
    own[_DISTANCE], own[_MEAN_DISTANCE] = closest, distances / np.float32(count(state.alive[1 - side]))
    own[_STEPS_TO_RANGE], own[_ENEMIES_IN_RANGE], own[_WEAKEST_IN_RANGE] = steps, in_range, weakest
    own[_TIME_TO_BLOW] = min(own[_DELAY] + np.float32(steps * kind.step_cycles), np.float32(_LONG))
    share = per_blow / np.float32(count(targets))
    for enemy in members(targets):
        least, most = damage_range(state, world, side, unit, enemy)
        fire = np.float32(least + most) * share
        own[_FIRE] += fire
        aimed = _FIRE_AIMED_LATER if steps else _FIRE_AIMED_NOW
        relations.inputs[1 - side, enemy, aimed] += fire / np.float32(1 + steps)
