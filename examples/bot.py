"""tiltyard duel examples/bot.py:hunter attack-nearest"""

from tiltyard.agents.own import Field, Parameters, Turn, compiled_agent, members
from tiltyard.sim.grid.state import attack, distance, unit_type


class Taste(Parameters):
    wounds: float = Field(0.02, ge=0, le=2)  # how much each of an enemy's hit points puts a unit off
    walk: float = Field(5.0, ge=0, le=50)  # and how much each tile beyond its range


@compiled_agent("skirmish", Taste)
def hunter(turn: Turn) -> None:
    """Each unit attacks the enemy that is the least work to kill."""
    state, side = turn.state, turn.side
    for unit in members(state.ready[side]):
        reach = unit_type(state, turn.world, side, unit).range
        target, least = 0, 1e9
        for enemy in members(state.alive[1 - side]):
            steps = max(distance(state, side, unit, enemy) - reach, 0)
            work = turn.params.wounds * state.hp[1 - side, enemy] + turn.params.walk * steps
            if work < least:
                target, least = enemy, work
        attack(turn.orders, unit, target)
