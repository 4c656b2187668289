"""Where a fight is fair, read off the curve of side 0's score."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched, pairwise

from pydantic import BaseModel

from ..stats.intervals import Estimate
from .blocks import Answer, Block, Cell, Table
from .cells import listed, number, score_cell

_MOST_TOLD = 3


@dataclass(frozen=True)
class Curve:
    """Scenarios that differ in one number, or in two."""

    name: str  # of the scenario, with any overrides that do not vary
    keys: tuple[str, ...]
    values: dict[str, tuple[float, ...]]  # by the label of each scenario


class Balance(BaseModel):
    """Side 0's results in self-play, and their change from the first scenario on the same seeds."""

    scenario: str
    agent: str
    score: Estimate
    margin: Estimate | None  # None if the game gives none
    score_change: Estimate | None
    margin_change: Estimate | None
    statistics: dict[str, Estimate] = {}  # `ticks` and the game's own, by the log's columns

    def measure(self, name: str) -> Estimate | None:
        return {"score": self.score, "margin": self.margin}.get(name) or self.statistics.get(name)


class FairValue(BaseModel):
    """Where side 0's score crosses 50%, by straight lines between the values that were played."""

    scenario: str
    agent: str
    given: dict[str, float]  # the other value, if two vary
    key: str
    value: float
    low: float  # the stretch around it in which 50% lies within the score's interval
    high: float

    def cell(self) -> Cell:
        value, low, high = (number(float(f"{one:.3g}")) for one in (self.value, self.low, self.high))
        return Cell(value, f"{low} to {high}" if low != high else "", numbers=(self.value, self.low, self.high))


def fair_values(rows: Sequence[Balance], curves: Sequence[Curve]) -> list[FairValue]:
    found = []
    for curve in curves:
        lines: dict[tuple[str, tuple[float, ...]], list[tuple[float, Estimate]]] = {}
        for row in rows:
            if values := curve.values.get(row.scenario):
                lines.setdefault((row.agent, values[:-1]), []).append((values[-1], row.score))
        for (agent, others), points in lines.items():
            given = dict(zip(curve.keys, others, strict=False))
            found += [
                FairValue(
                    scenario=curve.name, agent=agent, given=given, key=curve.keys[-1], value=value, low=low, high=high
                )
                for value, low, high in _crossings(sorted(points, key=lambda point: point[0]))
            ]
    return found


def _crossings(points: Sequence[tuple[float, Estimate]]) -> list[tuple[float, float, float]]:
    """One for each stretch in which the intervals hold 50%, if the score gets there too. Noise may cross it often."""
    places = [place for place, _ in points]

    def reaching_half(scores: Sequence[float | None]) -> list[float]:
        leads = [(place, (score or 0) - 0.5) for place, score in zip(places, scores, strict=True)]
        between = (
            x + (next_x - x) * y / (y - next_y) for (x, y), (next_x, next_y) in pairwise(leads) if y * next_y < 0
        )
        return [*between, *(place for place, lead in leads if lead == 0)]

    # The curve is clearly off 50% outside these places, so they alternate between a stretch's start and its end.
    edges = [*reaching_half([one.low for _, one in points]), *reaching_half([one.high for _, one in points])]
    edges += [place for place, score in (points[0], points[-1]) if (score.low or 0) < 0.5 < (score.high or 1)]
    crossings, found = reaching_half([one.value for _, one in points]), []
    for low, high in batched(sorted(edges), 2, strict=False) if len(edges) % 2 == 0 else [(min(edges), max(edges))]:
        if within := [value for value in crossings if low <= value <= high]:
            found.append((sum(within) / len(within), low, high))
    return found


def fairness_answer(rows: Sequence[Balance], curves: Sequence[Curve], fair: Sequence[FairValue]) -> Answer:
    if curves:
        return Answer(" ".join(_about_curve(curve, rows, fair) for curve in curves[:_MOST_TOLD]))
    scenarios = [*dict.fromkeys(row.scenario for row in rows)]
    told = [_about_scenario([row for row in rows if row.scenario == name]) for name in scenarios[:_MOST_TOLD]]
    return Answer(" ".join(told) + " The table has the others." * (len(scenarios) > _MOST_TOLD))


def _favoured(row: Balance) -> int | None:
    return 0 if (row.score.low or 0) > 0.5 else 1 if (row.score.high or 1) < 0.5 else None


def _about_scenario(rows: Sequence[Balance]) -> str:
    sides = {*map(_favoured, rows)} - {None}
    finding = f"favours side {min(sides, key=str)}" if sides else "is fair, as far as these matches show"
    finding = "favours either side, depending on who plays" if len(sides) > 1 else finding
    scores = listed([f"{score_cell(row.score)} with {row.agent}" for row in rows], _MOST_TOLD)
    return f"{rows[0].scenario} {finding}: side 0 scores {scores}."


def _about_curve(curve: Curve, rows: Sequence[Balance], fair: Sequence[FairValue]) -> str:
    own = [one for one in fair if one.scenario == curve.name and (*one.given, one.key) == curve.keys]
    sides = {_favoured(row) for row in rows if row.scenario in curve.values}
    if sides == {None}:
        return f"{curve.name} is fair at every {' and '.join(curve.keys)} that was tried, as far as these matches show."
    if not own:
        leader = f": side {min(sides - {None}, key=str)} is ahead" * (len(sides - {None}) == 1)
        return f"In {curve.name}, no {' and '.join(curve.keys)} that was tried evens the fight{leader}."
    agents = {row.agent for row in rows}
    if len(curve.keys) == 1 and len(own) == len(agents) == len({one.agent for one in own}) > 1:
        low, *_, high = sorted(own, key=lambda one: one.value)
        span = f"{low.cell().text} to {high.cell().text}"
        agree = "It depends on the agent that plays" if low.high < high.low else "The agents agree, within the noise"
        return f"{curve.name} is fair when {curve.keys[0]} is about {span}. {agree}."
    if len(curve.keys) == 1:
        values = listed([f"{one.cell()} with {one.agent}" for one in own], 2 * _MOST_TOLD)
        return f"{curve.name} is fair when {curve.keys[0]} is about {values}."
    own = [one for one in own if one.agent == own[0].agent]
    examples = (own[index] for index in sorted({0, len(own) // 2, len(own) - 1}))
    values = listed([f"{one.cell().text} at {curve.keys[0]}={one.given[curve.keys[0]]:g}" for one in examples])
    return f"With {own[0].agent}, {curve.name} is fair when {curve.keys[1]} is about {values}."


def fair_tables(fair: Sequence[FairValue]) -> list[Block]:
    rows: list[list[Cell | str]] = [
        [
            ", ".join([one.scenario, *(f"{key}={value:g}" for key, value in one.given.items())]),
            one.agent,
            one.key,
            one.cell(),
        ]
        for one in fair
    ]
    caption = (
        "The value at which side 0 scores 50%, read between those that were played. "
        "The small figures are the range in which the matches show no edge for either side."
    )
    return (
        [Table("Where the fight is fair", ["scenario", "agent", "value", "fair at"], rows, caption, 3)] if rows else []
    )
