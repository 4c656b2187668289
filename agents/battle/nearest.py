"""The baseline."""

from ...sim.battle.state import attack
from ...sim.bits import members
from ...sim.kernel import Record, kernel
from ...sim.match import Bytes, Params
from .sight import SIGHT, look


@kernel
def attack_nearest(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    sight: Record = memory.view(SIGHT)[0]
    look(state, world, side, sight, world.cooldown)
    for unit in members(state.alive[side]):
        attack(state, world, orders, side, unit, sight.enemy[unit])
