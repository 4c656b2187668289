"""What a ladder's report has beyond a tournament's: how its newcomers did, and the ratings over time."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from ..ratings.ladder import Placed, VersionComparison
from ..stats.intervals import Estimate
from ..store.ladder import Step
from .blocks import Answer, Block, Note, Plot
from .cells import listed, score_cell
from .figures import COLOURS, as_label
from .standings import pairing_between, score_of_row, who_is_best

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CAPTION = (
    "Go by Elo: agents mostly meet opponents of their own strength, so their scores cannot be compared. "
    "The ratings average zero, leaving out any that lie far from the rest."
)
_MOST_TOLD = 3  # newcomers in the answer
_VERDICTS = {"stronger": "beats", "weaker": "loses to", "undecided": "is not clearly better or worse than"}


def ladder_answer(placed: Placed) -> Answer:
    joined = placed.newcomers if len(placed.newcomers) < len(placed.leaderboard) else []
    places = [
        f"{row.agent} joins in place {place} of {len(placed.leaderboard)}."
        for place, row in enumerate(placed.leaderboard, 1)
        if row.agent in joined
    ]
    versions = map(_against_previous, placed.versions[:_MOST_TOLD])
    return Answer(" ".join([*places[:_MOST_TOLD], *versions, who_is_best(placed).text]))


def _against_previous(one: VersionComparison) -> str:
    score = score_cell(Estimate(one.score, one.score_low, one.score_high))
    return (
        f"{one.agent} {_VERDICTS[one.verdict]} its previous version, {one.previous}: "
        f"it scores {score} in {one.matches:,} matches, which is {one.elo:+z.0f} Elo."
    )


def upset_notes(placed: Placed) -> list[Block]:
    notes: list[Block] = []
    for newcomer, others in [*placed.beaten_by.items()][:_MOST_TOLD]:
        pairings = filter(None, (pairing_between(placed, newcomer, other) for other in others[:_MOST_TOLD]))
        scores = ", ".join(f"{score_cell(score_of_row(row))} against {row.agent1}" for row in pairings)
        notes.append(Note(f"{newcomer} is ranked above {listed(others)}, but loses head to head: it scores {scores}."))
    return notes


def history_plots(steps: Sequence[Step]) -> list[Block]:
    caption = "The ratings average zero, so the others move down when a strong agent joins. The best are in colour."
    return [Plot("Ratings over time", partial(_draw_history, steps), caption)] if len(steps) > 1 else []


def _draw_history(steps: Sequence[Step], figure: Figure) -> None:
    axes, best = figure.subplots(), [*steps[-1].ratings][: len(COLOURS) - 1]
    for agent in dict.fromkeys([*best, *(agent for step in steps for agent in step.ratings)]):
        points = {number: step.ratings[agent][0] for number, step in enumerate(steps, 1) if agent in step.ratings}
        if agent in best:
            axes.plot([*points], [*points.values()], ".-", label=as_label(agent))
        else:
            axes.plot([*points], [*points.values()], ".-", color="0.75", linewidth=0.7, markersize=3, zorder=1)
    axes.set(xlabel=f"changes to the ladder, {steps[0].time:%Y-%m-%d} to {steps[-1].time:%Y-%m-%d}", ylabel="Elo")
    axes.locator_params(axis="x", integer=True)
