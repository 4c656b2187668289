"""One cycle of tile combat: both sides' orders are carried out together, and time jumps to the next ready unit."""

from ..bits import has, members
from ..dice import below, roll
from ..kernel import Record, inline, int64, kernel
from . import tiles
from .routes import open_steps, straightest
from .state import ATTACK, BLOW, CONTEST, HOLD, MAX_UNITS, MOVE, NEVER, STEP, WAIT, damage_range, distance, unit_type
from .tiles import STEP_X, STEP_Y

# A holding unit is asked again after a second even if nothing has changed.
LONGEST_HOLD = 30


@inline
def legal(state: Record, world: Record, orders: Record, side: int) -> bool:
    for unit in members(state.ready[side]):
        verb = orders.verb[unit]
        if verb == ATTACK:
            allowed = 0 <= orders.target[unit] < MAX_UNITS and has(state.alive[1 - side], orders.target[unit])
        elif verb == MOVE:
            allowed = 0 <= orders.x[unit] < world.width and 0 <= orders.y[unit] < world.height
        else:
            allowed = WAIT <= verb <= HOLD
        if not allowed:
            return False
    return True


@inline
def clear(orders: Record) -> None:
    for side in range(2):
        for unit in range(MAX_UNITS):
            orders[side].verb[unit] = WAIT


@kernel
def advance(state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
    fatal = False
    for side in range(2):
        fatal |= _carry_out(state, world, orders[side], scratch, side, seed)
    stepped = scratch.stepping[0] | scratch.stepping[1] != 0
    if stepped:
        _take_steps(state, scratch, seed)
    if fatal:
        _bury(state)
    if stepped or fatal:
        _wake(state)
    clear(orders)
    _jump(state, world)


@inline
def _carry_out(state: Record, world: Record, orders: Record, scratch: Record, side: int, seed: int) -> bool:
    """Land one side's blows and choose its steps, moving nobody yet. True if a blow was fatal."""
    fatal = False
    scratch.stepping[side] = 0
    state.holding[side] &= ~state.ready[side]
    for unit in members(state.ready[side]):
        verb, enemy, kind = orders.verb[unit], orders.target[unit] & 31, unit_type(state, world, side, unit)
        if verb == WAIT:
            cycles = 1
        elif verb == ATTACK and distance(state, side, unit, enemy) <= kind.range:
            least, most = damage_range(state, world, side, unit, enemy)
            damage = least + below(roll(seed, state.tick, side * MAX_UNITS + unit, BLOW), most - least + 1)
            state.hp[1 - side, enemy] = max(state.hp[1 - side, enemy] - damage, 0)
            fatal |= state.hp[1 - side, enemy] == 0
            state.detouring[side] &= ~(1 << unit)
            cycles = kind.attack_cycles
        elif verb != HOLD and _claim_step(state, world, orders, scratch, side, unit, seed):
            cycles = kind.step_cycles
        else:
            state.holding[side] |= 1 << unit
            cycles = LONGEST_HOLD
        state.ready_at[side, unit] = state.tick + cycles
    # Friends see each other's claims; the enemy must not.
    for unit in members(scratch.stepping[side]):
        tiles.add(state.free, scratch.step_x[side, unit], scratch.step_y[side, unit])
    return fatal


@inline
def _claim_step(state: Record, world: Record, orders: Record, scratch: Record, side: int, unit: int, seed: int) -> bool:
    if orders.verb[unit] == ATTACK:
        enemy = orders.target[unit] & 31
        goal_x, goal_y = int64(state.x[1 - side, enemy]), int64(state.y[1 - side, enemy])
        reach = int64(unit_type(state, world, side, unit).range)
    else:
        goal_x, goal_y = int64(orders.x[unit]), int64(orders.y[unit])
        reach = int64(not tiles.holds(state.free, goal_x, goal_y))
    steps = open_steps(state, world, scratch, side, unit, (goal_x, goal_y, reach))
    if not steps:
        return False
    x, y = state.x[side, unit], state.y[side, unit]
    step = straightest(steps, goal_x - x, goal_y - y, roll(seed, state.tick, side * MAX_UNITS + unit, STEP))
    x, y = x + STEP_X[step], y + STEP_Y[step]
    scratch.step_x[side, unit], scratch.step_y[side, unit] = x, y
    scratch.stepping[side] |= 1 << unit
    tiles.remove(state.free, x, y)
    return True


@inline
def _take_steps(state: Record, scratch: Record, seed: int) -> None:
    # The dice say which side goes first, and so gets any tile that both have claimed. The loser stands for a cycle.
    first = roll(seed, state.tick, 0, CONTEST) & 1 if scratch.stepping[0] and scratch.stepping[1] else 0
    for turn in range(2):
        side = turn ^ first
        for unit in members(scratch.stepping[side]):
            x, y = scratch.step_x[side, unit], scratch.step_y[side, unit]
            if tiles.holds(state.free, x, y):
                tiles.add(state.free, state.x[side, unit], state.y[side, unit])
                tiles.remove(state.free, x, y)
                state.x[side, unit], state.y[side, unit] = x, y
            else:
                state.ready_at[side, unit] = state.tick + 1


@inline
def _bury(state: Record) -> None:
    for side in range(2):
        for unit in members(state.alive[side]):
            if state.hp[side, unit] == 0:
                state.alive[side] &= ~(1 << unit)
                state.holding[side] &= ~(1 << unit)
                state.ready_at[side, unit] = NEVER
                tiles.add(state.free, state.x[side, unit], state.y[side, unit])


@inline
def _wake(state: Record) -> None:
    for side in range(2):
        for unit in members(state.holding[side]):
            state.ready_at[side, unit] = state.tick + 1
        state.holding[side] = 0


@inline
def _jump(state: Record, world: Record) -> None:
    if not (state.alive[0] and state.alive[1]):
        return
    soonest0, first0 = _next_ready(state, 0, world.time_limit)
    soonest1, first1 = _next_ready(state, 1, soonest0)
    state.tick = soonest1
    state.ready[0], state.ready[1] = first0 if soonest0 == soonest1 else 0, first1


@inline
def _next_ready(state: Record, side: int, latest: int) -> tuple[int, int]:
    """The first cycle, up to `latest`, in which any of the side's units is ready, and the set of those that are."""
    soonest, first = latest, 0
    # A loop over all 32 slots is too short to be vectorised: it would be unrolled, at several times the cost.
    for unit in members(state.alive[side]):
        cycle = int64(state.ready_at[side, unit])
        first = (first if soonest <= cycle else 0) | (cycle <= soonest) << unit
        soonest = min(soonest, cycle)
    return soonest, first
