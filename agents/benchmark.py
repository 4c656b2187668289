"""Pieces of work that `tiltyard bench` times."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from ..sim.dice import match_seeds, seed_stream
from ..sim.game import load_game
from .agent import player

# Does one piece of work for each number in the range. Returns totals by what they count; the first is the one rated.
Work: TypeAlias = Callable[[range], dict[str, int]]


@dataclass(frozen=True)
class Benchmark:
    name: str
    summary: str
    prepare: Callable[[], Work]


def match_benchmark(name: str, game: str, scenario: str, first: str, second: str) -> Benchmark:
    def prepare() -> Work:
        table = load_game(game).table(scenario)
        seats = player(game, first).seat(), player(game, second).seat()
        stream = seed_stream(0, "bench", scenario)

        def play(numbers: range) -> dict[str, int]:
            results = table.play(*seats, match_seeds(stream, numbers))
            return {"matches": len(results), "ticks": int(results["ticks"].sum())}

        return play

    return Benchmark(name, f"{first} against {second} on {scenario}", prepare)
