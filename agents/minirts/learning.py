"""Playing the matches that the identifiers learn from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ...sim.dice import below, match_seeds, roll, seed_stream
from ...sim.grid.minirts import GAME
from ...sim.grid.minirts.scenario import MiniScenario
from ...sim.grid.state import MAX_UNITS
from ...sim.kernel import Record
from ...sim.match import BoundAgent, MatchRunner
from ..agent import player
from .experience import Experience, Sightings
from .motion_filter import count_moves, look_cycles, no_moves
from .strategies import PLAN

USUAL_MATCHES, MOST_MATCHES = 500, 10_000
_PAIRING = 254  # what the dice are rolled for
_SECONDS_APART = 2  # between the sightings that are kept for the grid models


@dataclass(frozen=True)
class Course:
    """Matches by their numbers. Learning them in any number of parts comes to the same."""

    scenario: MiniScenario
    seed: int
    numbers: range

    def __call__(self) -> Experience:
        """The grid models learn from the paper's matches. The filter learns from those and from as many drills."""
        lessons, moves = [*self.lessons()], no_moves(self.scenario.world())
        for army in (*lessons, *self.drills()):
            count_moves(army.strategies, army.x, army.y, moves)
        return Experience(self.scenario, len(self.numbers), thinned(lessons), moves)

    def lessons(self) -> Iterator[Sightings]:
        """Both armies of each match. Each side draws a strategy, but never do both defend."""
        runner, strategies = GAME.runner(self.scenario), self.scenario.strategies
        pairings = [pair for pair in product(strategies, repeat=2) if any(strategies[name].attack for name in pair)]
        bound_agents = [
            {name: player(GAME.name, "strategy", {"name": name}).bind() for name in strategies} for _ in range(2)
        ]
        for seed in self._seeds("learning"):
            first, second = pairings[below(roll(seed, 0, 0, _PAIRING), len(pairings))]
            yield from _armies(runner, bound_agents[0][first], bound_agents[1][second], seed)

    def drills(self) -> Iterator[Sightings]:
        """`switcher` against itself, which shows how an army moves when it changes its mind far from home."""
        runner, switcher = GAME.runner(self.scenario), player(GAME.name, "switcher")
        bound_agents = switcher.bind(), switcher.bind()
        for seed in self._seeds("drills"):
            yield from _armies(runner, *bound_agents, seed)

    def _seeds(self, purpose: str) -> list[int]:
        seeds: list[int] = match_seeds(seed_stream(self.seed, purpose, GAME.name), self.numbers).tolist()
        return seeds


def thinned(armies: list[Sightings]) -> Sightings:
    return Sightings.joined([Sightings(*(values[::_SECONDS_APART] for values in vars(a).values())) for a in armies])


def looks(runner: MatchRunner, first: BoundAgent, second: BoundAgent, seed: int) -> tuple[Record, NDArray[np.int8]]:
    """A match's states at each look, and by look and side the strategy that led to each. The first has the opening."""
    recording = runner.record(first, second, seed, PLAN.itemsize)
    frames = np.flatnonzero(recording.states.tick[:-1] % look_cycles(runner.world) == 0)
    followed = recording.memories[np.maximum(frames - 1, 0)].view(PLAN)[..., 0]["strategy"]
    return recording.states[frames], followed.astype(np.int8)


def _armies(runner: MatchRunner, first: BoundAgent, second: BoundAgent, seed: int) -> Iterator[Sightings]:
    states, followed = looks(runner, first, second, seed)
    for side in range(2):
        there = states.army[:, side, None] >> np.arange(MAX_UNITS) & 1
        x = runner.world.width - 1 - states.x[:, side] if side else states.x[:, side]
        places = (np.where(there, values, -1).astype(np.int8) for values in (x, states.y[:, side]))
        yield Sightings(followed[:, side].copy(), *places)
