"""The tug of war of tug.py with observations and actions, which give it environments, `policy` and `export`."""

from dataclasses import replace

import tug

from tiltyard.sim.own import Encoding, Sizes, kernel


@kernel
def observe(state, world, side, unit, roster, observation):
    observation[0] = (-state.rope if side else state.rope) / world.length
    observation[1], observation[2] = state.strength[side] / 64, state.strength[1 - side] / 64
    observation[3] = state.tick / world.time_limit


@kernel
def allow(state, world, side, unit, mask):
    mask[: state.strength[side] + 1].fill(1)


@kernel
def act(state, world, orders, side, unit, action):
    orders.pull = action


@kernel
def action_of(state, after, world, orders, side, unit, mask):
    return orders.pull


ENCODING = Encoding(
    sizes=lambda world: Sizes(features=4, actions=tug.HARDEST + 1),
    observe=observe,
    allow=allow,
    act=act,
    action_of=action_of,
)
GAME = replace(tug.GAME, encoding=ENCODING)
saver = tug.saver
