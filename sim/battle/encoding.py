"""The observations and actions of `battle`. Side 1 sees the field after a half turn."""

import numpy as np

from ..bits import count, has, members
from ..encoding import Encoding, Floats, Mask, Sizes
from ..kernel import Record, inline, kernel
from ..neighbours import PLACE, Layout, describe, lead_in_hp, list_armies, nth_enemy, rank_of, sizes_of, take_view
from .state import NOBODY, POINT, SHEEP, attack, fire, in_range, nearest, step

# The eight directions in reading order, each further than a marine can go in a tick.
_DX, _DY = 1024 * np.array([-1, 0, 1, -1, 1, -1, 0, 1]), 1024 * np.array([-1, -1, -1, 0, 0, 1, 1, 1])
_LENGTHS = np.sqrt(_DX**2 + _DY**2)
# The actions. STEP + d goes in direction d, and also fires at the nearest enemy if that is in range.
# ATTACK + r goes for the enemy that has r nearer ones.
STAND, STEP = range(2)
ATTACK = STEP + len(_DX)
_LAYOUT = Layout(traits=3, extras=8, shift=0)
_LENGTH = 1 / (128 * POINT)
_USUAL_FRIENDS, _USUAL_ENEMIES = 8, 12


def sizes(world: Record, friends: int = _USUAL_FRIENDS, enemies: int = _USUAL_ENEMIES) -> Sizes:
    first, second = world.army_size.tolist()
    return sizes_of(_LAYOUT, (first, second), friends, enemies, ATTACK)


@inline
def units(state: Record, side: int) -> tuple[int, int]:
    return state.alive[side], state.alive[side]


@kernel
def prepare(state: Record, world: Record, side: int, roster: Record) -> None:
    scale = -_LENGTH if side else _LENGTH
    take_view(state, world, roster, scale, scale, 0)
    for owner in range(2):
        for unit in members(state.alive[owner]):
            traits = roster.traits[owner, unit, PLACE:]
            traits[0], traits[1] = state.hp[owner, unit] / 64, state.reload[owner, unit] / 8
            traits[2] = has(state.jammed[owner], unit)


@kernel
def observe(state: Record, world: Record, side: int, unit: int, roster: Record, observation: Floats) -> None:
    """The extras: the values that all marines share, and the way to the nearest sheep."""
    observation[0], observation[1] = world.reach * _LENGTH, world.speed / (4 * POINT)
    observation[2], observation[3] = (world.min_damage + world.max_damage) / 32, world.armour / 8
    observation[4], observation[5] = world.cooldown / 8, world.radius * _LENGTH
    if state.alive[SHEEP]:
        x, y = state.x[side, unit], state.y[side, unit]
        sheep = nearest(state, SHEEP, x, y)
        observation[6] = (state.x[SHEEP, sheep] - x) * roster.scale_x
        observation[7] = (state.y[SHEEP, sheep] - y) * roster.scale_y
    describe(state, side, unit, world.reach**2, roster, _LAYOUT, observation)


@kernel
def allow(state: Record, world: Record, side: int, unit: int, mask: Mask) -> None:
    mask[: ATTACK + count(state.alive[1 - side])].fill(1)


@kernel
def act(state: Record, world: Record, orders: Record, side: int, unit: int, action: int) -> None:
    enemy, turn = nth_enemy(state, side, unit, max(action - ATTACK, 0), _LAYOUT), 1 - 2 * side
    if action >= ATTACK:
        attack(state, world, orders, side, unit, enemy)
    elif action >= STEP:
        step(orders, unit, turn * _DX[action - STEP], turn * _DY[action - STEP])
        fire(orders, unit, enemy if in_range(state, world, side, unit, enemy) else NOBODY)
    else:
        step(orders, unit, 0, 0)
        fire(orders, unit, NOBODY)


@kernel
def action_of(state: Record, after: Record, world: Record, orders: Record, side: int, unit: int, mask: Mask) -> int:
    """A walk that is not straight at a listed enemy stands as a step in the nearest direction."""
    dx, dy, target = orders.dx[unit], orders.dy[unit], orders.target[unit]
    if dx == 0 and dy == 0:
        if target == NOBODY or not in_range(state, world, side, unit, target):
            return STAND
        return min(ATTACK + rank_of(state, side, unit, target, _LAYOUT), len(mask) - 1)
    for enemy in members(state.alive[1 - side]):
        x, y = state.x[1 - side, enemy] - state.x[side, unit], state.y[1 - side, enemy] - state.y[side, unit]
        if x == dx and y == dy and not in_range(state, world, side, unit, enemy):
            action = ATTACK + rank_of(state, side, unit, enemy, _LAYOUT)
            if action < len(mask):
                return action
    best = (-np.inf, STAND)
    for direction in range(len(_DX)):
        along = (1 - 2 * side) * (dx * _DX[direction] + dy * _DY[direction]) / _LENGTHS[direction]
        best = (along, STEP + direction) if along > best[0] else best
    return best[1]


@kernel
def survey(state: Record, world: Record, side: int, roster: Record, values: Floats) -> None:
    list_armies(state, side, roster, _LAYOUT, values)


@kernel
def advantage(state: Record, world: Record, result: Record) -> float:
    return lead_in_hp(state, world.army_size[0] * world.army_hp[0], world.army_size[1] * world.army_hp[1])


ENCODING = Encoding(
    sizes=sizes,
    units=units,
    prepare=prepare,
    observe=observe,
    allow=allow,
    act=act,
    action_of=action_of,
    survey=survey,
    advantage=advantage,
)
