"""The observations and actions of `minirts`. Side 1 sees the map's mirror image, and each side only through its fog."""

from ...bits import count, members
from ...encoding import Encoding, Floats, Mask, Sizes
from ...kernel import Record, inline, int64, kernel
from ...neighbours import PLACE, Layout, list_armies, nth_enemy, rank_of, sizes_of, take_view
from ..encoding import DIRECTIONS, SHIFT, STEPS, TILE, TRAITS, advantage, describe_unit, note_traits
from ..state import unit_type
from ..tiles import STEP_X, STEP_Y
from . import state as verbs
from .state import NOBODY, attack, attack_move, defend, facing, move

STRIDE = 4  # tiles that an order in a direction leads
LANDMARKS = 12  # both headquarters, and then each lane's post and route
_GOALS = DIRECTIONS + LANDMARKS
# The actions. MOVE + g and ATTACK_MOVE + g go to goal g: the eight directions, and then the landmarks.
# ATTACK + 2r goes for the enemy that has r nearer ones, and the next action is an attack-move to its tile.
CARRY_ON, DEFEND, MOVE = range(3)
ATTACK_MOVE = MOVE + _GOALS
ATTACK = ATTACK_MOVE + _GOALS
_LAYOUT = Layout(TRAITS, extras=8, shift=SHIFT)
_CYCLE = 1 / 8
_USUALLY_LISTED = 8


def sizes(world: Record, friends: int = _USUALLY_LISTED, enemies: int = _USUALLY_LISTED) -> Sizes:
    first, second = world.army_size.tolist()
    return sizes_of(_LAYOUT, (first, second), friends, enemies, ATTACK, actions_per_enemy=2)


@inline
def units(state: Record, side: int) -> tuple[int, int]:
    return state.alive[side], state.army[side]


@kernel
def prepare(state: Record, world: Record, side: int, roster: Record) -> None:
    take_view(state, world, roster, -TILE if side else TILE, TILE, 1)
    note_traits(state, world, roster, _CYCLE)
    for owner in range(2):
        for unit in members(state.alive[owner]):
            roster.traits[owner, unit, PLACE + TRAITS - 1] = unit_type(state, world, owner, unit).sight * TILE


@kernel
def observe(state: Record, world: Record, side: int, unit: int, roster: Record, observation: Floats) -> None:
    """The extras: which order stands, the way to its goal, the headquarters' health, and the enemy's numbers."""
    order, base = state.order[side, unit], state.headquarters[side]
    observation[order - verbs.DEFEND] = 1
    if order in (verbs.MOVE, verbs.ATTACK_MOVE):
        observation[4] = (state.goal_x[side, unit] - state.x[side, unit]) * roster.scale_x
        observation[5] = (state.goal_y[side, unit] - state.y[side, unit]) * roster.scale_y
    observation[6] = state.hp[side, base] / unit_type(state, world, side, base).hp
    observation[7] = state.army_size[1 - side] / 16
    describe_unit(state, world, side, unit, roster, _LAYOUT, observation)


@inline
def _landmark(world: Record, side: int, index: int) -> tuple[int, int]:
    if index < 2:
        return int64(world.bases[side ^ index].x), int64(world.bases[side ^ index].y)
    index -= 2
    for lane in range(world.lane_count):
        if index <= world.lanes[lane].legs:
            point = world.lanes[lane].route[index - 1] if index else world.lanes[lane].post
            return facing(world, side, point.x), int64(point.y)
        index -= world.lanes[lane].legs + 1
    return NOBODY, NOBODY


@kernel
def _goal(state: Record, world: Record, side: int, unit: int, goal: int) -> tuple[int, int]:
    if goal >= DIRECTIONS:
        return _landmark(world, side, goal - DIRECTIONS)
    x = state.x[side, unit] + STRIDE * STEP_X[STEPS[goal]] * (1 - 2 * side)
    y = state.y[side, unit] + STRIDE * STEP_Y[STEPS[goal]]
    return min(max(x, 0), world.width - 1), min(max(y, 0), world.height - 1)


@kernel
def allow(state: Record, world: Record, side: int, unit: int, mask: Mask) -> None:
    goals = DIRECTIONS + 2
    for lane in range(world.lane_count):
        goals = min(goals + 1 + world.lanes[lane].legs, _GOALS)
    mask[: MOVE + goals].fill(1)
    mask[ATTACK_MOVE : ATTACK_MOVE + goals].fill(1)
    mask[ATTACK : ATTACK + 2 * count(state.alive[1 - side])].fill(1)


@kernel
def act(state: Record, world: Record, orders: Record, side: int, unit: int, action: int) -> None:
    if action >= ATTACK:
        enemy = nth_enemy(state, side, unit, (action - ATTACK) // 2, _LAYOUT)
        if (action - ATTACK) % 2:
            attack_move(orders, unit, state.x[1 - side, enemy], state.y[1 - side, enemy])
        else:
            attack(orders, unit, enemy)
    elif action >= MOVE:
        x, y = _goal(state, world, side, unit, (action - MOVE) % _GOALS)
        if action >= ATTACK_MOVE:
            attack_move(orders, unit, x, y)
        else:
            move(orders, unit, x, y)
    elif action == DEFEND:
        defend(orders, unit)
    else:
        orders.verb[unit] = verbs.CARRY_ON


@kernel
def action_of(state: Record, after: Record, world: Record, orders: Record, side: int, unit: int, mask: Mask) -> int:
    """A walk stands as the one whose goal is nearest to its own."""
    verb, x, y = orders.verb[unit], orders.x[unit], orders.y[unit]
    if verb == verbs.ATTACK:
        return min(ATTACK + 2 * rank_of(state, side, unit, orders.target[unit], _LAYOUT), len(mask) - 2)
    if verb not in (verbs.MOVE, verbs.ATTACK_MOVE):
        return DEFEND if verb == verbs.DEFEND else CARRY_ON
    first, best = MOVE if verb == verbs.MOVE else ATTACK_MOVE, (2**31, CARRY_ON)
    for goal in range(_GOALS - 1, -1, -1):  # a landmark is preferred to a direction that happens to lead there
        goal_x, goal_y = _goal(state, world, side, unit, goal)
        gap = (goal_x - x) ** 2 + (goal_y - y) ** 2
        if mask[first + goal] and gap < best[0]:
            best = gap, first + goal
    for enemy in members(state.alive[1 - side] if verb == verbs.ATTACK_MOVE else 0):
        gap = (state.x[1 - side, enemy] - x) ** 2 + (state.y[1 - side, enemy] - y) ** 2
        if gap < best[0]:
            action = ATTACK + 2 * rank_of(state, side, unit, enemy, _LAYOUT) + 1
            best = (gap, action) if action < len(mask) else best
    return best[1]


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
)
