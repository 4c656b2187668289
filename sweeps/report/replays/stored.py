"""Finding a match in a run's log, and playing it again."""

from collections.abc import Iterator
from dataclasses import dataclass

from ....sim.errors import InputError, ReplayError, unknown
from ....sim.match import FORFEIT, Recording
from ...play.engine import Engine, ForfeitError
from ...play.fixture import Matchup
from ...store.layout import Series
from ...store.match_log import MatchLog
from ...store.parts import Part

_COLOURS = ("blue", "orange")


@dataclass(frozen=True)
class StoredMatch:
    part: Part
    purpose: str
    scenario: str
    agent0: str
    agent1: str
    pair: int
    seed: int
    score: float
    margin: float
    ticks: int
    ended: int

    @property
    def title(self) -> str:
        return f"{self.agent0} against {self.agent1} on {self.scenario}, pair {self.pair}"

    def outcome(self, ending: str) -> str:
        """`ending` is why, in the game's terms. The side is named, since both may have the same agent."""
        side = int(self.score < 0.5)
        result = "It was a draw" if self.score == 0.5 else f"{self.labels[side]} ({_COLOURS[side]}, side {side}) won"
        return f"{result} at tick {self.ticks:,}{f': {ending}' if ending else ''}."

    def result_on(self, side: int) -> tuple[float, float]:
        """That side's score and margin."""
        return (1 - self.score, 0 - self.margin) if side else (self.score, self.margin)  # `0 -` avoids -0.0

    def result_for(self, agent: str) -> tuple[float, float]:
        """Its score and margin."""
        return self.result_on(int(agent != self.agent0))

    @property
    def labels(self) -> tuple[str, str]:
        return self.agent0, self.agent1

    def play_again(self, matchup: Matchup, engine: Engine) -> Recording:
        try:
            recording = engine.record(matchup, self.seed)
        except ForfeitError as error:
            again = "forfeits again, so there is nothing to show" if self.ended == FORFEIT else "now fails"
            raise ReplayError(f"{self.labels[error.side]} {again}. {error.reason}") from None
        if (result := recording.results[-1].tolist()[:4]) != (self.score, self.margin, self.ticks, self.ended):
            raise ReplayError(
                f"{self.title} ended otherwise this time: score {result[0]:g} at tick {result[2]:,}, where the log "
                f"has {self.score:g} at tick {self.ticks:,}. `tiltyard check` finds agents that do not repeat."
            )
        return recording


def _labels_by_side(series: Series) -> list[tuple[str, str]]:
    return series.by_side(series.first, series.second) if series.second else []


def matches_of(log: MatchLog, series: Series, pairs: range) -> Iterator[StoredMatch]:
    for part in log.parts_of(series, pairs):
        for span, columns in part.read("seed", "score", "margin", "ticks", "ended"):
            if span.series != series:
                continue
            for pair in range(max(pairs.start, span.pairs.start), min(pairs.stop, span.pairs.stop)):
                for side, labels in enumerate(_labels_by_side(series)):
                    values = (column[pair - span.pairs.start, side].item() for column in columns.values())
                    yield StoredMatch(part, series.purpose, series.scenario, *labels, pair, *values)


def find_match(log: MatchLog, pair: int, **wanted: str | None) -> StoredMatch:
    """The first match with this pair number and any `purpose`, `scenario`, `agent0` and `agent1` that are given."""
    choices = [
        (series, {"purpose": series.purpose, "scenario": series.scenario, "agent0": first, "agent1": second})
        for series in sorted(log.series, key=str)
        for first, second in _labels_by_side(series)
    ]
    if not choices:
        raise InputError("this run holds no match between two players.")
    for key, value in wanted.items():
        allowed = sorted({labels[key] for _, labels in choices})
        if value is not None and value not in allowed:
            raise InputError(unknown(key, value, allowed))
        choices = [(series, labels) for series, labels in choices if value in (None, labels[key])]
    for series, labels in choices:
        for match in matches_of(log, series, range(pair, pair + 1)):
            if match.agent0 == labels["agent0"]:
                return match
    raise InputError(f"pair: the log holds no such match with the number {pair}. Pairs count from 0.")
