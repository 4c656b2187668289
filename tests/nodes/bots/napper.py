"""An agent whose speed a test controls, so that a run lasts through its faults on any machine and plays the same."""

from naps import nap

from tiltyard.agents.own import members, python_agent
from tiltyard.sim.grid.state import attack


@python_agent("skirmish", memory=[("has_napped", "i8")])
def napper(turn):
    if not turn.memory.has_napped:
        turn.memory.has_napped = 1
        nap()
    for unit in members(turn.state.ready[turn.side]):
        attack(turn.orders, unit, max(members(turn.state.alive[1 - turn.side])))
