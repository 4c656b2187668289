"""The work that `tiltyard bench` times for `minirts`."""

from itertools import product

from ...sim.dice import match_seeds, seed_stream
from ...sim.grid.minirts import GAME
from ...sim.grid.minirts.scenario import STANDARD_STRATEGIES
from ..agent import player
from ..benchmark import Work
from .experience import load_experience
from .identifiers import Identifier
from .trials import Trials

_TRIALS = 10


def scripted_matches() -> Work:
    runner, stream = GAME.runner("fog"), seed_stream(0, "bench", "fog")
    bound_agents = [[player(GAME.name, name).bind() for name in STANDARD_STRATEGIES] for _ in range(2)]

    def play(numbers: range) -> dict[str, int]:
        results = [runner.play(first, second, match_seeds(stream, numbers)) for first, second in product(*bound_agents)]
        return {"matches": sum(map(len, results)), "ticks": sum(int(result["ticks"].sum()) for result in results)}

    return play


def identifications(identifier: str, fog: bool) -> Work:
    experience = load_experience()
    data = Identifier.model_validate({"identifier": identifier}).fit(experience)
    trials = Trials.play(experience.scenario, match_seeds(seed_stream(0, "bench", "trials"), range(_TRIALS)))
    return lambda numbers: {"identifications": sum(trials.answers(data, fog).size for _ in numbers)}
