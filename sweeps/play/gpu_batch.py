"""What a GPU's worker does: play a whole batch at once, with one launch for each scenario."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...agents.agent import Player, find_agent, load_game
from ...sim.match import result_type
from .batch import Batch, Played
from .fixture import Fixture, NamedScenario
from .runners import bound_agent

if TYPE_CHECKING:
    from ...sim.gpu.runner import GpuRunner


def plays_on_gpu(player: Player) -> bool:
    return player.built_in and find_agent(player.game, player.agent).gpu


@dataclass(frozen=True)
class GpuBatch(Batch):
    """A launch lasts as long as its longest match however few it holds, so no pairs are handed back."""

    def __call__(self) -> Played:
        start = time.perf_counter()
        fixtures, played = [fixture for fixture, _ in self.work], [len(pairs) for _, pairs in self.work]
        seeds = [fixture.seeds(pairs) for fixture, pairs in self.work]
        results = _play(fixtures, seeds)
        return Played(*self.hand_back(played, np.concatenate(seeds), results, {}), time.perf_counter() - start)


@dataclass(frozen=True)
class GpuWarmUp:
    """Compile or load the games' kernels, playing nothing."""

    fixtures: Sequence[Fixture]

    def __call__(self) -> None:
        _play(self.fixtures, [fixture.seeds(range(0)) for fixture in self.fixtures])


def _play(fixtures: Sequence[Fixture], seeds: Sequence[NDArray[np.int64]]) -> NDArray[np.void]:
    """The results in the order of the log's rows."""
    sizes = [len(own) * fixture.series.sides for fixture, own in zip(fixtures, seeds, strict=True)]
    results = np.zeros(sum(sizes), result_type(load_game(fixtures[0].scenario.game).rules))
    launches = defaultdict(list)
    for fixture, own, rows in zip(fixtures, seeds, np.split(results, np.cumsum(sizes)[:-1]), strict=True):
        for row, matchup in enumerate(fixture.matchups):
            first, second = map(bound_agent, matchup.players)
            launches[fixture.scenario].append(((first, second, own), rows.reshape(-1, fixture.series.sides)[:, row]))
    for scenario, launch in launches.items():
        series, places = zip(*launch, strict=True)
        for place, played in zip(
            places, _runner(scenario, scenario.definition.model_dump_json()).play(series), strict=True
        ):
            place[:] = played
    return results


@lru_cache(maxsize=8)
def _runner(scenario: NamedScenario, content: str) -> GpuRunner:
    from ...sim.gpu.device import count_gpus

    count_gpus()  # a node may lack the extra
    from ...agents.gpu import gpu_runner

    return gpu_runner(scenario.game, scenario.definition)
