from games.skirmish.conformance import check_invariants as check_grid

from tiltyard.sim.bits import members
from tiltyard.sim.grid.minirts.fog import sees
from tiltyard.sim.grid.minirts.state import ATTACK, ATTACK_MOVE, CARRY_ON, DEFEND, MOVE

# Scenario, agent and number of matches for the test of fair sides.
MIRRORED = [("open", "attack-middle", 2000), ("fog", "attack-north", 2000), ("fog", "switcher", 1000)]


def give_random_orders(state, world, orders, side, dice):
    seen = [enemy for enemy in members(state.alive[1 - side]) if sees(state, world, side, enemy)]
    for unit in members(state.army[side]):
        orders.verb[unit] = dice.choice([CARRY_ON] * 12 + [DEFEND, MOVE, ATTACK_MOVE, ATTACK if seen else MOVE])
        orders.target[unit] = dice.choice(seen or [0])
        orders.x[unit], orders.y[unit] = dice.integers(world.width), dice.integers(world.height)


def check_invariants(state, world):
    check_grid(state, world)
    assert state.next_decision - world.decision_cycles < state.tick <= state.next_decision
    for side, base in enumerate(state.headquarters):
        assert (state.x[side, base], state.y[side, base]) == world.bases[side].tolist()
        assert state.army[side] == state.alive[side] & ~(1 << base)
        assert state.army_size[side] == len([*members(state.army[side])])
