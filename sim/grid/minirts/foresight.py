"""Going on from what a side of `minirts` sees. Whatever its view leaves out is filled in without the true state."""

from ...bits import count, has, members
from ...foresight import Foresight
from ...kernel import Record, inline, kernel
from .. import tiles
from ..cycle import clear
from ..state import MAX_TYPES, MAX_UNITS, NEVER
from .state import DEFEND, NOBODY


@kernel
def resume(sim: Record, state: Record, world: Record, side: int) -> None:
    sim.state, sim.world = state, world
    clear(sim.orders)
    for viewer in range(2):
        sim.scratch.views[viewer].alive[viewer] = 0  # so that what it sees is worked out afresh
    if _is_view(sim.state):
        _complete(sim.state, sim.world, 1 - side)


@inline
def _is_view(state: Record) -> bool:
    seen = False
    for row in range(len(state.visible)):
        seen |= state.visible[row] != 0
    return seen


@inline
def _complete(view: Record, world: Record, enemy: int) -> None:
    """The enemies in view are ready and defend. An unseen headquarters is unharmed, and other unseen units absent."""
    view.visible.fill(0)
    base = view.headquarters[enemy]
    if not has(view.alive[enemy], base):
        _put(view, world, enemy, base, world.base_kind, world.bases[enemy].x, world.bases[enemy].y)
    for unit in range(MAX_UNITS):
        view.order[enemy, unit], view.target[enemy, unit] = DEFEND, NOBODY
        view.ready_at[enemy, unit] = view.tick if has(view.army[enemy], unit) else NEVER
    view.ready[enemy] = view.army[enemy]
    if view.army_size[enemy] > count(view.army[enemy]):
        world.army_size[enemy] = 1  # as for a side without an army, which only the loss of its headquarters beats
    tiles.copy(world.ground, view.free)
    for side in range(2):
        for unit in members(view.alive[side]):
            tiles.remove(view.free, view.x[side, unit], view.y[side, unit])


@inline
def _put(state: Record, world: Record, side: int, unit: int, kind: int, x: int, y: int) -> None:
    state.alive[side] |= 1 << unit
    state.x[side, unit], state.y[side, unit], state.kind[side, unit] = x, y, kind
    state.hp[side, unit] = world.types[side, kind].hp
    tiles.remove(state.free, x, y)


@kernel
def suppose(sim: Record, side: int, kind: int, x: int, y: int) -> int:
    """Add an unharmed unit that defends, as a guess at what the fog hides. Returns its slot, or NOBODY without room."""
    state, world = sim.state, sim.world
    is_known = 0 <= side < 2 and 0 <= kind < MAX_TYPES and kind != world.base_kind and world.types[side, kind].hp > 0
    if is_known and 0 <= x < world.width and 0 <= y < world.height and tiles.holds(state.free, x, y):
        for unit in members(~state.alive[side] & (1 << MAX_UNITS) - 1):
            _put(state, world, side, unit, kind, x, y)
            state.order[side, unit], state.target[side, unit], state.ready_at[side, unit] = DEFEND, NOBODY, state.tick
            state.army[side] |= 1 << unit
            state.ready[side] |= 1 << unit
            return unit
    return NOBODY


FORESIGHT = Foresight(resume=resume)
