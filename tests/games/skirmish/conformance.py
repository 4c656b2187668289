from tiltyard.sim.bits import members
from tiltyard.sim.grid.state import ATTACK, HOLD, MAX_UNITS, MOVE, WAIT

# Scenario, agent and number of matches for the test of fair sides.
MIRRORED = [
    (scenario, agent, 20_000)
    for scenario in ("1v1", "7v7", "archer-ambush", "random")
    for agent in ("attack-nearest", "attack-move", "focus-fire")
] + [("7v7", "random", 1000)]


def give_random_orders(state, world, orders, side, dice):
    for unit in members(state.ready[side]):
        orders.verb[unit] = dice.choice([WAIT, HOLD, MOVE, ATTACK], p=[0.05, 0.05, 0.2, 0.7])
        orders.target[unit] = dice.choice(list(members(state.alive[1 - side])))
        orders.x[unit], orders.y[unit] = dice.integers(world.width), dice.integers(world.height)


def tiles_of(rows):
    return {(x, row - 1) for row, bits in enumerate(rows) for x in members(bits)}


def check_invariants(state, world):
    living = [(side, unit) for side in range(2) for unit in members(state.alive[side])]
    places = {(int(state.x[unit]), int(state.y[unit])) for unit in living}
    assert len(places) == len(living)
    assert places <= tiles_of(world.ground)
    assert tiles_of(state.free) == tiles_of(world.ground) - places
    assert 0 <= state.tick <= world.time_limit
    for side in range(2):
        for unit in range(MAX_UNITS):
            assert (state.hp[side, unit] > 0) == ((side, unit) in living)
            assert 0 <= state.hp[side, unit] <= world.types[side, state.kind[side, unit]]["hp"]
            assert state.ready_at[side, unit] >= state.tick
