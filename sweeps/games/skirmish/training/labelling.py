"""What a worker does for `train`: play matches, draw positions from them, label those, and hand back Parquet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .....agents.skirmish.positions import draw_positions
from .....agents.skirmish.rollouts import SCRIPTS
from .....cluster import CPU, GPU
from .....sim.dice import match_seeds, seed_stream
from .....sim.errors import InputError
from .....sim.grid.state import STATE, WORLD
from .....sim.kernel import compile_lock
from .....sim.match import Recording
from ....jobs.job import Job
from ....play.batch import WarmUp
from ....play.compiled import CompiledEngine
from ....play.engine import ForfeitError
from ....play.entrants import entrant
from ....play.fixture import Entrant, Fixture, Matchup, NamedScenario
from ....store.parts import read_parquet
from .position_log import Labelled, encode, part_path
from .rollouts import Pairing, Positions, Rollouts, arena

_SCRIPTED_ROLLOUTS_PER_PART, _OTHER_ROLLOUTS_PER_PART = 60_000, 2400  # about a second of one core


@dataclass(frozen=True)
class Recipe:
    """How a generation's positions are made."""

    purpose: str  # of the seeds
    seed: int
    matches: int  # for each scenario
    moments: int
    variants: int
    players: tuple[Sequence[Entrant], Sequence[Entrant]]  # a match has one of each, drawn by lot
    rollouts: Rollouts


@dataclass(frozen=True)
class Labelling:
    """One part of the positions: those of some matches on one scenario."""

    recipe: Recipe
    scenario: NamedScenario
    matches: range
    engine: CompiledEngine
    on_gpu: bool = False

    def __call__(self) -> bytes:
        recipe, numbers = self.recipe, np.array(self.matches, np.int64)
        seeds, keys = (
            match_seeds(seed_stream(recipe.seed, purpose, self.scenario.seeds_name), self.matches)
            for purpose in (recipe.purpose, f"{recipe.purpose} labels")
        )
        worlds = np.zeros(len(seeds), WORLD)
        states = np.zeros((len(seeds), recipe.moments, recipe.variants), STATE)
        kept = np.zeros(states.shape, bool)
        players = [self._players(key) for key in keys.tolist()]
        for match, (seed, key) in enumerate(zip(seeds.tolist(), keys.tolist(), strict=True)):
            recording = self._record(players[match], seed)
            worlds[match], frames = recording.world, np.asarray(recording.states)[:-1]
            if len(frames):
                draw_positions(arena(), worlds[match], frames, key, states[match], kept[match])
        match_of, moment_of, _ = map(np.ascontiguousarray, np.nonzero(kept))
        positions = Positions(worlds, keys, match_of, states[kept])
        margins = recipe.rollouts.play(positions, players, self.scenario, self.engine, self.on_gpu)
        _, pairings, repeats = margins.shape
        variance = margins.var(axis=2, ddof=1).mean(axis=1) if repeats > 1 else np.full(len(margins), np.nan, "f4")
        label = margins.reshape(len(margins), pairings * repeats).mean(axis=1)
        noise = np.sqrt(variance / (pairings * repeats))
        return encode(
            Labelled(numbers[match_of], seeds[match_of], moment_of, states[kept], label, noise), self.scenario.label
        )

    def _players(self, key: int) -> Pairing:
        (firsts, seconds), (first, second) = self.recipe.players, divmod(key, 2**31)
        return firsts[first % len(firsts)], seconds[second % len(seconds)]

    def _record(self, drawn: Pairing, seed: int) -> Recording:
        try:
            return self.engine.record(Matchup(self.scenario, (drawn[0].player, drawn[1].player)), seed)
        except ForfeitError as error:
            label = drawn[error.side].label
            raise InputError(f"{label} failed on {self.scenario.label} as side {error.side}. {error.reason}") from None


@dataclass(frozen=True)
class _WarmUp:
    agents: WarmUp
    sample: Labelling

    def __call__(self) -> None:
        self.agents()
        if self.sample.recipe.rollouts.are_scripted:  # a user's agent has its own process, which needs the lock
            with compile_lock():
                self.sample()


def label_positions(job: Job, recipe: Recipe, scenarios: Sequence[NamedScenario], folder: Path, title: str) -> None:
    """Write the parts that the folder lacks. Each follows from the recipe alone."""
    rollouts, engine = recipe.rollouts, job.schedule.engine
    assert isinstance(engine, CompiledEngine)
    per_part = _SCRIPTED_ROLLOUTS_PER_PART if rollouts.are_scripted else _OTHER_ROLLOUTS_PER_PART
    size = math.ceil(per_part / (recipe.moments * recipe.variants * max(len(rollouts.pairings), 1) * rollouts.repeats))
    on_gpu = job.use_gpus and rollouts.are_scripted
    parts = {
        part_path(folder, number, first): Labelling(
            recipe, scenario, range(first, min(first + size, recipe.matches)), engine, on_gpu
        )
        for number, scenario in enumerate(scenarios)
        for first in range(0, recipe.matches, size)
    }
    everyone = dict.fromkeys(one for some in (*recipe.players, *rollouts.pairings) for one in some)
    fixtures = [Fixture(scenarios[0], one, one, recipe.seed, recipe.purpose) for one in everyone]
    script = [entrant(scenarios[0].game, SCRIPTS[0])]
    sample = Labelling(replace(recipe, players=(script, script), moments=1), scenarios[0], range(1), engine, on_gpu)
    warm_up = _WarmUp(WarmUp(fixtures, job.pinned, engine), sample)
    job.make_files(f"{title} on GPUs" if on_gpu else title, parts, read_parquet, warm_up, GPU if on_gpu else CPU)
