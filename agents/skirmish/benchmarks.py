"""What `tiltyard bench` times of the searching agents."""

from collections.abc import Callable

import numpy as np

from ...sim.dice import match_seeds, seed_stream
from ...sim.grid.skirmish import GAME
from ..agent import player
from ..benchmark import Benchmark, Work
from . import champion, tree
from .inputs import ratings
from .raters import rater_bytes

_SCENARIO, _OPPONENT = "7v7", "attack-nearest"


def _search(agent: str, matches: int, unit: str, counted: Callable[[np.ndarray], int]) -> Callable[[], Work]:
    """Whole matches, with the opponent's and the engine's time. What they hold is counted once, beforehand."""

    def prepare() -> Work:
        runner, bound_agents = GAME.runner(_SCENARIO), [player(GAME.name, name).bind() for name in (agent, _OPPONENT)]
        seeds, total = match_seeds(seed_stream(0, "bench", _SCENARIO), range(matches)), 0
        for match in range(matches):
            runner.play(bound_agents[0], bound_agents[1], seeds[match : match + 1])
            total += counted(bound_agents[0].memory)

        def play(rounds: range) -> dict[str, int]:
            runner.play(bound_agents[0], bound_agents[1], np.tile(seeds, len(rounds)))
            return {unit: total * len(rounds)}

        return play

    return prepare


def _net(model: str) -> Callable[[], Work]:
    """From the state to the rating, inputs included."""

    def prepare() -> Work:
        runner, bound_agents = GAME.runner(_SCENARIO), [player(GAME.name, _OPPONENT).bind() for _ in range(2)]
        seeds = match_seeds(seed_stream(0, "bench", _SCENARIO), range(20))
        states = np.concatenate(
            [np.asarray(runner.states(bound_agents[0], bound_agents[1], seed))[:-1] for seed in seeds]
        )
        states, rater = np.tile(states, 4), rater_bytes("net", model)
        return lambda rounds: {"positions": sum(len(ratings(states, runner.world, rater)) for _ in rounds)}

    return prepare


SEARCH_BENCHMARKS = [
    Benchmark(
        "tree",
        f"tree(rater=sum) against {_OPPONENT} on {_SCENARIO}",
        _search("tree", 200, "rated nodes", lambda memory: int(memory.view(tree.SEARCH)["rated"][0])),
    ),
    Benchmark("net", f"the 400-400-1 net on positions of {_SCENARIO}", _net("paper")),
    Benchmark("relational-net", f"the default net on positions of {_SCENARIO}", _net("relational")),
    Benchmark(
        "champion",
        f"champion against {_OPPONENT} on {_SCENARIO}",
        _search("champion", 4, "decisions", lambda memory: int(memory.view(champion.MEMORY)["decisions"][0])),
    ),
]
