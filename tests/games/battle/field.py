"""A battle that a test sets up and plays tick by tick. Places are in points."""

import numpy as np

from tiltyard.agents.agent import player
from tiltyard.sim.battle import GAME, bodies, rules
from tiltyard.sim.battle.state import POINT
from tiltyard.sim.match import new_record, result_type


class Field:
    def __init__(self, *armies, scenario="50v50", seed=1):
        """Without armies (side 0's, side 1's and the sheep), the scenario's own start."""
        self.world, self.seed = GAME.load_scenario(scenario).world(), seed
        self.state, self.scratch = new_record(rules.STATE), new_record(rules.SCRATCH)
        self.orders = np.zeros(2, rules.ORDERS).view(np.recarray)
        rules.begin(self.state, self.world, self.orders, self.scratch, seed)
        if armies:
            bodies.empty_field(self.state, self.scratch)
        for side, army in enumerate(armies):
            for unit, (x, y) in enumerate(army):
                bodies.add(self.state, self.world, self.scratch, side, unit, int(x * POINT), int(y * POINT))
            self.state.hp[side : side + 1, len(army) :] = 0

    def advance(self):
        rules.advance(self.state, self.world, self.orders, self.scratch, self.seed)

    def ask(self, bound, side=0):
        bound.decide(self.state, self.world, self.orders[side], side, 0, bound.params, bound.data, bound.memory)
        return self.orders[side]

    def run(self, agent, ticks):
        """The agent plays side 0, and side 1 stands."""
        bound = seat_of(agent)
        for _ in range(ticks):
            self.ask(bound)
            self.advance()

    def place(self, side, unit):
        return self.state.x[side, unit] / POINT, self.state.y[side, unit] / POINT

    def result(self):
        result = new_record(result_type(rules))
        rules.judge(self.state, self.world, result)
        return result


def seat_of(agent):
    return player("battle", agent).bind()
