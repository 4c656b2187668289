"""What the relational net sees of each unit. None of it changes when the board is turned or mirrored."""

import numpy as np

from ...sim.bits import count, has, members
from ...sim.grid.state import MAX_UNITS, damage_range, unit_type
from ...sim.grid.tiles import steps_into
from ...sim.kernel import Record, inline, kernel, root32
from .targets import delay

# What an input measures. Health and time are given in the armies' own scales, so they mean the same for any types.
_NUMBER, _HEALTH, _TIME, _RATE, _STRENGTH = range(5)
# Fire is mean damage a cycle. A unit's targets are its nearest enemies, in equal shares.
INPUTS = {
    "hp": _HEALTH,
    "share_of_margin": _NUMBER,
    "share_of_start_hp": _NUMBER,
    "range": _NUMBER,
    "armour": _HEALTH,
    "step_cycles": _TIME,
    "delay": _TIME,
    "free_tiles": _NUMBER,
    "fire": _RATE,
    "distance": _NUMBER,
    "mean_distance": _NUMBER,
    "steps_to_range": _NUMBER,
    "time_to_blow": _TIME,
    "time_to_wound": _TIME,
    "enemies_in_range": _NUMBER,
    "weakest_in_range": _HEALTH,
    "fire_in_range": _RATE,
    "fire_a_step_away": _RATE,
    "fire_aimed_now": _RATE,
    "fire_aimed_later": _RATE,
    "life_left": _TIME,
    "target_hp": _HEALTH,
    "target_fire": _RATE,
    "target_life_left": _TIME,
    "time_left": _TIME,
    "attack_cycles": _TIME,
    "is_melee": _NUMBER,
    "is_holding": _NUMBER,
    "hp_times_fire": _STRENGTH,
    "range_lead": _NUMBER,
    "speed_lead": _NUMBER,
    "steps_out_of_reach": _NUMBER,
    "fire_coming": _RATE,
    "fire_ready": _RATE,
    "blows_to_die": _NUMBER,
    "blows_to_kill": _NUMBER,
}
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
    _ATTACK_CYCLES,
    _IS_MELEE,
    _IS_HOLDING,
    _HP_TIMES_FIRE,
    _RANGE_LEAD,
    _SPEED_LEAD,
    _STEPS_OUT_OF_REACH,
    _FIRE_COMING,
    _FIRE_READY,
    _BLOWS_TO_DIE,
    _BLOWS_TO_KILL,
) = range(len(INPUTS))
INPUT_COUNT = len(INPUTS)
MAX_INPUTS = 64  # with a user's own
_MEASURES = np.array([*INPUTS.values()], np.uint8)

# How large an army's hit points, its time to kill a unit, and its number of units are, beside those of `7v7`.
SCALES = np.dtype([("health", "f4"), ("time", "f4"), ("size", "f4")])
RELATIONS = np.dtype(
    [
        ("inputs", "f4", (2, MAX_UNITS, MAX_INPUTS)),
        ("targets", "i8", (2, MAX_UNITS)),
        ("scales", SCALES),
        ("by_measure", "f4", _STRENGTH + 1),
        ("factors", "f4", INPUT_COUNT),
    ],
    align=True,
)

_FAR, _LONG = 12, 200  # tiles and cycles beyond which more makes no difference
_MANY_BLOWS, _SAFE, _SOON = 6, 6, 16  # blows, steps and cycles
_USUAL_HP, _USUAL_KILL, _USUAL_SIZE = 50, 270, 7


@kernel
def find_scales(world: Record, scales: Record) -> None:
    hp = armour = 0
    units, fire = world.army_size[0] + world.army_size[1], 0.0
    for side in range(2):
        for unit in range(world.army_size[side]):
            kind = world.types[side, world.starts[side, unit].kind]
            hp, armour = hp + kind.hp, armour + kind.armour
    for side in range(2):
        own = 0.0
        for unit in range(world.army_size[side]):
            kind = world.types[side, world.starts[side, unit].kind]
            own += 0.75 * (max(kind.damage - armour / units, 1) + kind.piercing) / kind.attack_cycles
        fire += own
    scales.health, scales.time = hp / (units * _USUAL_HP), hp / (fire * _USUAL_KILL)
    scales.size = units / (2 * _USUAL_SIZE)


@kernel
def relate(state: Record, world: Record, relations: Record) -> None:
    """Fill in the inputs of every living unit, in `relations.scales`. Both sides must have one."""
    long = max(int(_LONG * relations.scales.time), 1)
    for side in range(2):
        for unit in members(state.alive[side]):
            _describe(state, world, side, unit, long, relations.inputs[side, unit])
    for side in range(2):
        for unit in members(state.alive[side]):
            _aim(state, world, side, unit, long, relations)
    for side in range(2):
        for unit in members(state.alive[side]):
            own = relations.inputs[side, unit]
            own[_LIFE_LEFT] = own[_HP] / (own[_FIRE_AIMED_NOW] + own[_FIRE_AIMED_LATER] + own[_HP] / (2 * long))
    for side in range(2):
        for unit in members(state.alive[side]):
            own, targets = relations.inputs[side, unit], relations.targets[side, unit]
            share = np.float32(1) / np.float32(count(targets))
            for enemy in members(targets):
                target = relations.inputs[1 - side, enemy]
                own[_TARGET_HP] += share * target[_HP]
                own[_TARGET_FIRE] += share * target[_FIRE]
                own[_TARGET_LIFE_LEFT] += share * target[_LIFE_LEFT]
    _rescale(state, relations)


@inline
def _describe(state: Record, world: Record, side: int, unit: int, long: int, own: Record) -> None:
    kind = unit_type(state, world, side, unit)
    for index in range(INPUT_COUNT):
        own[index] = 0
    own[_HP] = state.hp[side, unit]
    own[_SHARE_OF_START_HP] = state.hp[side, unit] / state.start_hp[side]
    own[_SHARE_OF_MARGIN] = own[_SHARE_OF_START_HP] * np.float32(count(state.alive[side]))
    own[_RANGE], own[_ARMOUR], own[_STEP_CYCLES] = kind.range, kind.armour, kind.step_cycles
    own[_DELAY], own[_TIME_TO_WOUND] = delay(state, side, unit), long
    own[_TIME_LEFT] = min(world.time_limit - state.tick, 3 * long)
    own[_FREE_TILES] = count(steps_into(state.free, state.x[side, unit], state.y[side, unit]))
    own[_ATTACK_CYCLES], own[_IS_MELEE] = kind.attack_cycles, kind.range == 1
    own[_IS_HOLDING], own[_STEPS_OUT_OF_REACH] = has(state.holding[side], unit), _SAFE


@inline
def _aim(state: Record, world: Record, side: int, unit: int, long: int, relations: Record) -> None:
    """What a unit can do to each enemy, noted in its own inputs and in theirs."""
    own, kind = relations.inputs[side, unit], unit_type(state, world, side, unit)
    per_blow, soon = np.float32(0.5) / np.float32(kind.attack_cycles), np.float32(_SOON) * relations.scales.time
    nearest, targets, weakest, in_range = 1 << 20, 0, 0, 0
    closest, distances = np.float32(_FAR), np.float32(0)
    for enemy in members(state.alive[1 - side]):
        dx, dy = state.x[side, unit] - state.x[1 - side, enemy], state.y[side, unit] - state.y[1 - side, enemy]
        apart = root32(dx * dx + dy * dy)
        tiles, other = int(apart), relations.inputs[1 - side, enemy]
        steps = max(tiles - kind.range, 0)
        least, most = damage_range(state, world, side, unit, enemy)
        fire, wait = np.float32(least + most) * per_blow, own[_DELAY] + np.float32(steps * kind.step_cycles)
        other[_FIRE_IN_RANGE] += fire * np.float32(steps == 0)
        other[_FIRE_A_STEP_AWAY] += fire * np.float32(steps == 1)
        other[_FIRE_COMING] += fire * soon / (soon + wait)
        other[_TIME_TO_WOUND] = min(other[_TIME_TO_WOUND], wait)
        other[_STEPS_OUT_OF_REACH] = min(other[_STEPS_OUT_OF_REACH], np.float32(steps))
        if steps == 0:
            weakest = min(weakest, state.hp[1 - side, enemy]) if in_range else state.hp[1 - side, enemy]
            in_range += 1
        targets = 1 << enemy if tiles < nearest else targets | (tiles == nearest) << enemy
        nearest, closest, distances = min(nearest, tiles), min(closest, apart), distances + min(apart, np.float32(_FAR))
    steps = min(max(nearest - kind.range, 0), _FAR)
    relations.targets[side, unit] = targets
    own[_DISTANCE], own[_MEAN_DISTANCE] = closest, distances / np.float32(count(state.alive[1 - side]))
    own[_STEPS_TO_RANGE], own[_ENEMIES_IN_RANGE], own[_WEAKEST_IN_RANGE] = steps, in_range, weakest
    own[_TIME_TO_BLOW] = min(own[_DELAY] + np.float32(steps * kind.step_cycles), np.float32(long))
    share, part = per_blow / np.float32(count(targets)), np.float32(1) / np.float32(count(targets))
    for enemy in members(targets):
        least, most = damage_range(state, world, side, unit, enemy)
        fire = np.float32(least + most) * share
        own[_FIRE] += fire
        aimed = _FIRE_AIMED_LATER if steps else _FIRE_AIMED_NOW
        relations.inputs[1 - side, enemy, aimed] += fire / np.float32(1 + steps)
        _compare(state, world, side, unit, enemy, part, own)
    own[_HP_TIMES_FIRE], own[_FIRE_READY] = own[_HP] * own[_FIRE], own[_FIRE] * soon / (soon + own[_TIME_TO_BLOW])


@inline
def _compare(state: Record, world: Record, side: int, unit: int, enemy: int, part: np.float32, own: Record) -> None:
    """Who would win if the two were alone, and who could keep away from the other."""
    kind, other = unit_type(state, world, side, unit), unit_type(state, world, 1 - side, enemy)
    own[_RANGE_LEAD] += part * np.float32(max(min(kind.range - other.range, 3), -3))
    lead = np.float32(other.step_cycles - kind.step_cycles) / np.float32(other.step_cycles + kind.step_cycles)
    own[_SPEED_LEAD] += part * lead
    own[_BLOWS_TO_KILL] += part * _blows(state, world, side, unit, enemy)
    own[_BLOWS_TO_DIE] += part * _blows(state, world, 1 - side, enemy, unit)


@inline
def _blows(state: Record, world: Record, side: int, unit: int, enemy: int) -> np.float32:
    least, most = damage_range(state, world, side, unit, enemy)
    return min(np.float32(2 * state.hp[1 - side, enemy]) / np.float32(least + most), np.float32(_MANY_BLOWS))


@inline
def _rescale(state: Record, relations: Record) -> None:
    health, time, by_measure = relations.scales.health, relations.scales.time, relations.by_measure
    by_measure[_NUMBER], by_measure[_HEALTH], by_measure[_TIME] = 1, 1 / health, 1 / time
    by_measure[_RATE], by_measure[_STRENGTH] = time / health, time / (health * health)
    for index in range(INPUT_COUNT):
        relations.factors[index] = by_measure[_MEASURES[index]]
    relations.factors[_SHARE_OF_START_HP] = relations.scales.size
    for side in range(2):
        for unit in members(state.alive[side]):
            for index in range(INPUT_COUNT):
                relations.inputs[side, unit, index] *= relations.factors[index]
