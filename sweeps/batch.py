"""What a worker does: play pairs until its time is up, and hand them back."""

import math
import pickle
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ..agents.agent import Player
from ..agents.own.loading import load_own
from ..cluster import ClusterError
from ..sim.dice import match_seeds, seed_stream
from ..sim.kernel import compile_lock
from ..sim.match import RESULT
from .agent_files import unpack
from .files import Copy
from .guard import Referee
from .parts import Cast, Encoded, Rows, Series, Span, encode
from .spec import Entrant, Venue
from .tabletop import Matchup

_GROWTH = 16  # a call plays at most this many times the pairs that its time estimate rests on
_ROWS_WORTH_A_PART = 4_000  # encoding as many takes the driver about as long as a file of their own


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

    def play(self, seeds: NDArray[np.int64], referee: Referee) -> tuple[NDArray[np.void], dict[int, str]]:
        """The results in the order of the log's rows, and the reasons for forfeits by row."""
        sides = self.series.sides
        results = np.zeros(len(seeds) * sides, RESULT)
        reasons: dict[int, str] = {}
        for side, players in enumerate((self.players, self.players[::-1])[:sides]):
            results[side::sides], by_seed = referee.play(Matchup(self.venue, players), seeds)
            reasons |= {index * sides + side: reason for index, reason in by_seed.items()}
        return results, reasons


@dataclass
class _Pace:
    """The slowest that a player has been on a scenario, and the most pairs that it was timed on."""

    seconds_per_pair: float = 0.0
    pairs: int = 0


@lru_cache(maxsize=4096)
def _pace(venue: Venue, player: Player) -> _Pace:
    return _Pace()


@cache
def _strikes(run: str) -> Counter[str]:
    """What this worker knows, which the driver learns only when a batch is over."""
    return Counter()


@dataclass(frozen=True)
class Played:
    pairs: list[int]  # how many of each of the batch's first ranges were played
    rows: Rows | Encoded
    seconds: float
    strikes: Counter[str]  # the new ones


@dataclass(frozen=True)
class Batch:
    work: Sequence[tuple[Fixture, range]]
    seconds: float
    referee: Referee
    run: str
    may_share_part: bool = False

    def pack(self, rows: Rows) -> Rows | Encoded:
        """Encoded, which spares the driver, unless they are few and it would store them with others."""
        return rows if self.may_share_part and len(rows.results) < _ROWS_WORTH_A_PART else encode(rows)

    def spans(self, played: Sequence[int]) -> list[Span]:
        return [Span(fixture.series, pairs[:done]) for (fixture, pairs), done in zip(self.work, played, strict=False)]

    def __call__(self) -> Played:
        start = time.perf_counter()
        strikes = _strikes(self.run)
        strikes |= self.referee.strikes
        referee, strikes_before = Referee(self.referee.timeout, strikes), strikes.copy()
        played: list[int] = []
        reasons: dict[int, str] = {}
        seeds, results, rows = [], [], 0
        for fixture, pairs in self.work:
            done = 0
            while done < len(pairs) and ((left := start + self.seconds - time.perf_counter()) > 0 or not rows):
                with _paced(fixture, pairs[done:], left) as chunk:
                    seeds.append(fixture.seeds(chunk))
                    chunk_results, chunk_reasons = fixture.play(seeds[-1], referee)
                results.append(chunk_results)
                reasons |= {rows + row: reason for row, reason in chunk_reasons.items()}
                done, rows = done + len(chunk), rows + len(chunk_results)
            if not done:
                break
            played.append(done)
        cast = cast_of([fixture for fixture, _ in self.work[: len(played)]])
        packed = self.pack(Rows(self.spans(played), np.concatenate(seeds), np.concatenate(results), reasons, cast))
        return Played(played, packed, time.perf_counter() - start, strikes - strikes_before)


@contextmanager
def _paced(fixture: Fixture, pairs: range, seconds: float) -> Iterator[range]:
    """As many pairs as should fit. A compiled call cannot be interrupted, and a match costs microseconds or seconds."""
    paces = [_pace(fixture.venue, player) for player in fixture.players]
    size = min(min(int(seconds / max(pace.seconds_per_pair, 1e-9)), pace.pairs * _GROWTH) for pace in paces)
    chunk = pairs[: max(size, 1)]
    start = time.perf_counter()
    yield chunk
    seconds_per_pair = (time.perf_counter() - start) / len(chunk)
    for pace in paces:
        # Halving the old estimate forgets a slow opponent, or the cost of a first call, within a few calls.
        pace.seconds_per_pair = max(seconds_per_pair, pace.seconds_per_pair / 2)
        pace.pairs = max(pace.pairs, len(chunk))


def cast_of(fixtures: Sequence[Fixture]) -> Cast:
    entrants = [entrant for fixture in fixtures for entrant in (fixture.first, fixture.second) if entrant]
    players = {entrant.label: entrant.player for entrant in entrants}
    scenarios = {fixture.venue.label: fixture.venue.written for fixture in fixtures}
    return Cast(fixtures[0].venue.game, {label: str(player) for label, player in players.items()}, scenarios)


class WarmUp:
    """Put users' agents on a worker's machine, and compile or load the fixtures' kernels, playing nothing."""

    def __init__(self, fixtures: Sequence[Fixture], copies: Sequence[Copy]) -> None:
        # A user's agent can be unpickled only once its files are there.
        self._fixtures, self._copies = pickle.dumps(fixtures), copies
        # Those from installed packages do not travel, and a node may have another version.
        own = {player.agent for fixture in fixtures for player in fixture.players if not player.built_in}
        self._digests = {name: load_own(name).digest for name in own}

    def __call__(self) -> None:
        for copy in self._copies:
            unpack(copy)
        for name, digest in self._digests.items():
            if load_own(name).digest != digest:
                raise ClusterError(f"the package of the agent {name} differs from the driver's.")
        for fixture in pickle.loads(self._fixtures):
            with compile_lock():  # drawing seeds is compiled too
                no_seeds = fixture.seeds(range(0))
            fixture.play(no_seeds, Referee(math.inf))
