"""Small scenarios for tests."""

from tiltyard.sim.bits import members
from tiltyard.sim.grid.minirts import GAME
from tiltyard.sim.grid.minirts.scenario import MiniScenario
from tiltyard.sim.stepper import Stepper

_ANYWHERE = {lane: {"post": [0, 0], "route": [[0, 0]]} for lane in ("north", "middle", "south")}


class Board(Stepper):
    def __init__(self, text, seed=1, **values):
        super().__init__(GAME, MiniScenario.model_validate({"map": text, "lanes": _ANYWHERE, **values}), seed)

    def at(self, side, x, y):
        (unit,) = (unit for unit in members(self.state.alive[side]) if self.place(side, unit) == (x, y))
        return unit

    def place(self, side, unit):
        return int(self.state.x[side, unit]), int(self.state.y[side, unit])

    def run(self, cycles):
        until = self.state.tick + cycles
        while self.state.tick < until and not self.rules.over(self.state, self.world):
            self.rules.advance(self.state, self.world, self.orders, self.scratch, self.seed)
