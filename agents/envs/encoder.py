"""An environment's observations and actions, for a plain-Python agent in a real match."""

import numpy as np
from numpy.typing import ArrayLike

from ...sim.bits import members
from ...sim.encoding import MAX_UNITS, Floats, Mask, kernels_of
from ...sim.errors import InputError
from ..naming import GameName, ScenarioName, find_game, find_scenario, find_sizes
from ..own.declaration import Turn


class Encoder:
    """Give it the arguments of the environment in which the net was trained. It then serves on any scenario."""

    def __init__(
        self, game: GameName, scenario: ScenarioName = None, *, friends: int | None = None, enemies: int | None = None
    ) -> None:
        self.game = find_game(game)
        self.sizes = find_sizes(self.game, find_scenario(self.game, scenario).world(), friends, enemies)
        self._kernels, self._roster = kernels_of(self.game.rules, self.game.encoding), self.sizes.roster()
        self._observations = np.zeros((MAX_UNITS, self.sizes.features), np.float32)
        self._masks = np.zeros((MAX_UNITS, self.sizes.actions), np.int8)

    def units(self, turn: Turn) -> list[int]:
        """Those that decide now."""
        return [*members(self._kernels.units(turn.state, turn.side)[1])]

    def observe(self, turn: Turn) -> tuple[Floats, Mask]:
        """The observations and the action masks, with a row for each unit that decides now."""
        units = self.units(turn)
        rows = max(units, default=0) + 1
        arrays = self._observations[:rows], self._masks[:rows]
        self._kernels.observe_side(turn.state, turn.world, turn.side, True, self._roster, *arrays)
        return self._observations[units], self._masks[units]

    def act(self, turn: Turn, actions: ArrayLike) -> None:
        """Give the orders for one action to each row of `observe`. Raises InputError if one is not legal."""
        units, chosen = self.units(turn), np.asarray(actions)
        if chosen.shape != (len(units),) or chosen.dtype.kind not in "iu":
            raise InputError(f"give {len(units)} whole numbers, one for each unit that decides, not {chosen!r}.")
        for unit, action in zip(units, chosen.tolist(), strict=True):
            mask = np.zeros(self.sizes.actions, np.int8)
            self._kernels.allow(turn.state, turn.world, turn.side, unit, mask)
            if not (0 <= action < len(mask) and mask[action]):
                raise InputError(f"unit {unit} may take the actions {np.flatnonzero(mask).tolist()}, not {action}.")
            self._kernels.act(turn.state, turn.world, turn.orders, turn.side, unit, action)
