"""A ladder's matches: playing the rounds that place its agents, and the leaderboard read back from the log."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from itertools import count, pairwise
from operator import add
from typing import Any

import numpy as np
from pydantic import BaseModel

from ...sim.match import FORFEIT
from ..play.engine import WithdrawnError
from ..play.fixture import Entrant, Fixture, NamedScenario
from ..play.schedule import Schedule
from ..stats.cycles import significant_wins
from ..stats.intervals import Estimate
from ..stats.leaderboard import Known, Leaderboard, rank
from ..stats.placement import TIER_GAP, Goal, Mask, ladder_ratings, ladder_tally, place
from ..stats.provisional import provisional_board
from ..stats.ratings import elo_of
from ..stats.tally import Ints, Matches, Tally
from ..store.ladder import LadderState, Step
from ..store.layout import Series, lay_out
from ..store.match_log import MatchLog
from ..store.parts import Part
from .round_robin import Watcher

PURPOSE = "ladder"
_VERSION = re.compile(r"(.*?)(?:@([2-9]|[1-9]\d+))?")


def split_version(label: str) -> tuple[str, int]:
    """`bot@2` is the second version of `bot`."""
    found = _VERSION.fullmatch(label)
    assert found
    return found[1], int(found[2] or 1)


class VersionComparison(BaseModel):
    """A newcomer's results against its previous version."""

    agent: str
    previous: str
    verdict: str  # stronger, weaker or undecided
    matches: int
    score: float
    score_low: float
    score_high: float
    elo: float
    elo_low: float
    elo_high: float


class Placed(Leaderboard):
    newcomers: list[str] = []  # of the latest change
    versions: list[VersionComparison] = []
    beaten_by: dict[str, list[str]] = {}  # for a newcomer, the agents ranked below it that clearly beat it


@dataclass(frozen=True)
class Ladder:
    entrants: Sequence[Entrant]  # without the retired
    scenarios: Sequence[NamedScenario]
    within: float
    seed: int

    def fixtures(self, first: Entrant, second: Entrant) -> list[Fixture]:
        first, second = sorted((first, second), key=lambda entrant: entrant.label)
        # Most pairings play only a few pairs. On shared seeds, the ratings would rest on those few starts.
        return [Fixture(scenario, first, second, self.seed, PURPOSE, has_own_seeds=True) for scenario in self.scenarios]


class Climb:
    """One call on a ladder. It starts from the last finished step, so an interruption changes nothing."""

    def __init__(self, ladder: Ladder, state: LadderState, schedule: Schedule, watcher: Watcher) -> None:
        self._ladder, self._state, self._schedule, self._watcher = ladder, state, schedule, watcher
        self._entrants = {entrant.label: entrant for entrant in ladder.entrants}
        self._labels = sorted({*self._entrants, *(label for *two, _ in state.pairs for label in two)})
        self._numbers = {label: number for number, label in enumerate(self._labels)}
        self._rows = _Rows(schedule.log, self._numbers, [scenario.label for scenario in ladder.scenarios])
        self._rounds = count(1)
        self._pairs = self._pairs_before()
        self._last_tallies: list[Tally] = []  # of the latest round

    def play(self) -> Placed:
        """Also brings the state up to date. An agent that is withdrawn plays no more, as if it were retired."""
        while True:
            try:
                return self._play()
            except WithdrawnError as error:
                for label, entrant in self._entrants.items():
                    if entrant.player == error.player:
                        self._state.withdrawn[label] = error.reason
                if len(self._active) < 2:
                    raise

    def series(self) -> dict[Series, int]:
        """Those between active agents, each with its number of pairs."""
        counted = self._pairs * self._active_pairings
        return {
            fixture.series: int(counted[a, b])
            for a, b in np.argwhere(np.triu(counted))
            for fixture in self._fixtures(a, b)
        }

    @property
    def _active(self) -> list[str]:
        return [label for label in self._entrants if label not in self._state.withdrawn]

    @property
    def _active_pairings(self) -> Mask:
        is_active = self._mask(self._active)
        return np.outer(is_active, is_active)

    def _play(self) -> Placed:
        ladder, state, active = self._ladder, self._state, self._active
        last = state.steps[-1] if state.steps else None
        before = self._pairs = self._pairs_before()
        self._play_pairs(np.zeros_like(before), before, "Playing")  # for a new scenario, or a damaged part
        if last and ({*last.ratings}, last.scenarios, last.within) == ({*active}, len(ladder.scenarios), ladder.within):
            return self._placed(last.newcomers, self._rows.tallies(before))
        newcomers = [label for label in active if not last or label not in last.ratings]
        versions = [(self._numbers[new], self._numbers[old]) for new, old in self._previous_versions(newcomers).items()]
        goal = Goal(
            self._mask(active), self._mask(newcomers), len(ladder.scenarios), ladder.within, ladder.seed, versions
        )
        place(goal, before, self._play_round)
        placed = self._placed(newcomers, self._last_tallies)
        ratings = {row.agent: (row.elo, row.elo_low, row.elo_high) for row in placed.leaderboard}
        now = datetime.now().astimezone()
        state.steps.append(
            Step(time=now, newcomers=newcomers, scenarios=goal.scenarios, within=goal.within, ratings=ratings)
        )
        met = np.argwhere(np.triu(self._pairs)).tolist()
        state.pairs = [(self._labels[a], self._labels[b], int(self._pairs[a, b])) for a, b in met]
        return placed

    def _pairs_before(self) -> Ints:
        pairs, steps = np.zeros((len(self._labels), len(self._labels)), np.int64), self._state.steps
        # A retired agent cannot play a new scenario, so its matches would no longer be like the others.
        has_new_scenario = bool(steps) and steps[-1].scenarios != len(self._ladder.scenarios)
        kept = {*(self._active if has_new_scenario else self._labels)}
        for first, second, number in self._state.pairs:
            if first in kept and second in kept:
                pairs[self._numbers[first], self._numbers[second]] = number
        return pairs + pairs.T

    def _play_round(self, pairs: Ints) -> list[Tally]:
        self._play_pairs(self._pairs, pairs, f"Round {next(self._rounds)}")
        self._pairs = pairs
        tallies = self._last_tallies = self._rows.tallies(pairs)
        is_shown = self._active_pairings
        self._watcher(lambda: provisional_board(self._labels, np.array([one.outcomes * is_shown for one in tallies])))
        return tallies

    def _play_pairs(self, start: Ints, stop: Ints, title: str) -> None:
        pairings = np.argwhere(np.triu(stop > start) & self._active_pairings).tolist()
        work = ([(fixture, range(start[a, b], stop[a, b])) for fixture in self._fixtures(a, b)] for a, b in pairings)
        for on_one_scenario in zip(*work, strict=True):
            for fixture, pairs in on_one_scenario:
                self._schedule.add(fixture, pairs)
        self._schedule.play_all(title)

    def _fixtures(self, first: int, second: int) -> list[Fixture]:
        return self._ladder.fixtures(self._entrants[self._labels[first]], self._entrants[self._labels[second]])

    def _mask(self, labels: Sequence[str]) -> Mask:
        return np.isin(np.arange(len(self._labels)), [self._numbers[label] for label in labels])

    def _previous_versions(self, newcomers: Sequence[str]) -> dict[str, str]:
        """The latest earlier one that still plays."""
        ordered = sorted(self._active, key=split_version)
        return {
            later: earlier
            for earlier, later in pairwise(ordered)
            if later in newcomers and split_version(earlier)[0] == split_version(later)[0]
        }

    def _placed(self, newcomers: list[str], tallies: Sequence[Tally]) -> Placed:
        is_active, total = self._mask(self._active), reduce(add, tallies)
        ratings, tier = ladder_ratings(total, is_active)
        if not is_active.all():
            tallies = self._rows.tallies(self._pairs * self._active_pairings)
        scenarios = (scenario.label for scenario in self._ladder.scenarios)
        board = rank(
            self._labels, zip(scenarios, tallies, strict=True), Known(margins=self._rows.has_margins), ratings=ratings
        )
        beats, elo = significant_wins(total, len(self._active) - 1), ratings.elo
        upsets = {
            self._labels[new]: [
                self._labels[old] for old in np.flatnonzero(beats[:, new] & is_active & (elo < elo[new]))
            ]
            for new in map(self._numbers.__getitem__, newcomers)
        }
        withdrawn = {label: why for label, why in self._state.withdrawn.items() if label in self._entrants}
        board.withdrawn = [*withdrawn]
        board.notes += [f"{label} is withdrawn, and plays no more. {why}" for label, why in withdrawn.items()]
        board.notes += self._notes_on_width(board, tier)
        return Placed(
            **dict(board),
            newcomers=newcomers,
            versions=[_compare_versions(board, *two) for two in self._previous_versions(newcomers).items()],
            beaten_by={label: others for label, others in upsets.items() if others},
        )

    def _notes_on_width(self, board: Leaderboard, tier: Ints) -> list[str]:
        within = self._ladder.within
        if not (wide := sum(row.elo_high - row.elo > within for row in board.leaderboard)):
            return []
        cause = (
            f"Some agents are over {TIER_GAP} Elo from the next, and such one-sided matches tell little. "
            "Zero is the average of the largest cluster of agents."
            if tier.max()
            else "Further matches would tell too little, since they repeat each other or are one-sided."
        )
        return [f"{wide} of the intervals {'is' if wide == 1 else 'are'} wider than ±{within:g} Elo. {cause}"]


def _compare_versions(board: Leaderboard, agent: str, previous: str) -> VersionComparison:
    found = next(row for row in board.pairings if {row.agent0, row.agent1} == {agent, previous})
    row = found if found.agent0 == agent else found.turned()
    matches = row.wins + row.draws + row.losses
    elo = elo_of(Estimate(row.score, row.score_low, row.score_high), matches)
    assert elo.low is not None and elo.high is not None
    return VersionComparison(
        agent=agent,
        previous=previous,
        verdict="stronger" if row.score_low > 0.5 else "weaker" if row.score_high < 0.5 else "undecided",
        matches=matches,
        score=row.score,
        score_low=row.score_low,
        score_high=row.score_high,
        elo=elo.value,
        elo_low=elo.low,
        elo_high=elo.high,
    )


class _Rows:
    """The ladder's matches in memory, since each round's fit reads them all."""

    def __init__(self, log: MatchLog, numbers: dict[str, int], scenarios: Sequence[str]) -> None:
        self._log, self._numbers = log, numbers
        self._scenarios = {label: number for number, label in enumerate(scenarios)}
        self._parts: list[dict[str, Any]] = []
        self.has_margins = False  # of the matches last tallied

    def tallies(self, pairs: Ints) -> list[Tally]:
        """Of so many pairs of each pairing, for each scenario."""
        self._parts += map(self._read, self._log.parts[len(self._parts) :])
        rows = {name: np.concatenate([part[name] for part in self._parts]) for name in self._parts[0]}
        agent0, agent1, pair = rows["agent0"], rows["agent1"], rows["pair"]
        counted = np.flatnonzero((pair < pairs[agent0, agent1]) & (agent0 >= 0) & (agent1 >= 0))
        # In an order of their own, so that sums round alike however the matches were batched.
        counted = counted[np.argsort((pair[counted] * len(pairs) + agent0[counted]) * len(pairs) + agent1[counted])]
        has_margins = self.has_margins = bool(np.isfinite(rows["margin"][counted]).all())
        margin = rows["margin"] if has_margins else None
        ticks = rows["ticks"] if has_margins or rows["ticks"].any() else None
        matches = Matches(agent0, agent1, rows["score"], pair, margin, ticks, rows["ended"] == FORFEIT)
        return [
            ladder_tally(matches, counted[rows["scenario"][counted] == one], len(pairs))
            for one in self._scenarios.values()
        ]

    def _read(self, part: Part) -> dict[str, Any]:
        span_of_row, pair, side = lay_out(part.spans)
        agents = np.array([[self._numbers.get(label or "", -1) for label in series[2:4]] for series, _ in part.spans])
        scenarios = np.array([self._scenarios.get(series.scenario, -1) for series, _ in part.spans])
        return part.columns("score", "margin", "ticks", "ended") | {
            "scenario": scenarios[span_of_row],
            "pair": pair,
            "agent0": agents[span_of_row, side],
            "agent1": agents[span_of_row, 1 - side],
        }
