"""Pieces of work that `tiltyard bench` times."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from ..sim.dice import match_seeds, seed_stream
from .agent import load_game, player

# Does one piece of work for each number in the range. Returns totals by what they count; the first is the one rated.
type Work = Callable[[range], dict[str, int]]


@dataclass(frozen=True)
class Benchmark:
    name: str
    summary: str
    prepare: Callable[[], Work]
    library: str = ""  # one that it needs, and that only an extra installs


def benchmarks_of(game: str) -> list[Benchmark]:
    return list(import_module(f".{game}", __package__).BENCHMARKS)


def match_benchmark(name: str, game: str, scenario: str, first: str, second: str) -> Benchmark:
    def prepare() -> Work:
        runner = load_game(game).runner(scenario)
        bound_agents = player(game, first).bind(), player(game, second).bind()
        stream = seed_stream(0, "bench", scenario)

        def play(numbers: range) -> dict[str, int]:
            results = runner.play(*bound_agents, match_seeds(stream, numbers))
            return {"matches": len(results), "ticks": int(results["ticks"].sum())}

        return play

    return Benchmark(name, f"{first} against {second} on {scenario}", prepare)
