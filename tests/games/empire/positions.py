"""Positions for the tests: written out, or drawn by Hypothesis."""

import numpy as np
from hypothesis import strategies as st

from tiltyard.agents.empire.analysis import Position
from tiltyard.sim.empire import rules
from tiltyard.sim.empire.scenario import EmpireScenario
from tiltyard.sim.match import new_record


def full_map(*lines):
    """The lines in the top left corner of an empty board."""
    rows = [line.split() for line in lines] + [[]] * (10 - len(lines))
    return "\n".join(" ".join(row + [".."] * (10 - len(row))) for row in rows)


def start(scenario, seed=0):
    position = Position(new_record(rules.STATE), scenario.world())
    rules.begin(position.state, position.world, new_orders(), new_record(rules.SCRATCH), seed)
    return position


def position(*lines, **values):
    return start(EmpireScenario(map=full_map(*lines), **values))


def new_orders():
    return np.zeros(2, rules.ORDERS).view(np.recarray)


def play(position, *moves):
    orders = new_orders()
    orders[position.state.turn % 2].move[: len(moves)] = moves
    rules.advance(position.state, position.world, orders, new_record(rules.SCRATCH), 0)


@st.composite
def crowded(draw, least=1, most=4):
    """Weak pieces and cities close together, with either side to move, and at times close to the end."""
    dice = draw(st.randoms(use_true_random=True))
    words = [
        f"{dice.choice(side)}{dice.randint(1, 4)}" for side in ("aaA", "bbB") for _ in range(dice.randint(least, most))
    ]
    words += dice.choices(["**", "A*", "B*"], k=dice.randint(0, 4))
    width = dice.choice([5, 5, 7, 10])
    corner, board = dice.choice([0, 11 * (10 - width)]), [".."] * 100
    for word, place in zip(words, dice.sample(range(width * width), len(words)), strict=True):
        board[corner + place // width * 10 + place % width] = word
    drawn = position(
        *(" ".join(board[row : row + 10]) for row in range(0, 100, 10)), turn_limit=dice.choice([3, 80, 80])
    )
    drawn.state.turn = dice.randint(0, 1)
    return drawn
