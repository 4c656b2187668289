"""What a worker does for `train`: play matches, draw positions from them, label those, and hand back Parquet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ...agents.skirmish.positions import draw_positions, label_all
from ...agents.skirmish.rollouts import ARENA, SCRIPTS
from ...cluster import CPU, GPU, ClusterError
from ...sim.dice import match_seeds, seed_stream
from ...sim.errors import InputError
from ...sim.gpu.device import count_gpus
from ...sim.grid.state import STATE, WORLD
from ...sim.kernel import Record, compile_lock
from ...sim.match import FORFEIT, NOBODY, Film, new_record
from ..batch import Fixture, WarmUp
from ..files import write_whole
from ..guard import IncidentError, Referee
from ..job import Job
from ..parts import ILLEGAL
from ..progress import progress_bar
from ..spec import Entrant, Venue, entrant
from ..tabletop import Matchup
from .position_log import Integers, Labelled, encode, part_path
from .settings import TrainSpec

PURPOSE = "train"
_ROLLOUTS_PER_PART = 60_000  # under a second of one core


@cache
def _arena() -> Record:
    return new_record(ARENA)


@dataclass(frozen=True)
class Labelling:
    """One part of the positions: those of some matches on one scenario."""

    spec: TrainSpec
    venue: Venue
    entrants: Sequence[Entrant]
    matches: range
    on_gpu: bool

    def __call__(self) -> bytes:
        spec, numbers = self.spec, np.array(self.matches, np.int64)
        seeds, keys = (
            match_seeds(seed_stream(spec.seed, purpose, self.venue.seeds_name), self.matches)
            for purpose in (PURPOSE, f"{PURPOSE} labels")
        )
        worlds = np.zeros(len(seeds), WORLD)
        states = np.zeros((len(seeds), spec.moments, spec.variants), STATE)
        kept = np.zeros(states.shape, bool)
        for match, (seed, key) in enumerate(zip(seeds.tolist(), keys.tolist(), strict=True)):
            film = self._film(seed, key)
            worlds[match], frames = film.world, np.asarray(film.states)[:-1]
            if len(frames):
                draw_positions(_arena(), worlds[match], frames, key, states[match], kept[match])
        match_of, moment_of, _ = map(np.ascontiguousarray, np.nonzero(kept))
        margins = self._label(worlds, keys, match_of, states[kept])
        by_pairing = margins.reshape(len(margins), len(spec.scripts) ** 2, spec.rollouts)
        noise = np.sqrt(by_pairing.var(axis=2, ddof=1).mean(axis=1) / margins.shape[1])
        found = Labelled(numbers[match_of], moment_of, states[kept], margins.mean(axis=1), noise)
        return encode(found, self.venue.label, seeds[match_of])

    def _film(self, seed: int, key: int) -> Film:
        seated = [self.entrants[place % len(self.entrants)] for place in divmod(key, 2**31)]
        matchup = Matchup(self.venue, (seated[0].player, seated[1].player))
        try:
            film = Referee(self.spec.timeout).record(matchup, seed)
        except IncidentError as error:
            side, reason = error.side, error.reason
            if side == NOBODY or matchup.players[side].built_in:
                raise ClusterError(f"the process that plays users' agents failed. {reason}") from None
        else:
            if film.final["ended"] != FORFEIT:
                return film
            side, reason = int(film.final["score"]), ILLEGAL  # side 0 scores when side 1 forfeits
        raise InputError(f"{seated[side].label} failed on {self.venue.label} as side {side}. {reason}")

    def _label(self, worlds: Record, keys: Integers, match_of: Integers, states: Record) -> NDArray[np.float32]:
        pairings = list(product(map(SCRIPTS.index, self.spec.scripts), repeat=2))
        scripts = np.repeat(np.array(pairings, np.int64), self.spec.rollouts, axis=0)
        margins = np.zeros((len(states), len(scripts)), np.float32)
        if self.on_gpu:
            count_gpus()  # a node may lack the extra
            from ...agents.skirmish.gpu_labels import label_all_on_gpu

            label_all_on_gpu(worlds, keys, match_of, states, scripts, margins)
        else:
            label_all(_arena(), worlds, keys, match_of, states, scripts, margins)
        return margins


@dataclass(frozen=True)
class _Ready:
    agents: WarmUp
    sample: Labelling

    def __call__(self) -> None:
        self.agents()
        with compile_lock():
            self.sample()


def _attempt(labelling: Labelling) -> bytes | InputError:
    """Raised in a worker, an agent's fault would reach the user as the cluster's, at the foot of Ray's traceback."""
    try:
        return labelling()
    except InputError as error:
        return error


def generate(job: Job, spec: TrainSpec, venues: Sequence[Venue], entrants: Sequence[Entrant]) -> None:
    """Write the parts that the run's folder lacks. Each follows from the spec alone."""
    size = math.ceil(_ROLLOUTS_PER_PART / (spec.moments * spec.variants * len(spec.scripts) ** 2 * spec.rollouts))
    plain = spec.model_copy(update={"agents": None, "scenarios": None, "opponents": None})
    parts = {
        part_path(job.run, number, first): Labelling(
            plain, venue, entrants, range(first, min(first + size, spec.matches)), job.use_gpus
        )
        for number, venue in enumerate(venues)
        for first in range(0, spec.matches, size)
    }
    missing = [path for path in parts if not path.exists()]
    if not missing:
        return
    fixtures = [Fixture(venues[0], one, one, spec.seed, PURPOSE) for one in entrants]
    sample = Labelling(plain, venues[0], [entrant(spec.game, SCRIPTS[0])], range(1), job.use_gpus)
    ready = _Ready(WarmUp(fixtures, job.copies), sample)
    results = job.pool.map([partial(_attempt, parts[path]) for path in missing], ready, GPU if job.use_gpus else CPU)
    title = "Labelling on GPUs" if job.use_gpus else "Labelling"
    with progress_bar(title, sum(len(parts[path].matches) for path in missing), "matches") as show:
        done = 0
        for parquet, path in zip(results, missing, strict=True):
            if isinstance(parquet, InputError):
                raise parquet
            write_whole(path, parquet)
            show(done := done + len(parts[path].matches))
