"""What depth, commanders and tuned weights are each worth in play."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from .....agents.empire.parameters import CHAMPION
from .....sim.empire import GAME
from .....sim.notation import format_call
from ....jobs.job import Job
from ....jobs.studies import Findings, play_fixtures
from ....play.entrants import entrant
from ....play.fixture import Fixture, named_scenario
from ....report.blocks import Answer, Cell, Plot, Table
from ....report.cells import estimate_cell, score_cell
from ....stats.intervals import Estimate, score_of
from ....stats.ratings import elo_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PURPOSE = "study"
_USUAL_DEPTH = 4
_LADDERS: dict[str, tuple[str, dict[str, int]]] = {
    "the paper's weights": ("hierarchical", {}),
    "without the target term": ("hierarchical", {"near_target": 0}),
    "champion": ("champion", {}),
}
_CHAMPIONS_COMMAND = {name: CHAMPION[name] for name in ("commanders", "reach")}
_CONTESTS = {
    "lookahead": ("hierarchical", "greedy"),
    "remembering whole lines": ("hierarchical", "hierarchical(remember=move)"),
    "commanders": (format_call("hierarchical", _CHAMPIONS_COMMAND), "hierarchical"),
    "tuned weights": ("champion(commanders=1)", "hierarchical"),
    "both": ("champion", "hierarchical"),
}


def compare_depths(job: Job, deepest: int, pairs: int, seed: int) -> Findings:
    # Past the usual depth only every second one is played, as each costs about three times the last.
    depths = [depth for depth in range(1, deepest + 1) if depth < _USUAL_DEPTH or depth % 2 == 0]
    ladders = {}
    for name, (agent, values) in _LADDERS.items():
        labels = {depth: format_call(agent, values | {"depth": depth}) for depth in (*depths, _USUAL_DEPTH)}
        usual = labels.pop(_USUAL_DEPTH)
        scores = _scores(job, [(label, usual) for label in labels.values()], pairs, seed)
        ratings = {depth: elo_of(score, 2 * pairs) for depth, score in zip(labels, scores, strict=True)}
        ladders[name] = dict(sorted((ratings | {_USUAL_DEPTH: Estimate(0.0, None, None)}).items()))
    table = Table(
        f"Elo against the same agent at depth {_USUAL_DEPTH}",
        ["depth", *ladders],
        [
            [str(depth), *(estimate_cell(ladder[depth], "+z.0f") for ladder in ladders.values())]
            for depth in sorted({*depths, _USUAL_DEPTH})
        ],
        f"{pairs:,} side-swapped pairs each, with 95% intervals. The paper played no matches.",
    )
    rows = [
        {"agent": name, "depth": depth, "elo": elo.value, "elo_low": elo.low, "elo_high": elo.high}
        for name, ladder in ladders.items()
        for depth, elo in ladder.items()
    ]
    return Findings([table, Plot("Elo against depth", partial(_draw, ladders))], {"depths": rows})


def compare_agents(job: Job, pairs: int, seed: int) -> Findings:
    scores = dict(zip(_CONTESTS, _scores(job, list(_CONTESTS.values()), pairs, seed), strict=True))
    rows: list[list[Cell | str]] = [[name, *_CONTESTS[name], score_cell(score)] for name, score in scores.items()]
    answer = Answer(
        f"The paper's search scores {score_cell(scores['lookahead'])} against moving greedily, "
        f"and champion scores {score_cell(scores['both'])} against the paper's search."
    )
    table = Table("What each idea is worth", ["idea", "agent", "opponent", "score"], rows, text_columns=3)
    figures = [
        {"agent": agent, "opponent": opponent, "score": asdict(scores[name])}
        for name, (agent, opponent) in _CONTESTS.items()
    ]
    metrics: dict[str, float | None] = {
        "hierarchical_v_greedy": scores["lookahead"].value,
        "champion_v_hierarchical": scores["both"].value,
    }
    return Findings([answer, table], {"contests": figures}, metrics)


def _scores(job: Job, pairings: Sequence[tuple[str, str]], pairs: int, seed: int) -> list[Estimate]:
    place = named_scenario(GAME, "4v4")
    fixtures = {
        (agent, opponent): Fixture(place, entrant(GAME.name, agent), entrant(GAME.name, opponent), seed, PURPOSE)
        for agent, opponent in pairings
    }
    scores = play_fixtures(job, fixtures, pairs, "score")
    return [score_of(scores[pairing]) for pairing in pairings]


def _draw(ladders: dict[str, dict[int, Estimate]], figure: Figure) -> None:
    axes = figure.subplots()
    for name, ladder in ladders.items():
        depths, ratings = list(ladder), ladder.values()
        axes.plot(depths, [elo.value for elo in ratings], "o-", label=name)
        axes.fill_between(depths, [elo.low or 0 for elo in ratings], [elo.high or 0 for elo in ratings], alpha=0.12)
        axes.set(xlabel="depth", ylabel=f"Elo against depth {_USUAL_DEPTH}", xticks=depths)
