"""Small boards written as text, with `/` between lines."""

import numpy as np

from tiltyard.agents.agent import player
from tiltyard.sim.bits import members
from tiltyard.sim.documents import Document
from tiltyard.sim.grid.skirmish import GAME


def runner(text, **values):
    return GAME.runner(Document({"map": text.replace("/", "\n"), **values}).validate(GAME.scenario))


def bound_agents(*agents):
    return [player("skirmish", agent).bind() for agent in agents]


def results(text, first, second, matches=1, **values):
    return runner(text, **values).play(*bound_agents(first, second), np.arange(matches))


def recording(text, first, second, seed=0, **values):
    return runner(text, **values).states(*bound_agents(first, second), seed)


def slot_at(frame, side, x, y):
    return next(unit for unit in members(frame.alive[side]) if (frame.x[side, unit], frame.y[side, unit]) == (x, y))


def fights(count, scenario="random", agents=("attack-move", "random")):
    """Varied states in which both sides stand, with their world."""
    laid_out = GAME.runner(scenario)
    for seed in range(count):
        found = laid_out.record(*bound_agents(*agents), seed)
        yield found.states[(len(found.states) - 1) * (seed % 7) // 7], found.world
