"""tiltyard check examples/raider.py:raider"""

from tiltyard.agents.own import compiled_agent, has
from tiltyard.sim.grid.minirts.state import done, facing, group_attack, group_move


@compiled_agent("minirts", memory=[("leg", "i8")])
def raider(turn):
    """Runs along the northern edge without a shot, and goes for the headquarters as soon as it is in sight."""
    state, world, side = turn.state, turn.world, turn.side
    army, base = state.army[side], state.headquarters[1 - side]
    if has(state.alive[1 - side], base):
        group_attack(turn.orders, army, base)
    elif done(state, side, army):
        turn.memory.leg += 1
        if turn.memory.leg == 1:
            group_move(turn.orders, army, facing(world, side, world.width - 4), 2)
        else:
            group_move(turn.orders, army, world.bases[1 - side].x, world.bases[1 - side].y)
