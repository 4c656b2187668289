"""What a side sees, and the view of the state that its agent gets."""

import numpy as np

from ...bits import has, members
from ...kernel import Record, inline, int64, kernel
from .. import tiles
from ..state import MAX_UNITS, distance, unit_type
from .state import MAX_SIGHT

_OFFSETS = np.arange(-MAX_SIGHT, MAX_SIGHT + 1)
_SQUARES = _OFFSETS**2 + _OFFSETS[:, None] ** 2
# By radius: the rows of a disc round the tile (MAX_SIGHT, MAX_SIGHT).
_DISCS = np.array(
    [((radius + 1) ** 2 > _SQUARES) @ (1 << _OFFSETS + MAX_SIGHT) for radius in range(MAX_SIGHT + 1)], np.uint64
)


@inline
def sees(state: Record, world: Record, side: int, enemy: int) -> bool:
    if not has(state.alive[1 - side], enemy):
        return False
    if world.fog:
        for unit in members(state.alive[side]):
            if distance(state, side, unit, enemy) <= unit_type(state, world, side, unit).sight:
                return True
    return not world.fog


@inline
def reveal(world: Record, visible: tiles.Rows, x: int, y: int, radius: int) -> None:
    left, right = np.uint64(max(x - MAX_SIGHT, 0)), np.uint64(max(MAX_SIGHT - x, 0))
    disc, on_map = _DISCS[np.uint8(radius)], world.ground[1]
    for line in range(max(y - radius, 0), min(y + radius + 1, world.height)):
        visible[np.uint8(line + 1)] |= disc[np.uint8(line - y + MAX_SIGHT)] << left >> right & on_map


@kernel
def light(state: Record, world: Record, side: int, visible: tiles.Rows) -> None:
    """Find the tiles that the side sees."""
    if not world.fog:
        tiles.copy(world.ground, visible)
        return
    visible.fill(0)
    for unit in members(state.alive[side]):
        sight = int64(unit_type(state, world, side, unit).sight)
        reveal(world, visible, int64(state.x[side, unit]), int64(state.y[side, unit]), sight)


@kernel
def mask(state: Record, side: int, view: Record) -> None:
    """Fill a view with the side's own units and the enemies on `view.visible`.

    Fields that are not written here stay zero, and so do the enemy's orders and ready times, fog or no fog.
    """
    view.tick, view.next_decision = state.tick, state.next_decision
    for owner in range(2):
        view.army_size[owner], view.start_hp[owner] = state.army_size[owner], state.start_hp[owner]
        view.headquarters[owner] = state.headquarters[owner]
    _show_own(state, side, view)
    _show_enemies(state, 1 - side, view)
    for row in range(len(view.free)):
        view.free[row] = state.free[row] & view.visible[row]


@inline
def _show_own(state: Record, side: int, view: Record) -> None:
    view.alive[side], view.army[side] = state.alive[side], state.army[side]
    for source, into in (
        (state.x, view.x),
        (state.y, view.y),
        (state.kind, view.kind),
        (state.order, view.order),
        (state.target, view.target),
        (state.goal_x, view.goal_x),
        (state.goal_y, view.goal_y),
    ):
        _copy(source[side], into[side])
    _copy(state.hp[side], view.hp[side])
    _copy(state.ready_at[side], view.ready_at[side])
    # Any step on the map wakes a holding unit, so whether it is still holding would give hidden steps away.
    view.ready[side] = state.ready[side] | state.holding[side]
    for unit in members(state.holding[side]):
        view.ready_at[side, unit] = state.tick


@inline
def _copy(source: Record, into: Record) -> None:
    """Eight bytes at a time."""
    tiles.copy(source.view(np.uint64), into.view(np.uint64))


@inline
def _show_enemies(state: Record, other: int, view: Record) -> None:
    xs, ys, kinds, hps = view.x[other], view.y[other], view.kind[other], view.hp[other]
    for field in (xs, ys, kinds):
        field.fill(0)
    hps.fill(0)
    seen = 0
    for enemy in members(state.alive[other]):
        x, y = state.x[other, enemy], state.y[other, enemy]
        if tiles.holds(view.visible, x, y):
            xs[enemy], ys[enemy], kinds[enemy], hps[enemy] = x, y, state.kind[other, enemy], state.hp[other, enemy]
            seen |= 1 << enemy
    view.alive[other], view.army[other] = seen, state.army[other] & seen


@inline
def shown(state: Record, world: Record, scratch: Record, side: int) -> Record:
    view = scratch.views[side]
    if not state.tick or _has_changed(state, view, side):
        light(state, world, side, view.visible)
    mask(state, side, view)
    return view


@inline
def _has_changed(state: Record, view: Record, side: int) -> bool:
    """Whether any of the side's units has stepped or died since its last view."""
    changed = state.alive[side] != view.alive[side]
    for unit in range(MAX_UNITS):
        changed |= (state.x[side, unit] != view.x[side, unit]) | (state.y[side, unit] != view.y[side, unit])
    return bool(changed)
