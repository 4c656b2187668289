"""`counter` under real fog, with each of the three identifiers."""

from dataclasses import asdict
from itertools import product

import numpy as np

from .....sim.grid.minirts import GAME
from .....sim.grid.minirts.scenario import STANDARD_STRATEGIES
from ....jobs.job import Job
from ....jobs.studies import Findings, play_fixtures
from ....play.entrants import entrant
from ....play.fixture import Fixture, named_scenario
from ....report.blocks import Block, Cell, Table, Text
from ....report.cells import estimate_cell, score_cell
from ....stats.intervals import score_change, score_of
from .settings import Settings

_OPPONENTS = (*STANDARD_STRATEGIES, "switcher")
_COUNTERS = {"filter": "counter", "grid": "counter(identifier=grid)", "naive": "counter(identifier=naive)"}


def play_counter(job: Job, settings: Settings, seed: int) -> Findings:
    place, ours, naive = named_scenario(GAME, "fog"), _COUNTERS["filter"], _COUNTERS["naive"]
    fixtures = {
        pairing: Fixture(place, entrant(GAME.name, pairing[0]), entrant(GAME.name, pairing[1]), seed, "study")
        for pairing in (*product(_COUNTERS.values(), _OPPONENTS), (ours, naive))
    }
    scores = play_fixtures(job, fixtures, settings.pairs, "score", "Countering")
    # All opponents are met on the same seeds, so a seed's mean is the independent sample.
    by_seed = {kind: np.mean([scores[name, other] for other in _OPPONENTS], axis=0) for kind, name in _COUNTERS.items()}
    results = {
        kind: {other: score_of(scores[name, other]) for other in _OPPONENTS} | {"all": score_of(by_seed[kind])}
        for kind, name in _COUNTERS.items()
    }
    rows: list[list[Cell | str]] = [
        [other, *(score_cell(results[kind][other]) for kind in _COUNTERS)] for other in (*_OPPONENTS, "all")
    ]
    lead, duel = score_change(by_seed["filter"] - by_seed["naive"]), score_of(scores[ours, naive])
    caption = f"{settings.pairs} side-swapped pairs each, with the model that Tiltyard ships. `grid` is 11x11x9."
    blocks: list[Block] = [
        Table("The score of counter under fog, by its identifier", ["against", *_COUNTERS], rows, caption),
        Text(
            f"With the filter it scores {estimate_cell(lead, '+.1%')} more than with the naive identifier, "
            f"and {estimate_cell(duel, '.1%')} when the two meet."
        ),
    ]
    figures = {kind: {other: asdict(score) for other, score in row.items()} for kind, row in results.items()}
    figures |= {"lead_over_naive": asdict(lead), "against_naive": asdict(duel)}
    return Findings(
        blocks, {"counter": figures}, {f"counter_{kind}": row["all"].value for kind, row in results.items()}
    )
