"""The paper's tests: one army changes its strategy now and then, and is watched in the open or through patches."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...sim.bits import nth
from ...sim.dice import below, roll
from ...sim.grid import tiles
from ...sim.grid.armies import GROUND
from ...sim.grid.minirts import GAME
from ...sim.grid.minirts.fog import mask, reveal
from ...sim.grid.minirts.scenario import HEADQUARTERS, MiniScenario
from ...sim.grid.minirts.state import CYCLES_PER_SECOND, STATE
from ...sim.kernel import Record, int64, kernel
from ...sim.match import Bytes
from ..agent import player
from .identifiers import IDENTIFIER_MEMORY, identify
from .learning import looks
from .strategies import SwitcherParameters

PATCHES, PATCH_RADIUS, PATCH_SECONDS = 6, 4, 5
_ARMY, _WATCHER = range(2)
_PATCH = 253  # what the dice are rolled for
_UNBREAKABLE = {"hp": 10_000, "armour": 10_000}


def lone_army(scenario: MiniScenario) -> MiniScenario:
    """Side 1 keeps only its headquarters, which outlasts the match."""
    values = scenario.model_dump()
    gone = {ord(kind.symbol.lower()): GROUND for name, kind in scenario.side1.items() if name != HEADQUARTERS}
    values["map"] = scenario.map.translate(gone)
    values["side1"][HEADQUARTERS] |= _UNBREAKABLE
    return MiniScenario.model_validate(values)


@dataclass(frozen=True)
class Trials:
    world: Record
    truth: NDArray[np.int8]  # by match and look
    views: Record  # by fog, match and look

    @classmethod
    def play(
        cls, scenario: MiniScenario, seeds: NDArray[np.int64], period: int = SwitcherParameters().period
    ) -> Trials:
        runner = GAME.runner(lone_army(scenario))
        bound_agents = (
            player(GAME.name, "switcher", {"period": period}).bind(),
            player(GAME.name, "defend-middle").bind(),
        )
        matches = [looks(runner, *bound_agents, seed) for seed in seeds.tolist()]
        length = min(len(states) for states, _ in matches)
        views = np.zeros((2, len(seeds), length), STATE)
        for match, (seed, (states, _)) in enumerate(zip(seeds.tolist(), matches, strict=True)):
            _watch(np.asarray(states), runner.world, seed, views[0, match], views[1, match])
        return cls(runner.world, np.array([followed[:length, _ARMY] for _, followed in matches]), views)

    def answers(self, identifier: bytes, fog: bool) -> NDArray[np.int8]:
        """By match and look, for a fitted identifier."""
        answers, memories = np.zeros_like(self.truth), np.zeros(len(self.truth), IDENTIFIER_MEMORY)
        _answer(self.views[int(fog)], self.world, np.frombuffer(identifier, np.uint8), memories, answers)
        return answers


@kernel
def _watch(states: Record, world: Record, seed: int, in_the_open: Record, in_fog: Record) -> None:
    for look in range(len(in_fog)):
        state, visible = states[look], in_fog[look].visible
        tiles.copy(world.ground, in_the_open[look].visible)
        if look and state.tick % (PATCH_SECONDS * CYCLES_PER_SECOND) >= state.tick - states[look - 1].tick:
            tiles.copy(in_fog[look - 1].visible, visible)
        else:
            # Semi-random: one patch falls on a unit, so that some activity is caught.
            unit = nth(state.army[_ARMY], below(roll(seed, look, 0, _PATCH), state.army_size[_ARMY]))
            reveal(world, visible, int64(state.x[_ARMY, unit]), int64(state.y[_ARMY, unit]), PATCH_RADIUS)
            for patch in range(1, PATCHES):
                y, x = divmod(below(roll(seed, look, patch, _PATCH), world.width * world.height), world.width)
                reveal(world, visible, x, y, PATCH_RADIUS)
        mask(state, _WATCHER, in_the_open[look])
        mask(state, _WATCHER, in_fog[look])


@kernel
def _answer(views: Record, world: Record, data: Bytes, memories: Record, answers: NDArray[np.int8]) -> None:
    for match in range(len(views)):
        for look in range(views.shape[1]):
            answers[match, look] = identify(views[match, look], world, _WATCHER, data, memories[match])
