"""MAgent2's battle, through PettingZoo's parallel interface. It needs `pip install magent2`."""

import random

import numpy as np
from magent2.environments import battle_v4

TILTYARD = {
    "agents": {"random": {}, "charge": {"caution": {"default": 0.1, "low": 0, "high": 1}}},
    "scenarios": {"default": {"map_size": {"default": 16, "low": 12, "high": 45}, "max_cycles": 60}},
    "margin": "survivors minus enemy survivors",
    "pairs": 20,
}
TEAMS = ("red", "blue")
MOVES = [(y, x) for y in range(-2, 3) for x in range(-2, 3) if abs(x) + abs(y) <= 2]
ATTACKS = [(y, x) for y in range(-1, 2) for x in range(-1, 2) if x or y]
ENEMIES, MIDDLE = 3, 6  # the channel of an observation that shows enemies, and where the unit itself stands


def act(agent, side, observation, dice):
    if agent.name == "random" or dice.random() < agent.params["caution"]:
        return dice.randrange(len(MOVES) + len(ATTACKS))
    enemies = [tuple(place) for place in (np.argwhere(observation[:, :, ENEMIES]) - MIDDLE).tolist()]
    y, x = min(enemies, key=lambda place: np.hypot(*place), default=(0, -9 if side else 9))
    if (y, x) in ATTACKS:
        return len(MOVES) + ATTACKS.index((y, x))
    return MOVES.index(min(set(MOVES) - {(y, x)}, key=lambda move: (np.hypot(move[0] - y, move[1] - x), move)))


def play(match):
    env, dice = battle_v4.parallel_env(**match.scenario.params), random.Random(match.seed)
    observations, _ = env.reset(seed=match.seed)
    sides = {unit: TEAMS.index(unit.partition("_")[0]) for unit in env.agents}
    cycles = 0
    while env.agents:
        actions = {unit: act(match.agents[sides[unit]], sides[unit], observations[unit], dice) for unit in env.agents}
        observations, *_ = env.step(actions)
        cycles += 1
    alive = list(env.team_sizes)
    margin = alive[0] - alive[1]
    return {"score": (np.sign(margin) + 1) / 2, "margin": margin, "ticks": cycles, "stats": {"alive": alive}}
