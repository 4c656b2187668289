from typing import Literal

from tiltyard.agents.own import Parameters, compiled_agent, members, python_agent, roll
from tiltyard.agents.skirmish import targets
from tiltyard.sim.battle import state as battle
from tiltyard.sim.empire import state as empire
from tiltyard.sim.grid.state import attack, unit_type


@compiled_agent("skirmish")
def nearest(turn):
    state, side = turn.state, turn.side
    for unit in members(state.ready[side]):
        rolled = roll(turn.key, state.tick, unit, 0)
        attack(turn.orders, unit, targets.nearest(state, side, unit, state.alive[1 - side], rolled))


nearest_in_python = python_agent("skirmish")(nearest.function)


@python_agent("skirmish")
def vandal(turn):
    nearest(turn)
    turn.state.hp[:] = 1
    turn.state.tick = 99_999
    turn.world.time_limit = 1


class Plan(Parameters):
    mode: Literal["stay", "charge"] = "stay"
    patience: int = 0
    awake: bool = True
    stride: Literal[1, 2] = 1


@compiled_agent("skirmish", Plan, memory=[("waited", "i8")])
def typed(turn):
    turn.memory.waited += 1
    if turn.params.awake and turn.params.mode == "charge" and turn.memory.waited > turn.params.patience:
        attack(turn.orders, 0, turn.params.patience - 7)


typed_in_python = python_agent("skirmish", Plan, memory=[("waited", "i8")])(typed.function)


@python_agent("skirmish")
def geometer(turn):
    assert (turn.state.x[0, 0] - turn.state.x[1, 0]) ** 2 == 40**2
    kind = unit_type(turn.state, turn.world, 0, 0)
    assert (
        kind.hp * 2**15 == turn.state.hp[0, 0] * 2**15 == turn.world.types.hp[0].tolist()[turn.state.kind[0, 0]] << 15
    )


@compiled_agent("battle")
def battle_bot(turn):
    state, side = turn.state, turn.side
    for unit in members(state.alive[side]):
        enemy = battle.nearest(state, 1 - side, state.x[side, unit], state.y[side, unit], -1)
        battle.attack(state, turn.world, turn.orders, side, unit, enemy)


@python_agent("empire")
def empire_bot(turn):
    for piece in members(turn.state.alive[turn.side]):
        empire.move_towards(turn.state, turn.orders, turn.side, piece, turn.world.city_square[piece])
