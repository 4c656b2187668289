"""A tug of war, as compiled rules. In each tick both sides spend strength, and the rope moves to the harder pull."""

import sys

import numpy as np

from tiltyard.agents.own import compiled_agent
from tiltyard.sim.own import (
    ELIMINATION,
    TIME,
    Agent,
    Field,
    Game,
    Parameters,
    Piece,
    Scenario,
    Scene,
    below,
    in_full,
    kernel,
    new_record,
    roll,
)

STATE = np.dtype([("tick", "i8"), ("rope", "i8"), ("strength", "i8", 2)], align=True)
WORLD = np.dtype([("length", "i8"), ("strength", "i8"), ("time_limit", "i8")], align=True)
ORDERS = np.dtype([("pull", "i8")], align=True)
SCRATCH = np.dtype([("unused", "i8")], align=True)
STATISTICS = np.dtype([("strength0", "i4"), ("strength1", "i4")])
HARDEST = 9
shown = in_full


@kernel
def begin(state, world, orders, scratch, seed):
    state.tick = state.rope = 0
    for side in range(2):
        state.strength[side], orders[side].pull = world.strength, 0


@kernel
def to_move(state, side):
    return True


@kernel
def legal(state, world, orders, side):
    return 0 <= orders.pull <= min(state.strength[side], HARDEST)


@kernel
def advance(state, world, orders, scratch, seed):
    for side in range(2):
        grip = below(roll(seed, state.tick, side, 0), orders[side].pull + 1)
        state.rope += -grip if side else grip
        state.strength[side] += 1 - orders[side].pull
        orders[side].pull = 0
    state.rope = min(max(state.rope, -world.length), world.length)
    state.tick += 1


@kernel
def over(state, world):
    return abs(state.rope) == world.length or state.tick == world.time_limit


@kernel
def judge(state, world, result):
    result.score = 0.5 + 0.5 * np.sign(state.rope)
    result.margin, result.ticks = state.rope, state.tick
    result.ended = ELIMINATION if abs(state.rope) == world.length else TIME
    result.strength0, result.strength1 = state.strength[0], state.strength[1]


class Rope(Scenario):
    length: int = Field(20, ge=1, le=1000)
    strength: int = Field(60, ge=0, le=10_000)
    time_limit: int = Field(40, ge=1, le=10_000)

    def world(self):
        world = new_record(WORLD)
        world.length, world.strength, world.time_limit = self.length, self.strength, self.time_limit
        return world


class RopeScene(Scene):
    def size(self):
        return 2 * self.world.length + 12, 10

    def pieces(self, frame, tick):
        state = self.recording.states[frame]
        middle = self.size()[0] / 2 - state.rope
        return [Piece(side, middle + 6 * side - 3, 5, 2, text=str(state.strength[side])) for side in range(2)]


class Steady(Parameters):
    pull: int = Field(2, ge=0, le=HARDEST)


STEADY = Steady.dtype()


@kernel
def steady(state, world, orders, side, key, params, data, memory):
    orders.pull = min(int(params.view(STEADY)[0].pull), state.strength[side])


@kernel
def wild(state, world, orders, side, key, params, data, memory):
    orders.pull = min(below(roll(key, state.tick, 0, 0), HARDEST + 1), state.strength[side])


GAME = Game(
    name="tug",
    rules=sys.modules[__name__],
    scenario=Rope,
    scene=RopeScene,
    margin="how far the rope has moved",
    worst_margin=lambda world, side: -world.length,
).with_agents([Agent("steady", "Always pulls alike.", steady, Steady), Agent("wild", "Pulls at random.", wild)])


@compiled_agent("tug")
def saver(turn):
    """An agent of your own, as for any built-in game: it saves its strength for the end."""
    is_late = turn.world.time_limit - turn.state.tick <= 8
    turn.orders.pull = min(HARDEST if is_late else 1, turn.state.strength[turn.side])
