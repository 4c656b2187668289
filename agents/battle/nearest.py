"""The baseline."""

from ...sim.battle.state import MAX_UNITS, attack_at, stands
from ...sim.kernel import Record, int16, kernel
from ...sim.match import Bytes, Params
from .sight import SIGHT, look


@kernel
def attack_nearest(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    side &= 1  # spares Numba's checks for negative indices
    sight: Record = memory.view(SIGHT)[0]
    look(state, world, side, sight, world.cooldown)
    reach = world.reach  # read beforehand, so that the loop is vectorised
    for unit in range(MAX_UNITS):
        dx, dy = int16(sight.enemy_x[unit] - state.x[side, unit]), int16(sight.enemy_y[unit] - state.y[side, unit])
        if stands(state, side, unit):
            attack_at(orders, unit, sight.enemy[unit], dx, dy, reach)
