"""A formation that recognises its opponent."""

import numpy as np
from numpy.typing import NDArray

from ...sim.kernel import Record, kernel
from ...sim.match import BoundAgent, Bytes, MatchRunner, Params
from . import formation
from .models import FEATURES, MODEL, Models, classify, observe
from .vectors import centre, forward, resized

_ALERT_DISTANCE = 3  # in ranges between the armies: the enemy has formed up, and there is still time to change

MEMORY = np.dtype(
    [("plan", formation.MEMORY), ("features", "f8", len(FEATURES)), ("model", "i8")],  # model 0 is the opening
    align=True,
)


@kernel
def adaptive(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    models: Record = data.view(MODEL)
    mind: Record = memory.view(MEMORY)[0]
    if state.tick == 0:
        formation.form_up(state, side, forward(side), models[0].formation, mind.plan)
    elif mind.model == 0 and mind.plan.sight.gap <= _ALERT_DISTANCE * world.reach:
        observe(state, 1 - side, mind.plan.enemy, int(models[0].formation.kmeans_rounds), mind.features)
        mind.model = 1 + classify(models[1:], mind.features)
        course = centre(state, 1 - side, state.alive[1 - side]) - centre(state, side, state.alive[side])
        formation.form_up(state, side, resized(course, 1.0), models[mind.model].formation, mind.plan)
    formation.command(state, world, orders, side, models[mind.model].formation, mind.plan)


def bind_adaptive(models: Models) -> BoundAgent:
    """`adaptive` with other models than the shipped ones."""
    return BoundAgent(
        adaptive, np.zeros(0), np.frombuffer(models.pack(), np.uint8), np.zeros(MEMORY.itemsize, np.uint8)
    )


def sightings(runner: MatchRunner, models: Models, opponent: BoundAgent, seeds: NDArray[np.int64]) -> NDArray[np.void]:
    """One match for each seed, sides alternating: the `features` that `adaptive` saw, and the `model` that it chose."""
    bound = bind_adaptive(models)
    minds = np.zeros(len(seeds), MEMORY)
    for match in range(len(seeds)):
        first, second = (opponent, bound) if match % 2 else (bound, opponent)
        runner.play(first, second, seeds[match : match + 1])
        minds[match] = bound.memory.view(MEMORY)[0]
    minds["model"] -= 1
    return minds
