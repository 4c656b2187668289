"""Places and directions as complex numbers: x + yj. Multiplying by a direction turns an offset to face that way."""

import numpy as np

from ...sim.battle.state import MAX_UNITS, nearest, step
from ...sim.bits import count, members
from ...sim.kernel import Record, inline, int32, kernel, root32

ORDER = np.dtype(("i4", 2 * MAX_UNITS))  # a list of units, and room for `sort_along` to work
# Standing still, and the eight directions.
COMPASS = np.array([0, 1, 0.7071 + 0.7071j, 1j, -0.7071 + 0.7071j, -1, -0.7071 - 0.7071j, -1j, 0.7071 - 0.7071j])


@inline
def place(state: Record, side: int, unit: int) -> complex:
    return complex(state.x[side, unit], state.y[side, unit])


@inline
def dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@inline
def square(vector: complex) -> float:
    return dot(vector, vector)


@inline
def length(vector: complex) -> float:
    # `abs` would call the C library, whose last digit differs between machines. Single precision is twice as fast.
    return float(np.float64(root32(square(vector))))


@inline
def scaled(vector: complex, factor: float) -> complex:
    return complex(vector.real * factor, vector.imag * factor)


@inline
def turned(vector: complex, facing: complex) -> complex:
    """The product, which Numba's own `*` would call a function for."""
    x, y = vector.real, vector.imag
    return complex(x * facing.real - y * facing.imag, x * facing.imag + y * facing.real)


@inline
def resized(vector: complex, size: float) -> complex:
    """The same direction at another length. Zero stays zero."""
    return scaled(vector, size / max(length(vector), 1e-9))


@inline
def limited(vector: complex, size: float) -> complex:
    return scaled(vector, size / max(length(vector), size))


@inline
def sideways(vector: complex, axis: complex) -> complex:
    """The part of a vector that is at right angles to `axis`."""
    return vector - scaled(axis, dot(vector, axis) / max(square(axis), 1.0))


@inline
def forward(side: int) -> complex:
    """The direction of the enemy at the start."""
    return complex(1 - 2 * side, 0)


@inline
def on_field(world: Record, spot: complex) -> complex:
    x = min(max(spot.real, world.radius), world.width - world.radius)
    return complex(x, min(max(spot.imag, world.radius), world.height - world.radius))


@kernel
def centre(state: Record, side: int, units: int) -> complex:
    x = y = 0
    for unit in members(units):
        x, y = x + state.x[side, unit], y + state.y[side, unit]
    return scaled(complex(x, y), 1 / max(count(units), 1))


@inline
def nearest_to(state: Record, world: Record, side: int, spot: complex) -> int:
    spot = on_field(world, spot)
    return nearest(state, side, int(spot.real), int(spot.imag))


@inline
def go(orders: Record, unit: int, offset: complex) -> None:
    step(orders, unit, int32(offset.real), int32(offset.imag))


@kernel
def sort_along(state: Record, side: int, units: int, direction: complex, order: Record) -> int:
    """List a set of units at the start of an ORDER, from the least far along `direction`. Returns how many."""
    direction, keys = resized(direction, 1.0), order[MAX_UNITS:]
    keys.fill(2**31 - 1)
    for unit in members(units):
        keys[unit] = int(dot(place(state, side, unit), direction)) * MAX_UNITS | unit
    # Counting the smaller keys vectorises, which makes it faster here than any comparison sort.
    for unit in members(units):
        rank = int32(0)
        for other in range(MAX_UNITS):
            rank = int32(rank + (keys[other] < keys[unit]))
        order[rank] = unit
    return count(units)


@inline
def set_of(order: Record, first: int, stop: int) -> int:
    units = 0
    for rank in range(first, stop):
        units |= 1 << order[rank]
    return units
