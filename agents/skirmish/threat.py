"""The 20 x 20 snapshot around a squad, and its units' threat values (the thesis's equations 5.2 to 5.5)."""

import math
from collections.abc import Iterator

import numpy as np

from ...sim.bits import count, members
from ...sim.grid.state import MAX_TYPES, MAX_UNITS, unit_type
from ...sim.kernel import Record, inline, kernel, root32
from ...sim.match import Bytes, Params, new_record
from ...sim.scene import Piece
from .targets import delay

SIZE = 20
_SPEED_TIMES_STEP = 160  # Wargus gives a unit that steps in 16 cycles the speed 10
# A power of two: a library's powers differ between machines, and square roots do not.
_KNOTS = 64
_LONGEST_DELAY = 10_000
_BY_DELAY = (1 / np.cbrt(np.arange(1, _LONGEST_DELAY + 2))).astype(np.float32)
_BY_GAP = (1 / np.sqrt(np.arange(1, 200))).astype(np.float32)
_FAR = 90**2
_LABEL_RADIUS = 0.22

SNAPSHOT = np.dtype(
    [
        ("left", "i8"),
        ("top", "i8"),
        ("inside", "i8", 2),
        ("threat", "f4", (2, MAX_UNITS)),  # from 0 to 1 for both sides
        ("nearest", "i4", (2, MAX_UNITS)),  # squared distances
        ("by_health", "f4", (2, MAX_TYPES, _KNOTS + 2)),
    ],
    align=True,
)


@inline
def _worth(kind: Record) -> float:
    """Equation 5.2, with 1 added to the armour. Below 1, wounds would raise a threat."""
    strike = kind.range * (kind.damage + kind.piercing) / kind.attack_cycles
    return float(max(strike * (kind.armour + 1) * _SPEED_TIMES_STEP / kind.step_cycles * kind.hp, 1.0))


@kernel
def tabulate(world: Record, snapshot: Record) -> None:
    """Each type's worth to the power of 1 + health, as a share of the most that a unit of this scenario can have."""
    most, kinds = 1.0, 0
    for side in range(2):
        for unit in range(world.army_size[side]):
            kinds |= 1 << side * MAX_TYPES + world.starts[side, unit].kind
        for kind in range(MAX_TYPES if world.drawn else 0):
            kinds |= (world.shares[kind] > 0) << side * MAX_TYPES + kind
    for kind in members(kinds):
        most = max(most, _worth(world.types[divmod(kind, MAX_TYPES)]))
    for kind in members(kinds):
        growth = worth = _worth(world.types[divmod(kind, MAX_TYPES)])
        for _ in members(_KNOTS - 1):
            growth = math.sqrt(growth)
        value = worth / (most * most)
        for knot in range(_KNOTS + 2):
            snapshot.by_health[kind // MAX_TYPES, kind % MAX_TYPES, knot] = value
            value *= growth


@inline
def centre(state: Record, snapshot: Record, side: int, rolled: int) -> None:
    """Lay the snapshot over a side's units. Where two places are equally central, the dice choose."""
    x = y = 0
    for unit in members(state.alive[side]):
        x, y = x + state.x[side, unit], y + state.y[side, unit]
    size = count(state.alive[side])
    snapshot.left = (x - (rolled & 1)) // size - (SIZE // 2 - 1)
    snapshot.top = (y - (rolled >> 1 & 1)) // size - (SIZE // 2 - 1)


@inline
def place(state: Record, snapshot: Record, side: int, unit: int) -> tuple[int, int]:
    return state.x[side, unit] - snapshot.left, state.y[side, unit] - snapshot.top


@kernel
def find_inside(state: Record, snapshot: Record) -> None:
    for side in range(2):
        inside = 0
        for unit in members(state.alive[side]):
            x, y = place(state, snapshot, side, unit)
            inside |= (0 <= x < SIZE and 0 <= y < SIZE) << unit
        snapshot.inside[side] = inside


@kernel
def measure(state: Record, world: Record, snapshot: Record) -> None:
    """Find the units inside and their threat values, which are all of the threat matrix that is not zero."""
    find_inside(state, snapshot)
    for enemy in range(MAX_UNITS):
        snapshot.nearest[1, enemy] = _FAR if state.alive[0] else 0
    for unit in members(state.alive[0]):
        nearest = _FAR if state.alive[1] else 0
        for enemy in members(state.alive[1]):
            dx, dy = state.x[0, unit] - state.x[1, enemy], state.y[0, unit] - state.y[1, enemy]
            nearest = min(nearest, dx * dx + dy * dy)
            snapshot.nearest[1, enemy] = min(snapshot.nearest[1, enemy], dx * dx + dy * dy)
        snapshot.nearest[0, unit] = nearest
    for side in range(2):
        for unit in members(snapshot.inside[side]):
            kind = unit_type(state, world, side, unit)
            health = np.float32(state.hp[side, unit] * _KNOTS) / np.float32(kind.hp)
            knot = np.uint8(health)
            curve = snapshot.by_health[side, np.uint8(state.kind[side, unit])]
            value = curve[knot] + (health - np.float32(knot)) * (curve[knot + np.uint8(1)] - curve[knot])
            gap = max(int(root32(snapshot.nearest[side, unit])) - kind.range, 0)
            snapshot.threat[side, unit] = (
                value * _BY_GAP[np.uint8(gap)] * _BY_DELAY[np.uint16(delay(state, side, unit))]
            )


@inline
def threat_sum(snapshot: Record, side: int) -> float:
    total = 0.0
    for unit in members(snapshot.inside[side]):
        total += snapshot.threat[side, unit]
    for enemy in members(snapshot.inside[1 - side]):
        total -= snapshot.threat[1 - side, enemy]
    return total


def threat_labels(state: Record, world: Record, side: int, params: Params, memory: Bytes) -> Iterator[Piece]:
    """For replays: the threat matrix in hundredths, at the corner of each unit's tile."""
    snapshot = new_record(SNAPSHOT)
    tabulate(world, snapshot)
    centre(state, snapshot, side, 0)
    measure(state, world, snapshot)
    for owner in range(2):
        for unit in members(snapshot.inside[owner]):
            x, y, value = state.x[owner, unit] + 1, state.y[owner, unit] + 1, snapshot.threat[owner, unit]
            yield Piece(
                owner, float(x), float(y), _LABEL_RADIUS, text=f"{100 * value:.{int(value < 0.1)}f}", is_tile=True
            )
