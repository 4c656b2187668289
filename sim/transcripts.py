"""A recorded match as a learner would have met it: each unit's observations, and the actions most like its orders."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .bits import members
from .encoding import Encoding, Floats, Mask, Sizes, kernels_of
from .kernel import Record, specialised
from .match import Recording, Rules
from .records import are_equal

_MOST_BYTES = 2**24  # of observations at a time


class Decisions(NamedTuple):
    """A row for each time that one of a side's units decides."""

    step: NDArray[np.int64]  # counts the side's decisions, as an environment's steps do
    tick: NDArray[np.int64]
    unit: NDArray[np.int64]
    observation: Floats
    action_mask: Mask
    action: NDArray[np.int64]
    exact: NDArray[np.bool_]  # whether the action gives the very order that was given
    orders: Record  # all the side's, at that step


class Transcriber:
    """For the recordings of one scenario."""

    def __init__(self, rules: Rules, encoding: Encoding, sizes: Sizes) -> None:
        self._rules, self._sizes, self._kernel = rules, sizes, _transcribe(kernels_of(rules, encoding))
        self._scratch, self._roster = np.zeros(1, rules.SCRATCH), sizes.roster()

    def decisions(self, recording: Recording, seed: int, side: int) -> Iterator[Decisions]:
        """The rules play the orders again, since what a side is shown may depend on their working space."""
        sizes, states, given = self._sizes, np.asarray(recording.states), np.asarray(recording.orders)[:-1]
        state, world = np.zeros(1, self._rules.STATE), np.array([recording.world], self._rules.WORLD)
        own, steps = (state, world, np.zeros(3, self._rules.ORDERS), self._scratch), 0
        chunk = max(_MOST_BYTES // (4 * sizes.units * sizes.features), 1)
        for start in range(0, len(given), chunk):
            shape = len(orders := given[start : start + chunk]), sizes.units
            observations, masks = np.empty((*shape, sizes.features), "f4"), np.empty((*shape, sizes.actions), "i1")
            actions, exact, ticks = np.full(shape, -1), np.zeros(shape, bool), np.full(len(orders), -1)
            arrays = observations, masks, actions, exact, ticks
            result = np.zeros(1, recording.final.dtype)
            self._kernel(*own, result, self._roster, states[start + 1 :], orders, seed, side, start == 0, *arrays)
            counted = steps + np.cumsum(ticks >= 0)
            rows = frames, units = np.nonzero(actions >= 0)
            chosen = observations[rows], masks[rows], actions[rows], exact[rows]
            yield Decisions(counted[frames] - 1, ticks[frames], units, *chosen, orders[frames, side])
            steps = int(counted[-1])


@cache
def _transcribe(game: Any) -> Any:
    @specialised(game)
    def transcribe(
        states: Record,
        worlds: Record,
        orders: Record,  # both sides', and a spare
        scratches: Record,
        results: Record,
        roster: Record,
        afters: Record,
        given: Record,
        seed: int,
        side: int,
        is_start: bool,
        observations: Floats,
        masks: Mask,
        actions: NDArray[np.int64],
        exact: NDArray[np.bool_],
        ticks: NDArray[np.int64],
    ) -> None:
        state, world, scratch, spare = states[0], worlds[0], scratches[0], orders[2:]
        if is_start:
            game.rules.begin(state, world, orders[:2], scratch, seed)
        for frame in range(len(given)):
            orders[0], orders[1] = given[frame, 0], given[frame, 1]
            if game.rules.to_move(state, side):
                game.rules.judge(state, world, results[0])
                ticks[frame], view = results[0].ticks, game.rules.shown(state, world, scratch, side)
                for unit in members(
                    game.observe_side(view, world, side, True, roster, observations[frame], masks[frame])
                ):
                    action = game.action_of(view, afters[frame], world, orders[side], side, unit, masks[frame, unit])
                    spare[0] = orders[side]
                    game.act(view, world, spare[0], side, unit, action)
                    actions[frame, unit], exact[frame, unit] = action, are_equal(spare[0], orders[side])
            game.rules.advance(state, world, orders[:2], scratch, seed)

    return transcribe
