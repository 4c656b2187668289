"""A match that Python plays one decision at a time."""

from collections.abc import Iterator

import numpy as np

from .game import Game
from .kernel import Record
from .match import new_record
from .scenario import Scenario


class RulesError(Exception):
    """A game or one of its agents has broken a promise of `Rules`."""


class Stepper:
    def __init__(self, game: Game, scenario: str | Scenario, seed: int) -> None:
        self.rules, self.world, self.seed = game.rules, game.runner(scenario).world, seed
        self.state, self.scratch = new_record(game.rules.STATE), new_record(game.rules.SCRATCH)
        self.orders = np.zeros(2, game.rules.ORDERS).view(np.recarray)
        self.rules.begin(self.state, self.world, self.orders, self.scratch, seed)

    def shown(self, side: int) -> Record:
        return self.rules.shown(self.state, self.world, self.scratch, side)

    def is_legal(self, side: int) -> bool:
        return self.rules.legal(self.state, self.world, self.orders[side], side)

    def decisions(self, most: int) -> Iterator[int]:
        """Each side that is to move, for at most that many steps. The caller fills in its `orders`."""
        for _ in range(most):
            if self.rules.over(self.state, self.world):
                return
            for side in range(2):
                if self.rules.to_move(self.state, side):
                    yield side
                    if not self.is_legal(side):
                        raise RulesError(f"side {side} gave illegal orders.")
            self.rules.advance(self.state, self.world, self.orders, self.scratch, self.seed)
