import numpy as np

from tiltyard.sim.match import new_record


class Stepper:
    """A match that a test plays one decision at a time."""

    def __init__(self, game, scenario, seed):
        self.rules, self.world, self.seed = game.rules, game.runner(scenario).world, seed
        self.state, self.scratch = new_record(game.rules.STATE), new_record(game.rules.SCRATCH)
        self.orders = np.zeros(2, game.rules.ORDERS).view(np.recarray)
        self.rules.begin(self.state, self.world, self.orders, self.scratch, seed)

    def shown(self, side):
        return self.rules.shown(self.state, self.world, self.scratch, side)

    def decisions(self, most):
        for _ in range(most):
            if self.rules.over(self.state, self.world):
                return
            for side in range(2):
                if self.rules.to_move(self.state, side):
                    yield side
                    assert self.rules.legal(self.state, self.world, self.orders[side], side)
            self.rules.advance(self.state, self.world, self.orders, self.scratch, self.seed)
