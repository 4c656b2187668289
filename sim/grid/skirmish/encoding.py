"""The observations and actions of `skirmish`. Side 1 sees the map after a half turn."""

from ...bits import count, has, members
from ...encoding import Encoding, Floats, Mask, Sizes
from ...kernel import Record, inline, kernel, sign
from ...neighbours import PLACE, Layout, list_armies, nth_enemy, rank_of, sizes_of, take_view
from .. import state as grid
from ..encoding import DIRECTIONS, SHIFT, STEPS, TILE, TRAITS, advantage, describe_unit, note_traits
from ..state import attack, hold, move, unit_type
from ..tiles import STEP_X, STEP_Y, steps_into

# The actions. STEP + d goes in direction d, and ATTACK + r goes for the enemy that has r nearer ones.
WAIT, HOLD, STEP = range(3)
ATTACK = STEP + DIRECTIONS
_LAYOUT = Layout(TRAITS, extras=DIRECTIONS, shift=SHIFT)
_CYCLE = 1 / 32


def sizes(world: Record, friends: int | None = None, enemies: int | None = None) -> Sizes:
    first, second = [int(world.max_units)] * 2 if world.drawn else world.army_size.tolist()
    friends = max(first, second) - 1 if friends is None else friends
    return sizes_of(_LAYOUT, (first, second), friends, max(first, second) if enemies is None else enemies, ATTACK)


@inline
def units(state: Record, side: int) -> tuple[int, int]:
    return state.alive[side], state.ready[side]


@kernel
def prepare(state: Record, world: Record, side: int, roster: Record) -> None:
    scale = -TILE if side else TILE
    take_view(state, world, roster, scale, scale, 1)
    note_traits(state, world, roster, _CYCLE)
    for owner in range(2):
        for unit in members(state.alive[owner]):
            roster.traits[owner, unit, PLACE + TRAITS - 1] = unit_type(state, world, owner, unit).piercing / 16


@inline
def _step(side: int, direction: int) -> int:
    return int(STEPS[DIRECTIONS - 1 - direction if side else direction])


@inline
def _mark_free_tiles(state: Record, side: int, unit: int, marks: Floats | Mask) -> None:
    free = steps_into(state.free, state.x[side, unit], state.y[side, unit])
    for direction in range(DIRECTIONS):
        marks[direction] = has(free, _step(side, direction))


@kernel
def observe(state: Record, world: Record, side: int, unit: int, roster: Record, observation: Floats) -> None:
    _mark_free_tiles(state, side, unit, observation)
    describe_unit(state, world, side, unit, roster, _LAYOUT, observation)


@kernel
def allow(state: Record, world: Record, side: int, unit: int, mask: Mask) -> None:
    mask[WAIT] = mask[HOLD] = 1
    _mark_free_tiles(state, side, unit, mask[STEP:])
    mask[ATTACK : ATTACK + count(state.alive[1 - side])].fill(1)


@kernel
def act(state: Record, world: Record, orders: Record, side: int, unit: int, action: int) -> None:
    if action >= ATTACK:
        attack(orders, unit, nth_enemy(state, side, unit, action - ATTACK, _LAYOUT))
    elif action >= STEP:
        step = _step(side, action - STEP)
        move(orders, unit, state.x[side, unit] + STEP_X[step], state.y[side, unit] + STEP_Y[step])
    elif action == HOLD:
        hold(orders, unit)
    else:
        orders.verb[unit] = grid.WAIT


@kernel
def action_of(state: Record, after: Record, world: Record, orders: Record, side: int, unit: int, mask: Mask) -> int:
    """A move to a far tile stands as the step that it led to, and a blow at an unlisted enemy as one at the last."""
    verb, x, y = orders.verb[unit], state.x[side, unit], state.y[side, unit]
    if verb == grid.ATTACK:
        return min(ATTACK + rank_of(state, side, unit, orders.target[unit], _LAYOUT), len(mask) - 1)
    if verb == grid.MOVE:
        dx, dy = orders.x[unit] - x, orders.y[unit] - y
        if max(abs(dx), abs(dy)) > 1:
            dx, dy = after.x[side, unit] - x, after.y[side, unit] - y
        for direction in range(DIRECTIONS):
            if _step(side, direction) == 3 * sign(dy) + sign(dx) + 4 and mask[STEP + direction]:
                return STEP + direction
    return WAIT if verb == grid.WAIT else HOLD


@kernel
def survey(state: Record, world: Record, side: int, roster: Record, values: Floats) -> None:
    list_armies(state, side, roster, _LAYOUT, values)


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
    shares_scratch=True,
)
