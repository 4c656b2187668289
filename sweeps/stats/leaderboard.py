"""The leaderboard: ratings, scores and margins with their intervals, and what a reader should be warned of."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, Field

from .cycles import significant_cycles
from .intervals import Estimate, Z, mean_interval, score_interval, share_of_variance, wilson
from .nash import nash_weights
from .ratings import Ratings, fit_ratings
from .tally import Tally

_MOST_NAMED = 5

Number = Annotated[float, AfterValidator(lambda value: round(value, 6) + 0.0)]


def _where_known() -> Any:
    return Field(None, exclude_if=lambda value: value is None)


class Performance(BaseModel):
    agent: str
    score: Number
    score_low: Number
    score_high: Number
    wins: int
    draws: int
    losses: int
    margin: Number | None = _where_known()
    margin_low: Number | None = _where_known()
    margin_high: Number | None = _where_known()
    score_side0: Number | None = _where_known()
    score_side1: Number | None = _where_known()
    forfeits: int | None = _where_known()


class Standing(Performance):
    elo: Number
    elo_low: Number
    elo_high: Number
    group: int
    nash: Number | None = _where_known()  # its weight in the equilibrium, if every pairing has met


class ScenarioScore(Performance):
    scenario: str


class Pairing(BaseModel):
    """From `agent0`'s view, over both sides."""

    agent0: str
    agent1: str
    wins: int
    draws: int
    losses: int
    score: Number
    score_low: Number
    score_high: Number

    def turned(self) -> Self:
        """From `agent1`'s view."""
        swapped = {"agent0": self.agent1, "agent1": self.agent0, "wins": self.losses, "losses": self.wins}
        scores = {"score": 1 - self.score, "score_low": 1 - self.score_high, "score_high": 1 - self.score_low}
        return self.model_validate(vars(self) | swapped | scores)


class ScenarioPairing(Pairing):
    scenario: str


class Leaderboard(BaseModel):
    matches: int
    leaderboard: list[Standing]  # by group, best first
    by_scenario: list[ScenarioScore]
    pairings: list[Pairing]
    pairings_by_scenario: list[ScenarioPairing] = []  # results of format 1 lack them
    cycles: list[list[str]]  # each beats the next, and the last beats the first
    notes: list[str]
    withdrawn: list[str] = []  # agents that always hang or end their process, and so have no rank


@dataclass(frozen=True)
class Known:
    """Which columns the results have, besides the scores."""

    pairs: bool = True
    margins: bool = True
    forfeits: bool = True


def rank(
    agents: Sequence[str],
    tallies: Iterable[tuple[str, Tally]],
    known: Known,
    prior: float = 1,
    ratings: Ratings | None = None,
    with_nash: bool = True,
) -> Leaderboard:
    """`tallies` gives each scenario's label and tally. `ratings` are fitted to them, unless they are given."""
    total, by_scenario, pairings_by_scenario, repeats = None, [], [], []
    for scenario, tally in tallies:
        total = tally if total is None else total + tally
        by_scenario += [ScenarioScore(scenario=scenario, **row) for row in _performances(agents, tally, known).values()]
        pairings_by_scenario += [ScenarioPairing(scenario=scenario, **row) for row in _pairings(agents, tally, known)]
        repeats += [f"{agents[a]} v {agents[b]} on {scenario}" for a, b in np.argwhere(np.triu(tally.repeated_pairs))]
    assert total is not None
    performances = _performances(agents, total, known)
    for index, weight in _nash(total, [*performances]).items() if with_nash else ():
        performances[index]["nash"] = weight
    standings = _standings(performances, ratings or fit_ratings(total, prior, known.pairs))
    places = {standing.agent: place for place, standing in enumerate(standings)}
    cycles = [[agents[index] for index in cycle] for cycle in significant_cycles(total)]
    return Leaderboard(
        matches=int(total.outcomes.sum()),
        leaderboard=standings,
        by_scenario=sorted(by_scenario, key=lambda row: places[row.agent]),
        pairings=_best_first((Pairing(**row) for row in _pairings(agents, total, known)), places),
        pairings_by_scenario=_best_first(pairings_by_scenario, places),
        cycles=cycles,
        notes=_notes(standings, cycles, repeats),
    )


def _nash(tally: Tally, ranked: list[int]) -> dict[int, float]:
    """Nothing, unless every pairing has met."""
    games, points = (square[np.ix_(ranked, ranked)] for square in (tally.games, tally.points))
    if np.count_nonzero(games) < len(ranked) * (len(ranked) - 1):
        return {}
    return dict(zip(ranked, nash_weights((points - points.T) / np.maximum(games, 1)).tolist(), strict=True))


def _fields(name: str, estimate: Estimate) -> dict[str, float | None]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _score(
    points: float, games: float, draws: float, variance: float, unseen_pairs: float, known: Known
) -> dict[str, Any]:
    if known.pairs:
        return _fields("score", score_interval(points, games, variance, unseen_pairs))
    return _fields("score", wilson(points / games, games / share_of_variance(points, games, draws)))


def _performances(agents: Sequence[str], tally: Tally, known: Known) -> dict[int, dict[str, Any]]:
    losses, draws, wins = tally.outcomes.sum(axis=2) + tally.outcomes.sum(axis=1)[::-1]
    games = wins + draws + losses
    games_by_side = tally.outcomes.sum(axis=(0, 2)), tally.outcomes.sum(axis=(0, 1))
    points_by_side = [points.sum(axis=1) for points in tally.points_by_side]
    margins = tally.margins.sum(axis=1) - tally.margins.sum(axis=0)
    unseen_pairs = ((tally.games > 0) * tally.unseen_pairs).sum(axis=1)
    rows = {}
    for index in np.flatnonzero(games).tolist():
        row = {"agent": agents[index], "wins": wins[index], "draws": draws[index], "losses": losses[index]}
        points = points_by_side[0][index] + points_by_side[1][index]
        row |= _score(points, games[index], draws[index], tally.covariance[index, index], unseen_pairs[index], known)
        for side in range(2):
            if games_by_side[side][index]:
                row[f"score_side{side}"] = points_by_side[side][index] / games_by_side[side][index]
        if known.margins and np.isfinite(margins[index]):
            variance = 0 if tally.repeated_pairs[index].any() else tally.margin_variance[index] / games[index] ** 2
            row |= _fields("margin", mean_interval(margins[index] / games[index], variance, tally.degrees_of_freedom))
        if known.forfeits:
            row["forfeits"] = tally.forfeits[index]
        rows[index] = row
    return rows


def _standings(performances: dict[int, dict[str, Any]], ratings: Ratings) -> list[Standing]:
    standings = []
    groups = sorted({ratings.group[index] for index in performances})
    for index, row in performances.items():
        elo, half = ratings.elo[index], Z * ratings.error[index]
        group = groups.index(ratings.group[index]) + 1
        standings.append(Standing(elo=elo, elo_low=elo - half, elo_high=elo + half, group=group, **row))
    return sorted(standings, key=lambda standing: (standing.group, -standing.elo, standing.agent))


def _pairings(agents: Sequence[str], tally: Tally, known: Known) -> Iterator[dict[str, Any]]:
    met = np.nonzero(np.triu(tally.games))
    outcomes = tally.outcomes + tally.outcomes[::-1].transpose(0, 2, 1)
    squares = *outcomes, tally.points, tally.pairing_variance, tally.unseen_pairs
    columns = (column.tolist() for column in (*met, *(square[met] for square in squares)))
    for a, b, losses, draws, wins, points, variance, unseen_pairs in zip(*columns, strict=True):
        counts = {"agent0": agents[a], "agent1": agents[b], "wins": wins, "draws": draws, "losses": losses}
        yield counts | _score(points, wins + draws + losses, draws, variance, unseen_pairs, known)


def _best_first[Row: Pairing](pairings: Iterable[Row], places: dict[str, int]) -> list[Row]:
    turned = (row if places[row.agent0] < places[row.agent1] else row.turned() for row in pairings)
    return sorted(turned, key=lambda row: (places[row.agent0], places[row.agent1]))


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return "; ".join(names[:_MOST_NAMED]) + (f"; and {more} more" if more > 0 else "")


def _notes(standings: list[Standing], cycles: list[list[str]], repeats: list[str]) -> list[str]:
    notes = []
    if (groups := standings[-1].group) > 1:
        notes.append(f"The agents form {groups} groups that never met. Ratings compare only within a group.")
    for score, verb, bound in ((1, "won", "lower"), (0, "lost", "upper")):
        if names := [row.agent for row in standings if not (row.draws or (row.losses if score else row.wins))]:
            notes.append(
                f"Perfect score: {_some(names)} {verb} every match. Trust only the {bound} end of such a rating."
            )
    if repeats:
        notes.append(
            f"Every seed gave the same matches in {_some(repeats)}. The intervals count each as a single pair."
        )
    if forfeits := [f"{row.agent} ({row.forfeits:,})" for row in standings if row.forfeits]:
        notes.append(f"Matches forfeited: {_some(forfeits)}.")
    return notes + [f"Significant cycle: {' beats '.join([*cycle, cycle[0]])}." for cycle in cycles]
