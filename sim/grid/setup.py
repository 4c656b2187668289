"""The start of a match: armies put on their tiles, and for a drawn scenario the map and armies themselves."""

from ..dice import below, roll
from ..kernel import Record, inline, kernel
from . import tiles
from .state import ARMY_SIZE, KIND, MAX_TYPES, MAX_UNITS, NEVER, PLACE, ROCK, SLOT, VALUE

_ATTEMPTS_PER_ROCK = 8


@kernel
def deploy(state: Record, world: Record, seed: int) -> None:
    """Fill the state from the world. Slots are shuffled, so that their order favours neither side."""
    state.tick = 0
    tiles.copy(world.ground, state.free)
    for side in range(2):
        for unit in range(MAX_UNITS):
            state.ready_at[side, unit] = NEVER
            state.hp[side, unit] = state.x[side, unit] = state.y[side, unit] = state.kind[side, unit] = 0
        state.alive[side] = state.ready[side] = (1 << world.army_size[side]) - 1
        state.holding[side] = state.detouring[side] = state.start_hp[side] = 0
        for unit in range(world.army_size[side]):
            start = world.starts[side, unit]
            hp = world.types[side, start.kind].hp
            slot = below(roll(seed, 0, side * MAX_UNITS + unit, SLOT), unit + 1)
            for values in (state.x[side], state.y[side], state.kind[side]):
                values[unit] = values[slot]
            state.hp[side, unit] = state.hp[side, slot]
            state.x[side, slot], state.y[side, slot], state.kind[side, slot] = start.x, start.y, start.kind
            state.hp[side, slot], state.ready_at[side, unit] = hp, 0
            state.start_hp[side] += hp
            tiles.remove(state.free, start.x, start.y)


@kernel
def draw_world(world: Record, scratch: Record, seed: int) -> None:
    """Draw armies and rocks that a half turn maps onto each other, with a way between any two units."""
    taken = scratch.before
    _draw_types(world, seed)
    _draw_armies(world, taken, seed)
    attempt = 0
    while True:
        for line in range(world.height):
            world.ground[line + 1] = tiles.span(0, world.width - 1)
        # Where rocks nearly always cut the map in two, fewer and fewer are thrown.
        for rock in range(world.rock_pairs - attempt // _ATTEMPTS_PER_ROCK):
            y, x = divmod(below(roll(seed, attempt, rock, ROCK), world.width * world.height), world.width)
            if not tiles.holds(taken, x, y):
                tiles.remove(world.ground, x, y)
                tiles.remove(world.ground, world.width - 1 - x, world.height - 1 - y)
        if _connected(world, taken, scratch.reached):
            return
        attempt += 1


@kernel
def _draw_types(world: Record, seed: int) -> None:
    """Both sides get the same values."""
    for index in range(MAX_TYPES):
        low, high, key = world.lowest[index], world.highest[index], roll(seed, 0, index, VALUE)
        for side in range(2):
            kind = world.types[side, index]
            kind.hp = _draw_value(kind.hp, low.hp, high.hp, key, 0)
            kind.armour = _draw_value(kind.armour, low.armour, high.armour, key, 1)
            kind.damage = _draw_value(kind.damage, low.damage, high.damage, key, 2)
            kind.piercing = _draw_value(kind.piercing, low.piercing, high.piercing, key, 3)
            kind.range = _draw_value(kind.range, low.range, high.range, key, 4)
            kind.step_cycles = _draw_value(kind.step_cycles, low.step_cycles, high.step_cycles, key, 5)
            kind.attack_cycles = _draw_value(kind.attack_cycles, low.attack_cycles, high.attack_cycles, key, 6)


@kernel
def _draw_value(fixed: int, low: int, high: int, key: int, number: int) -> int:
    """A value's chance goes as 1 / (1 + value), so 20 to 40 is about as likely as 100 to 200."""
    attempt = 0
    while high:
        value = low + below(roll(key, 2 * attempt, number, VALUE), high - low + 1)
        if below(roll(key, 2 * attempt + 1, number, VALUE), value + 1) <= low:
            return value
        attempt += 1
    return fixed


@inline
def home_width(width: int) -> int:
    """How many columns at its own end of the map a drawn army starts in."""
    return width // 4


@kernel
def _draw_armies(world: Record, taken: tiles.Rows, seed: int) -> None:
    size = world.min_units + below(roll(seed, 0, 0, ARMY_SIZE), world.max_units - world.min_units + 1)
    world.army_size[0] = world.army_size[1] = size
    columns = home_width(world.width)
    taken.fill(0)
    unit = attempt = 0
    while unit < size:
        y, x = divmod(below(roll(seed, attempt, unit, PLACE), columns * world.height), columns)
        attempt += 1
        if not tiles.holds(taken, x, y):
            kind = _draw_kind(world, roll(seed, 0, unit, KIND))
            for side in range(2):
                start = world.starts[side, unit]
                start.x, start.y, start.kind = x, y, kind
                tiles.add(taken, x, y)
                x, y = world.width - 1 - x, world.height - 1 - y
            unit += 1


@inline
def _draw_kind(world: Record, rolled: int) -> int:
    ticket = below(rolled, world.shares.sum())
    for kind in range(MAX_TYPES):
        ticket -= world.shares[kind]
        if ticket < 0:
            break
    return kind


@kernel
def _connected(world: Record, units: tiles.Rows, reached: tiles.Rows) -> bool:
    reached.fill(0)
    tiles.add(reached, world.starts[0, 0].x, world.starts[0, 0].y)
    while tiles.spread(reached, world.ground, 0, world.height - 1):
        pass
    cut_off = False
    for row in range(len(units)):
        cut_off |= units[row] & ~reached[row] != 0
    return not cut_off
