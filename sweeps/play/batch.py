"""What a worker does: play pairs until its time is up, and hand them back."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...agents.agent import Player
from ...sim.kernel import compile_lock
from ...sim.match import FORFEIT, RESULT
from ..stats.paired import PairSums, pair_sums
from ..store.files import PinnedFiles
from ..store.layout import Span, from_first
from ..store.parts import Encoded, Rows, encode
from .engine import Engine, Outcome, WithdrawnError
from .fixture import Fixture, NamedScenario, metadata_of
from .own.pinning import unpack

_GROWTH = 16  # a call plays at most this many times the pairs that its time estimate rests on
_ROWS_WORTH_A_PART = 4_000  # encoding as many takes the driver about as long as a file of their own


@dataclass(frozen=True)
class Played:
    pairs: list[int]  # how many of each of the batch's first ranges were played
    rows: Rows | Encoded | None
    sums: list[PairSums]  # for each span, if the batch asked for them
    seconds: float
    withdrawal: WithdrawnError | None = None  # which ended the batch early

    @property
    def spans(self) -> Sequence[Span]:
        return self.rows.spans if self.rows else ()


@dataclass(frozen=True)
class Batch:
    work: Sequence[tuple[Fixture, range]]
    seconds: float
    engine: Engine
    may_share_part: bool = False
    wants_sums: bool = False

    def __call__(self) -> Played:
        start, withdrawal = time.perf_counter(), None
        deadline = start + self.seconds
        played = [0] * len(self.work)
        reasons: dict[int, str] = {}
        seeds, results, rows = [], [], 0
        try:
            for index, (fixture, pairs) in enumerate(self.work):
                while played[index] < len(pairs) and ((left := deadline - time.perf_counter()) > 0 or not rows):
                    with _paced(fixture, pairs[played[index] :], left) as chunk:
                        chunk_seeds = fixture.seeds(chunk)
                        outcome = play_pairs(self.engine, fixture, chunk_seeds)
                    seeds.append(chunk_seeds)
                    results.append(outcome.results)
                    reasons |= {rows + row: reason for row, reason in outcome.reasons.items()}
                    played[index] += len(chunk)
                    rows += len(outcome.results)
                if played[index] < len(pairs):
                    break
        except WithdrawnError as error:
            withdrawal = error
        if not rows:
            return Played([], None, [], time.perf_counter() - start, withdrawal)
        done = self.hand_back([*filter(None, played)], np.concatenate(seeds), np.concatenate(results), reasons)
        return Played(*done, time.perf_counter() - start, withdrawal)

    def spans(self, played: Sequence[int]) -> list[Span]:
        return [Span(fixture.series, pairs[:done]) for (fixture, pairs), done in zip(self.work, played, strict=False)]

    def hand_back(
        self, played: list[int], seeds: NDArray[np.int64], results: NDArray[np.void], reasons: dict[int, str]
    ) -> tuple[list[int], Rows | Encoded, list[PairSums]]:
        """The rows are encoded here to spare the driver, unless they are few and it would store them with others."""
        metadata = metadata_of([fixture for fixture, _ in self.work[: len(played)]])
        rows = Rows(self.spans(played), seeds, results, reasons, metadata)
        sums = sums_of(results, played) if self.wants_sums else []
        return played, rows if self.may_share_part and len(results) < _ROWS_WORTH_A_PART else encode(rows), sums


def play_pairs(engine: Engine, fixture: Fixture, seeds: NDArray[np.int64]) -> Outcome:
    """In the order of the log's rows."""
    results = np.zeros((len(seeds), fixture.series.sides), RESULT)
    reasons: dict[int, str] = {}
    for row, matchup in enumerate(fixture.matchups):
        results[:, row], by_seed = engine.play(matchup, seeds)
        reasons |= {int(np.ravel_multi_index((index, row), results.shape)): why for index, why in by_seed.items()}
    return Outcome(results.ravel(), reasons)


def sums_of(columns: Any, sizes: Sequence[int]) -> list[PairSums]:
    """From the columns of side-swapped pairs, in stretches of these sizes."""
    score, margin, ticks, ended = (
        from_first(name, columns[name].reshape(-1, 2)) for name in ("score", "margin", "ticks", "ended")
    )
    return pair_sums(score, margin, ticks, ended == FORFEIT, sizes)


@dataclass
class _Pace:
    """The slowest that a player has been on a scenario, and the most pairs that it was timed on."""

    seconds_per_pair: float = 0.0
    pairs: int = 0


@lru_cache(maxsize=4096)
def _pace(scenario: NamedScenario, player: Player) -> _Pace:
    return _Pace()


@contextmanager
def _paced(fixture: Fixture, pairs: range, seconds: float) -> Iterator[range]:
    """As many pairs as should fit. A compiled call cannot be interrupted, and a match costs microseconds or seconds."""
    paces = [_pace(fixture.scenario, player) for player in fixture.players]
    size = min(min(int(seconds / max(pace.seconds_per_pair, 1e-9)), pace.pairs * _GROWTH) for pace in paces)
    chunk = pairs[: max(size, 1)]
    start = time.perf_counter()
    yield chunk
    seconds_per_pair = (time.perf_counter() - start) / len(chunk)
    for pace in paces:
        # Halving the old estimate forgets a slow opponent, or the cost of a first call, within a few calls.
        pace.seconds_per_pair = max(seconds_per_pair, pace.seconds_per_pair / 2)
        pace.pairs = max(pace.pairs, len(chunk))


@dataclass(frozen=True)
class WarmUp:
    """Put users' files on a worker's machine, and compile or load what the fixtures need, playing nothing."""

    fixtures: Sequence[Fixture]
    pinned: Sequence[PinnedFiles]
    engine: Engine

    def __call__(self) -> None:
        for files in self.pinned:
            unpack(files)
        for fixture in self.fixtures:
            with compile_lock():  # drawing seeds is compiled too
                fixture.seeds(range(0))
            with suppress(WithdrawnError):
                self.engine.warm_up(fixture.matchups[0])
