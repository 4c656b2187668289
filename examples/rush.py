"""tiltyard balance --agent examples/rush.py:rush"""

from tiltyard.agents.own import Turn, compiled_agent, members
from tiltyard.sim.economy.events import next_step, start
from tiltyard.sim.economy.state import MAX_ORDER, NOTHING, build, settled


@compiled_agent("economy")
def rush(turn: Turn) -> None:
    """Makes nothing but the cheapest fighter, and whatever that lacks."""
    economy, world = turn.state.economy, turn.world  # the state is the agent's own copy
    fighter, lowest = NOTHING, 2**62
    for kind in members(world.targets):
        action = world.actions[kind]
        if 0 < action.minerals + action.gas < lowest:
            fighter, lowest = kind, action.minerals + action.gas
    while turn.orders.length < MAX_ORDER and not settled(economy, world):
        step = next_step(economy, world, fighter)
        if step == NOTHING:
            break
        start(economy, world, step)
        build(turn.orders, step)
