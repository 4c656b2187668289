"""Solid bodies: who is in the way, and how marines and sheep move.

The index cuts the field into columns and rows at least a body wide. Each holds, for both sides and the sheep, the set
of bodies in it or next to it, so one AND of a column and a row finds all that can touch a place.
"""

import numpy as np

from ..bits import has, members
from ..dice import below, roll
from ..kernel import Record, inline, int32, kernel, root32
from .state import GRAVE, MAX_UNITS, SHEEP, WANDER, flagged, square_to

_DIAGONAL = 0.7071
# A sheep rests, or takes one of eight headings.
_WANDER_X = np.array([0, 1, _DIAGONAL, 0, -_DIAGONAL, -1, -_DIAGONAL, 0, _DIAGONAL])
_WANDER_Y = np.array([0, 0, _DIAGONAL, 1, _DIAGONAL, 0, -_DIAGONAL, -1, -_DIAGONAL])


@inline
def _toggle(strips: Record, cell: int, side: int, unit: int) -> None:
    for strip in range(3):
        strips[np.uint64(cell + strip), np.uint64(side)] ^= 1 << unit


@inline
def _toggle_body(state: Record, world: Record, scratch: Record, side: int, unit: int) -> None:
    _toggle(scratch.columns, state.x[side, unit] >> world.cell_shift, side, unit)
    _toggle(scratch.rows, state.y[side, unit] >> world.cell_shift, side, unit)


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
    scratch.columns.fill(0)
    scratch.rows.fill(0)
    for side in range(3):
        for unit in members(state.alive[side]):
            _toggle_body(state, world, scratch, side, unit)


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
    column, row = np.uint64((x >> world.cell_shift) + 1), np.uint64((y >> world.cell_shift) + 1)
    for others in range(3):
        near = scratch.columns[column, others] & scratch.rows[row, others] & ~((others == side) << unit)
        for other in members(near):
            if square_to(state, others, other, x, y) < 4 * world.radius**2:
                return False
    return True


@inline
def _shift(strips: Record, old: int, new: int, side: int, unit: int) -> None:
    """No step is longer than a cell. A branch on whether the cell changes would often be mispredicted."""
    low, change = np.uint64(min(old, new)), ((old ^ new) & 1) << unit
    strips[low, np.uint64(side)] ^= change
    strips[low + np.uint64(3), np.uint64(side)] ^= change


@inline
def _try_place(state: Record, world: Record, scratch: Record, side: int, unit: int, x: int, y: int) -> bool:
    if not is_free(state, world, scratch, side, unit, x, y):
        return False
    shift = world.cell_shift
    _shift(scratch.columns, state.x[side, unit] >> shift, x >> shift, side, unit)
    _shift(scratch.rows, state.y[side, unit] >> shift, y >> shift, side, unit)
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


@kernel
def plan_steps(state: Record, world: Record, orders: Record, scratch: Record, side: int) -> int:
    """Where each order leads, cut to top speed and to the field. Returns the set of units that are told to move."""
    speed, width, height, radius = np.float32(world.speed), world.width, world.height, world.radius
    for unit in range(MAX_UNITS):
        dx, dy = orders.dx[unit], orders.dy[unit]
        scale = speed / max(root32(int32(int32(dx * dx) + int32(dy * dy))), speed)
        scratch.x[unit] = _within(state.x[side, unit] + int32(np.float32(dx) * scale), width, radius)
        scratch.y[unit] = _within(state.y[side, unit] + int32(np.float32(dy) * scale), height, radius)
        scratch.flags[unit] = (dx != 0) | (dy != 0)
    return flagged(scratch.flags)


@kernel
def march(state: Record, world: Record, orders: Record, scratch: Record, side: int) -> None:
    """Move one side's marines. A blocked one turns by 45°, then by 90°; failing both, it is jammed."""
    side &= 1  # spares Numba's checks for negative indices
    for unit in members(plan_steps(state, world, orders, scratch, side) & state.alive[side] & ~state.jammed[side]):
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
