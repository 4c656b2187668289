"""What a worker does: play pairs until its time is up, and hand them back as Parquet."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ..agents.agent import Player
from ..sim.dice import match_seeds, seed_stream
from ..sim.game import load_game
from ..sim.match import Seat, Table
from .match_log import Series, Span, encode_part
from .spec import Entrant, Venue

_GROWTH = 16  # a call plays at most this many times the pairs that its time estimate rests on


@dataclass(frozen=True)
class Fixture:
    """Who plays whom, where, and on which seeds."""

    venue: Venue
    first: Entrant
    second: Entrant | None  # None in a one-player game
    seed: int
    purpose: str
    swap_sides: bool = True

    @cached_property
    def series(self) -> Series:
        sides = 2 if self.second and self.swap_sides else 1
        return Series(
            self.purpose, self.venue.label, self.first.label, self.second.label if self.second else None, sides
        )

    @property
    def players(self) -> tuple[Player, Player]:
        return self.first.player, (self.second or self.first).player

    def seeds(self, pairs: range) -> NDArray[np.int64]:
        return match_seeds(seed_stream(self.seed, self.purpose, self.venue.seeds_name), pairs)

    def play(self, seeds: NDArray[np.int64]) -> NDArray[np.void]:
        """The results, shaped [pair, side]."""
        table = _table(self.venue, self.venue.scenario.model_dump_json())
        seats = [_seat(player, place) for place, player in enumerate(self.players)]
        return np.stack([table.play(seats[side], seats[1 - side], seeds) for side in range(self.series.sides)], axis=1)


@lru_cache(maxsize=8)
def _table(venue: Venue, content: str) -> Table:
    return load_game(venue.game).table(venue.scenario)


@lru_cache(maxsize=256)
def _seat(player: Player, place: int) -> Seat:
    """`place` keeps a player that meets itself from sharing its memory."""
    return player.seat()


@dataclass
class _Pace:
    """The slowest that a player has been on a scenario, and the most pairs that it was timed on."""

    seconds_per_pair: float = 0.0
    pairs: int = 0


@lru_cache(maxsize=4096)
def _pace(venue: Venue, player: Player) -> _Pace:
    return _Pace()


@dataclass(frozen=True)
class Played:
    pairs: list[int]  # how many of each of the batch's first ranges were played
    parquet: bytes
    seconds: float


@dataclass(frozen=True)
class Batch:
    work: Sequence[tuple[Fixture, range]]
    seconds: float

    def spans(self, played: Sequence[int]) -> list[Span]:
        return [Span(fixture.series, pairs[:done]) for (fixture, pairs), done in zip(self.work, played, strict=False)]

    def __call__(self) -> Played:
        start = time.perf_counter()
        played: list[int] = []
        seeds, results = [], []
        for fixture, pairs in self.work:
            done = 0
            while done < len(pairs) and (
                (left := start + self.seconds - time.perf_counter()) > 0 or not (played or done)
            ):
                chunk_seeds, chunk_results = _play_for(left, fixture, pairs[done:])
                seeds.append(chunk_seeds)
                results.append(chunk_results.ravel())
                done += len(chunk_seeds)
            if not done:
                break
            played.append(done)
        parquet = encode_part(self.spans(played), np.concatenate(seeds), np.concatenate(results))
        return Played(played, parquet, time.perf_counter() - start)


def _play_for(seconds: float, fixture: Fixture, pairs: range) -> tuple[NDArray[np.int64], NDArray[np.void]]:
    """A compiled call cannot be interrupted, and a match costs microseconds or seconds, so calls are sized by pace."""
    paces = [_pace(fixture.venue, player) for player in fixture.players]
    size = min(int(seconds / max(pace.seconds_per_pair, 1e-9)) for pace in paces)
    seeds = fixture.seeds(pairs[: max(min(size, *(pace.pairs * _GROWTH for pace in paces)), 1)])
    start = time.perf_counter()
    results = fixture.play(seeds)
    seconds_per_pair = (time.perf_counter() - start) / len(seeds)
    for pace in paces:
        # Halving the old estimate forgets a slow opponent, or the cost of a first call, within a few calls.
        pace.seconds_per_pair = max(seconds_per_pair, pace.seconds_per_pair / 2)
        pace.pairs = max(pace.pairs, len(seeds))
    return seeds, results


@dataclass(frozen=True)
class WarmUp:
    """Compile or load the given fixtures' kernels, playing nothing."""

    fixtures: Sequence[Fixture]

    def __call__(self) -> None:
        for fixture in self.fixtures:
            fixture.play(fixture.seeds(range(0)))
