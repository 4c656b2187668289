import numpy as np

from tiltyard.sim.battle.state import GRAVE, MAX_UNITS, NOBODY, SHEEP
from tiltyard.sim.bits import count, members

# Scenario, agent and number of matches for the test of fair sides.
MIRRORED = [("50v50", "attack-nearest", 1000)] + [
    ("50v50(marines=12, width=512, height=256, sheep=5)", agent, 400)
    for agent in ("formation", "potential-field", "squads", "line", "grid-advance", "swarm", "kite-line", "champion")
]


def give_random_orders(state, world, orders, side, dice):
    """Mostly towards the enemy, so that bodies meet."""
    orders.dx[:] = dice.integers(-40, 120, MAX_UNITS) * (1 - 2 * side)
    orders.dy[:] = dice.integers(-60, 60, MAX_UNITS)
    orders.target[:] = dice.integers(NOBODY, world.marines, MAX_UNITS)


def check_invariants(state, world):
    living = np.array([[unit in set(members(alive)) for unit in range(MAX_UNITS)] for alive in state.alive.tolist()])
    x, y = state.x[living].astype(int), state.y[living].astype(int)
    squares = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2
    assert (squares < (2 * world.radius) ** 2).sum() == len(x), "a body overlaps only itself"
    assert world.radius <= min(x.min(), y.min(), world.width - x.max(), world.height - y.max())
    assert {*state.x[~living], *state.y[~living]} == {GRAVE}
    assert ((state.hp > 0) == living[:SHEEP]).all()
    assert 0 <= state.hp.min() <= state.hp.max() <= world.hp
    assert 0 <= state.reload.min() <= state.reload.max() < world.cooldown
    assert count(state.alive[SHEEP]) == world.sheep
    assert 0 <= state.tick <= world.time_limit
