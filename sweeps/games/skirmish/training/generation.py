"""What a worker does for `train`: play matches, draw positions from them, label those, and hand back Parquet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from .....agents.skirmish.positions import draw_positions, label_all
from .....agents.skirmish.rollouts import ARENA, SCRIPTS
from .....cluster import CPU, GPU
from .....sim.dice import match_seeds, seed_stream
from .....sim.errors import InputError
from .....sim.gpu.device import count_gpus
from .....sim.grid.state import STATE, WORLD
from .....sim.kernel import Record, compile_lock
from .....sim.match import Recording, new_record
from ....jobs.job import Job
from ....play.batch import WarmUp
from ....play.engine import Engine, ForfeitError
from ....play.entrants import entrant
from ....play.fixture import Entrant, Fixture, Matchup, NamedScenario
from ....store.parts import read_parquet
from ..specs import TrainSpec
from .position_log import Integers, Labelled, encode, part_path

PURPOSE = "train"
_ROLLOUTS_PER_PART = 60_000  # under a second of one core


@cache
def _arena() -> Record:
    return new_record(ARENA)


@dataclass(frozen=True)
class Labelling:
    """One part of the positions: those of some matches on one scenario."""

    spec: TrainSpec
    scenario: NamedScenario
    entrants: Sequence[Entrant]
    matches: range
    engine: Engine
    on_gpu: bool

    def __call__(self) -> bytes:
        spec, numbers = self.spec, np.array(self.matches, np.int64)
        seeds, keys = (
            match_seeds(seed_stream(spec.seed, purpose, self.scenario.seeds_name), self.matches)
            for purpose in (PURPOSE, f"{PURPOSE} labels")
        )
        worlds = np.zeros(len(seeds), WORLD)
        states = np.zeros((len(seeds), spec.moments, spec.variants), STATE)
        kept = np.zeros(states.shape, bool)
        for match, (seed, key) in enumerate(zip(seeds.tolist(), keys.tolist(), strict=True)):
            recording = self._record(seed, key)
            worlds[match], frames = recording.world, np.asarray(recording.states)[:-1]
            if len(frames):
                draw_positions(_arena(), worlds[match], frames, key, states[match], kept[match])
        match_of, moment_of, _ = map(np.ascontiguousarray, np.nonzero(kept))
        margins = self._label(worlds, keys, match_of, states[kept])
        by_pairing = margins.reshape(len(margins), len(spec.scripts) ** 2, spec.rollouts)
        noise = np.sqrt(by_pairing.var(axis=2, ddof=1).mean(axis=1) / margins.shape[1])
        found = Labelled(numbers[match_of], moment_of, states[kept], margins.mean(axis=1), noise)
        return encode(found, self.scenario.label, seeds[match_of])

    def _record(self, seed: int, key: int) -> Recording:
        drawn = [self.entrants[place % len(self.entrants)] for place in divmod(key, 2**31)]
        matchup = Matchup(self.scenario, (drawn[0].player, drawn[1].player))
        try:
            return self.engine.record(matchup, seed)
        except ForfeitError as error:
            label = drawn[error.side].label
            raise InputError(f"{label} failed on {self.scenario.label} as side {error.side}. {error.reason}") from None

    def _label(self, worlds: Record, keys: Integers, match_of: Integers, states: Record) -> NDArray[np.float32]:
        pairings = list(product(map(SCRIPTS.index, self.spec.scripts), repeat=2))
        scripts = np.repeat(np.array(pairings, np.int64), self.spec.rollouts, axis=0)
        margins = np.zeros((len(states), len(scripts)), np.float32)
        if self.on_gpu:
            count_gpus()  # a node may lack the extra
            from .....agents.skirmish.gpu_labels import label_all_on_gpu

            label_all_on_gpu(worlds, keys, match_of, states, scripts, margins)
        else:
            label_all(_arena(), worlds, keys, match_of, states, scripts, margins)
        return margins


@dataclass(frozen=True)
class _WarmUp:
    agents: WarmUp
    sample: Labelling

    def __call__(self) -> None:
        self.agents()
        with compile_lock():
            self.sample()


def generate(job: Job, spec: TrainSpec, scenarios: Sequence[NamedScenario], entrants: Sequence[Entrant]) -> None:
    """Write the parts that the run's folder lacks. Each follows from the spec alone."""
    size = math.ceil(_ROLLOUTS_PER_PART / (spec.moments * spec.variants * len(spec.scripts) ** 2 * spec.rollouts))
    plain = spec.model_copy(update={"agents": None, "scenarios": None, "opponents": None})
    labelling = partial(Labelling, plain, engine=job.schedule.engine, on_gpu=job.use_gpus)
    parts = {
        part_path(job.run, number, first): labelling(scenario, entrants, range(first, min(first + size, spec.matches)))
        for number, scenario in enumerate(scenarios)
        for first in range(0, spec.matches, size)
    }
    fixtures = [Fixture(scenarios[0], one, one, spec.seed, PURPOSE) for one in entrants]
    sample = labelling(scenarios[0], [entrant(spec.game, SCRIPTS[0])], range(1))
    warm_up = _WarmUp(WarmUp(fixtures, job.pinned, job.schedule.engine), sample)
    title, kind = ("Labelling on GPUs", GPU) if job.use_gpus else ("Labelling", CPU)
    job.make_files(title, parts, read_parquet, warm_up, kind)
