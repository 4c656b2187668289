"""The leaderboard: ratings, scores and margins with their intervals, and what a reader should be warned of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, Field

from .cycles import significant_cycles
from .intervals import Estimate, Z, mean_interval, score_interval, wilson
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


class Leaderboard(BaseModel):
    matches: int
    leaderboard: list[Standing]  # by group, best first
    by_scenario: list[ScenarioScore]
    pairings: list[Pairing]
    cycles: list[list[str]]  # each beats the next, and the last beats the first
    notes: list[str]
    withdrawn: list[str] = []  # agents that always hang or end their process, and so have no rank


@dataclass(frozen=True)
class Known:
    """Which columns the results have, besides the scores."""

    pairs: bool = True
    margins: bool = True
    forfeits: bool = True


def rank(agents: Sequence[str], tallies: Iterable[tuple[str, Tally]], known: Known, prior: float = 1) -> Leaderboard:
    """`tallies` gives each scenario's label and tally."""
    total, by_scenario, repeats = None, [], []
    for scenario, tally in tallies:
        total = tally if total is None else total + tally
        by_scenario += [ScenarioScore(scenario=scenario, **row) for row in _performances(agents, tally, known).values()]
        repeats += [f"{agents[a]} v {agents[b]} on {scenario}" for a, b in np.argwhere(np.triu(tally.repeated_pairs))]
    assert total is not None
    ratings = fit_ratings(total, prior, known.pairs)
    standings = _standings(_performances(agents, total, known), ratings)
    places = {standing.agent: place for place, standing in enumerate(standings)}
    cycles = [[agents[index] for index in cycle] for cycle in significant_cycles(total)]
    return Leaderboard(
        matches=int(total.outcomes.sum()),
        leaderboard=standings,
        by_scenario=sorted(by_scenario, key=lambda row: places[row.agent]),
        pairings=_pairings(agents, [agents.index(agent) for agent in places], total, known),
        cycles=cycles,
        notes=_notes(standings, cycles, repeats),
    )


def _fields(name: str, estimate: Estimate) -> dict[str, float | None]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _score(points: float, games: float, variance: float, unseen_pairs: float, known: Known) -> dict[str, Any]:
    paired = known.pairs
    return _fields(
        "score", score_interval(points, games, variance, unseen_pairs) if paired else wilson(points / games, games)
    )


def _performances(agents: Sequence[str], tally: Tally, known: Known) -> dict[int, dict[str, Any]]:
    losses, draws, wins = tally.outcomes.sum(axis=2) + tally.outcomes.sum(axis=1)[::-1]
    games = wins + draws + losses
    games_by_side = tally.outcomes.sum(axis=(0, 2)), tally.outcomes.sum(axis=(0, 1))
    points_by_side = [points.sum(axis=1) for points in tally.points_by_side]
    margins = tally.margins.sum(axis=1) - tally.margins.sum(axis=0)
    unseen_pairs = ((tally.games > 0) * np.maximum(tally.repeated_pairs, 1) ** 2).sum(axis=1)
    rows = {}
    for index in np.flatnonzero(games).tolist():
        row = {"agent": agents[index], "wins": wins[index], "draws": draws[index], "losses": losses[index]}
        points = points_by_side[0][index] + points_by_side[1][index]
        row |= _score(points, games[index], tally.covariance[index, index], unseen_pairs[index], known)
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


def _pairings(agents: Sequence[str], order: list[int], tally: Tally, known: Known) -> list[Pairing]:
    games, points = tally.games, tally.points
    losses, draws, wins = tally.outcomes + tally.outcomes[::-1].transpose(0, 2, 1)
    return [
        Pairing(
            agent0=agents[a],
            agent1=agents[b],
            wins=wins[a, b],
            draws=draws[a, b],
            losses=losses[a, b],
            **_score(
                points[a, b], games[a, b], tally.pairing_variance[a, b], max(tally.repeated_pairs[a, b], 1) ** 2, known
            ),
        )
        for place, a in enumerate(order)
        for b in order[place + 1 :]
        if games[a, b]
    ]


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
