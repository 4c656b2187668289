"""What a worker does: play pairs until its time is up, and hand them back."""

import pickle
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
from ...sim.match import FORFEIT
from ..stats.paired import PairSums, pair_sums
from ..store.files import PinnedFiles
from ..store.layout import Span, from_first
from ..store.outputs import Output
from ..store.parts import Encoded, Rows, encode
from ..store.results import interleave_results, join_results
from .engine import Engine, EngineError, Outcome, WithdrawnError
from .fixture import Fixture, NamedScenario, metadata_of
from .own.pinning import unpack

_GROWTH = 16  # a call plays at most this many times the pairs that its time estimate rests on
_ROWS_WORTH_A_PART = 4_000  # fewer rows are quicker for the driver to encode with others than to store alone


@dataclass(frozen=True)
class Played:
    """A batch's answer."""

    pairs: list[int]  # how many pairs were played of each range. Those that were not reached are left out
    rows: Rows | Encoded | None
    sums: list[PairSums]  # for each span, if the batch asked for them
    seconds: float
    error: WithdrawnError | EngineError | None = None  # which ended the batch early
    outputs: Sequence[Output] = ()

    @property
    def spans(self) -> Sequence[Span]:
        return self.rows.spans if self.rows else ()


@dataclass(frozen=True)
class Batch:
    """Ranges of pairs, which a worker plays in order for about `seconds`."""

    work: Sequence[tuple[Fixture, range]]
    seconds: float
    engine: Engine
    may_share_part: bool = False
    wants_sums: bool = False

    def __call__(self) -> Played:
        start, stopped_by, outputs = time.perf_counter(), None, []
        deadline = start + self.seconds
        played = [0] * len(self.work)
        reasons: dict[int, str] = {}
        seeds, results, rows = [], [], 0
        try:
            for index, (fixture, pairs) in enumerate(self.work):
                while played[index] < len(pairs) and ((left := deadline - time.perf_counter()) > 0 or not rows):
                    with _paced(fixture, pairs[played[index] :], left) as chunk:
                        chunk_seeds = fixture.seeds(chunk)
                        outcome, printed = play_pairs(
                            self.engine, fixture, chunk_seeds, has_first_pair=chunk.start == 0
                        )
                    seeds.append(chunk_seeds)
                    results.append(outcome.results)
                    outputs += printed
                    reasons |= {rows + row: reason for row, reason in outcome.reasons.items()}
                    played[index] += len(chunk)
                    rows += len(outcome.results)
                if played[index] < len(pairs):
                    break
        except (WithdrawnError, EngineError) as error:
            stopped_by = error
        if not rows:
            return Played([], None, [], time.perf_counter() - start, stopped_by, outputs)
        done = self.hand_back([*filter(None, played)], np.concatenate(seeds), join_results(results), reasons)
        return Played(*done, time.perf_counter() - start, stopped_by, outputs)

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


def play_pairs(
    engine: Engine, fixture: Fixture, seeds: NDArray[np.int64], has_first_pair: bool = False
) -> tuple[Outcome, list[Output]]:
    """Play each seed from each side. Returns the results in the log's order, and the game's output worth keeping."""
    outcomes, series = [engine.play(matchup, seeds) for matchup in fixture.matchups], fixture.series
    reasons, outputs = dict[int, str](), []
    for row, (outcome, labels) in enumerate(zip(outcomes, series.by_side(series.first, series.second), strict=True)):
        reasons |= {index * series.sides + row: why for index, why in outcome.reasons.items()}
        title = f"{' against '.join(filter(None, labels))} on {series.scenario}"
        outputs += [Output("restart", title, text) for text in outcome.restarts]
        if has_first_pair and outcome.output:
            outputs.append(Output("sample", f"{title}, seed {seeds[0]}", outcome.output))
    return Outcome(interleave_results([outcome.results for outcome in outcomes]), reasons), outputs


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


class WarmUp:
    """Put users' files on a worker's machine, and compile or load what the fixtures need, playing nothing."""

    def __init__(self, fixtures: Sequence[Fixture], pinned: Sequence[PinnedFiles], engine: Engine) -> None:
        # The fixtures of a user's rules can be unpickled only once the files are there.
        self.fixtures, self.pinned, self.engine = pickle.dumps(fixtures), pinned, engine

    def __call__(self) -> None:
        for files in self.pinned:
            unpack(files)
        for fixture in pickle.loads(self.fixtures):
            with compile_lock():  # drawing seeds is compiled too
                fixture.seeds(range(0))
            with suppress(WithdrawnError):
                self.engine.warm_up(fixture.matchups[0])
