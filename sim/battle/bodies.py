"""Solid bodies: who is in the way, and how marines and sheep move.

The index cuts the field into columns and rows at least a body wide. For each, and for both sides and the sheep, it
holds the set of bodies that stand before it. The bodies in a run of columns or rows are then the difference of two
sets, and a step changes only two sets on each axis.
"""

import numpy as np

from ..bits import has, members
from ..dice import below, roll
from ..kernel import Record, inline, int32, kernel, root32
from .state import GRAVE, MAX_UNITS, SHEEP, WANDER

_DIAGONAL = 0.7071
# A sheep rests, or takes one of eight headings.
_WANDER_X = np.array([0, 1, _DIAGONAL, 0, -_DIAGONAL, -1, -_DIAGONAL, 0, _DIAGONAL])
_WANDER_Y = np.array([0, 0, _DIAGONAL, 1, _DIAGONAL, 0, -_DIAGONAL, -1, -_DIAGONAL])


@inline
def _strip(world: Record, coordinate: int) -> int:
    """The column or row of a coordinate. Number 0 lies outside the field, so that all others have one before them."""
    return int(coordinate >> world.cell_shift) + 1


@inline
def _toggle_body(state: Record, world: Record, scratch: Record, side: int, unit: int) -> None:
    _toggle(scratch.columns[side], _strip(world, state.x[side, unit]), unit)
    _toggle(scratch.rows[side], _strip(world, state.y[side, unit]), unit)


@inline
def _toggle(before: Record, strip: int, unit: int) -> None:
    for later in range(strip + 1, len(before)):
        before[np.uint64(later)] ^= 1 << unit


@kernel
def empty_field(state: Record, scratch: Record) -> None:
    for side in range(3):
        state.alive[side] = 0
        state.x[side].fill(GRAVE)
        state.y[side].fill(GRAVE)
    scratch.columns.fill(0)
    scratch.rows.fill(0)


@kernel
def index_all(state: Record, world: Record, scratch: Record) -> None:
    for side in range(3):
        _index_axis(world, scratch.columns[side], state.x[side], state.alive[side])
        _index_axis(world, scratch.rows[side], state.y[side], state.alive[side])


@kernel
def _index_axis(world: Record, before: Record, coordinates: Record, units: int) -> None:
    before.fill(0)
    for unit in members(units):
        before[_strip(world, coordinates[unit]) + 1] |= 1 << unit
    passed = 0
    for strip in range(len(before)):
        passed = before[strip] = passed | before[strip]


@kernel
def add(state: Record, world: Record, scratch: Record, side: int, unit: int, x: int, y: int) -> None:
    state.alive[side] |= 1 << unit
    state.x[side, unit], state.y[side, unit] = x, y
    _toggle_body(state, world, scratch, side, unit)


@kernel
def remove(state: Record, world: Record, scratch: Record, side: int, unit: int) -> None:
    _toggle_body(state, world, scratch, side, unit)
    state.alive[side] &= ~(1 << unit)
    state.x[side, unit] = state.y[side, unit] = GRAVE


@inline
def is_free(state: Record, world: Record, scratch: Record, side: int, unit: int, x: int, y: int) -> bool:
    """Whether the body would touch no other at a place on the field."""
    column, row, diameter = _strip(world, x), _strip(world, y), 2 * world.radius
    for others in range(3):
        near = _around(scratch.columns, others, column) & _around(scratch.rows, others, row)
        for other in members(near & ~((others == side) << unit)):
            if (state.x[others, other] - x) ** 2 + (state.y[others, other] - y) ** 2 < diameter**2:
                return False
    return True


@inline
def _around(before: Record, side: int, strip: int) -> int:
    """The side's bodies in a column or row, or in the next one on either side."""
    return int(before[side, np.uint64(strip + 2)] & ~before[side, np.uint64(strip - 1)])


@inline
def _enter(before: Record, side: int, strip: int, unit: int) -> None:
    """No step is longer than a strip is wide, so the body's bit is already right in all other sets."""
    before[side, np.uint64(strip)] &= ~(1 << unit)
    before[side, np.uint64(strip + 1)] |= 1 << unit


@inline
def _try_place(state: Record, world: Record, scratch: Record, side: int, unit: int, x: int, y: int) -> bool:
    if not is_free(state, world, scratch, side, unit, x, y):
        return False
    column, row = _strip(world, x), _strip(world, y)
    _enter(scratch.columns, side, column, unit)
    _enter(scratch.rows, side, row, unit)
    state.x[side, unit], state.y[side, unit] = x, y
    return True


@inline
def _within(coordinate: int, size: int, radius: int) -> int:
    return min(max(int32(coordinate), int32(radius)), int32(size - radius))


@inline
def _try_step(state: Record, world: Record, scratch: Record, side: int, unit: int, dx: int, dy: int) -> bool:
    x = _within(state.x[side, unit] + dx, world.width, world.radius)
    y = _within(state.y[side, unit] + dy, world.height, world.radius)
    return _try_place(state, world, scratch, side, unit, x, y)


@inline
def _plan_steps(state: Record, world: Record, orders: Record, scratch: Record, side: int) -> int:
    """Where each order leads, cut to top speed and to the field. Returns the set of units that are told to move."""
    speed, width, height, radius = np.float32(world.speed), world.width, world.height, world.radius
    # Short loops overlap their slow roots and divisions better than one long one.
    for unit in range(MAX_UNITS):
        dx, dy = orders.dx[unit], orders.dy[unit]
        scratch.scale[unit] = speed / max(root32(int32(int32(dx * dx) + int32(dy * dy))), speed)
    for unit in range(MAX_UNITS):
        dx, dy = np.float32(orders.dx[unit]), np.float32(orders.dy[unit])
        scratch.x[unit] = _within(state.x[side, unit] + int32(dx * scratch.scale[unit]), width, radius)
        scratch.y[unit] = _within(state.y[side, unit] + int32(dy * scratch.scale[unit]), height, radius)
    moving = 0
    for unit in range(MAX_UNITS):
        moving |= (orders.dx[unit] | orders.dy[unit] != 0) << unit
    return moving


@kernel
def march(state: Record, world: Record, orders: Record, scratch: Record, side: int) -> None:
    """Move one side's marines. A blocked one turns by 45°, then by 90°; failing both, it is jammed."""
    side &= 1  # spares Numba's checks for negative indices
    moving = _plan_steps(state, world, orders, scratch, side) & state.alive[side] & ~state.jammed[side]
    # Compiled once for each side, the loop has fixed addresses, and so enough registers.
    if side:
        _take_steps(state, world, scratch, 1, moving)
    else:
        _take_steps(state, world, scratch, 0, moving)


@inline
def _take_steps(state: Record, world: Record, scratch: Record, side: int, moving: int) -> None:
    for unit in members(moving):
        if not _try_place(state, world, scratch, side, unit, scratch.x[unit], scratch.y[unit]):
            _sidestep(state, world, scratch, side, unit)


@kernel
def _sidestep(state: Record, world: Record, scratch: Record, side: int, unit: int) -> None:
    side, unit = side & 1, unit & MAX_UNITS - 1
    dx, dy = scratch.x[unit] - state.x[side, unit], scratch.y[unit] - state.y[side, unit]
    turn = 1 if has(state.clockwise[side], unit) else -1
    aside_x, aside_y = -turn * dy, turn * dx
    half_x, half_y = int((dx + aside_x) * _DIAGONAL), int((dy + aside_y) * _DIAGONAL)
    if not (
        _try_step(state, world, scratch, side, unit, half_x, half_y)
        or _try_step(state, world, scratch, side, unit, aside_x, aside_y)
    ):
        state.clockwise[side] ^= 1 << unit
        state.jammed[side] |= 1 << unit


@kernel
def graze(state: Record, world: Record, scratch: Record, seed: int) -> None:
    spell = state.tick // world.sheep_turn
    for sheep in members(state.alive[SHEEP]):
        heading = below(roll(seed, spell, sheep, WANDER), len(_WANDER_X))
        dx, dy = int(_WANDER_X[heading] * world.sheep_step), int(_WANDER_Y[heading] * world.sheep_step)
        _try_step(state, world, scratch, SHEEP, sheep, dx, dy)
