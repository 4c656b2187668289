"""`champion`: each ready unit tries its actions in rollouts against the script that has best foretold the enemy."""

import math

import numpy as np
from pydantic import Field

from ...sim.bits import count, extreme, has, members, total
from ...sim.dice import below, roll
from ...sim.grid.cycle import advance
from ...sim.grid.state import MAX_UNITS, STATE, situation_value
from ...sim.kernel import Record, inline, kernel, spliced
from ...sim.match import Bytes, Params
from ..model_files import load_model
from . import relational_net
from .actions import STAND, action_of, blows_and_steps, give, near_the_enemy
from .own_inputs import load_inputs
from .raters import NET_COST, SHIPPED, model_bytes, relational_weights
from .reliance import ERRORS, STRETCHES, check_net, reliance
from .rollouts import (
    ARENA,
    ATTACK_NEAREST,
    CHARTED,
    FOCUS_FIRE,
    SCRIPTS,
    TACTICS,
    follow_script,
    play_on,
    prepare,
    set_up,
)
from .stalling import PROGRESS, is_stalled
from .tactics import TacticsParameters

_SCRIPT_COUNT = len(SCRIPTS)
_ROLLOUT, _FOE, _CHECK = 30, 31, 32  # what the dice are rolled for
_NEAR = 6  # steps out of range, beyond which a unit keeps to its script
_LUCK = 0.12  # the margin, for each unit, by which one rollout to the end may lead by chance
_USUAL_TEMPO = 59  # a unit's cycles for one step and one blow, on average in `7v7`
_FIRST_CHECKS, _CHECK_SHARE = 8, 0.1  # of the net: at the start, and then in this share of the decisions
_MANY_UNITS = 16  # on the board


class ChampionParameters(TacticsParameters):
    budget: int = Field(8000, ge=0, lt=10_000_000)  # `le` would put it in a sweep's default space
    """Simulated decisions for each real one. With 0 it plays its script."""
    horizon: int = Field(45, ge=1, le=1000)
    """Cycles after which the net judges a rollout, for units as quick as those of 7v7."""
    gain: float = Field(0.04, ge=0, le=0.3)
    """The margin that a unit must gain to leave its script."""
    trust: float = Field(0.3, ge=0, le=1)
    """The share of rollouts against the best-fitting script. The others are against any that advances."""
    recall: float = Field(0.9, ge=0.5, le=1)
    """How much of a script's misfit is remembered from one decision to the next."""
    narrowing: int = Field(1, ge=0, le=6)
    """How early the worse actions are dropped."""
    model: str = Field("relational", min_length=1)
    """The net: the shipped one, a file or an MLflow URI."""
    inputs: str = ""
    """For a net with inputs of your own: their function, as FILE.py:NAME."""
    hunch: float = Field(0.5, ge=0, le=2)
    """The weight of the net's rating right after an action, beside that of each rollout."""
    prior: float = Field(2, ge=0, le=10)
    """The weight of that rating before the first rollout, in rollouts."""

    def data(self) -> bytes:
        return model_bytes(load_model(self.model, SHIPPED, ["relational"]), load_inputs(self.inputs))


_PARAMETERS = ChampionParameters.dtype()
_MELEE_WAIT, _RANGED_WAIT = map([*TacticsParameters.model_fields].index, ("melee_wait", "ranged_wait"))
_TACTICS_SIZE = len(TacticsParameters.model_fields)
MEMORY = np.dtype(
    [
        ("decisions", "i8"),
        ("last", STATE),  # at the last decision
        ("plan", "i8", MAX_UNITS),  # an action for each ready unit
        ("misfit", "f8", _SCRIPT_COUNT),
        ("foe", "i8"),
        ("horizon", "i8"),
        ("checks", "i8"),
        ("errors", ERRORS),
        ("progress", PROGRESS),
        ("totals", "f8", 64),  # by action
        ("hunches", "f8", 64),  # by action: the net's rating right after it
        ("layers", relational_net.LAYERS),
        ("arena", ARENA),
    ],
    align=True,
)


@kernel
def decide(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    mind: Record = memory.view(MEMORY)[0]
    settings: Record = params.view(_PARAMETERS)[0]
    arena = mind.arena
    if not mind.decisions:
        prepare(arena, world)
        mind.foe, mind.horizon = TACTICS, max(int(settings.horizon * _tempo(world)), 1)
    elif settings.budget:
        _judge_scripts(state, mind, side, key, settings.recall)
    for index in range(_TACTICS_SIZE):
        arena.tactics[index] = params[index]
    net, budget = relational_weights(data), int(settings.budget / _slowness(state, world))
    if is_stalled(state, mind.progress):
        arena.tactics[_MELEE_WAIT] = arena.tactics[_RANGED_WAIT] = budget = 0
    mind.decisions, mind.last = mind.decisions + 1, state
    near = near_the_enemy(state, world, side, _NEAR) if budget else 0
    if budget and not mind.checks:
        budget -= _check_net(mind, side, key, net, _FIRST_CHECKS)
    if near and not _is_fight_coming(mind, key):
        near = 0
    if near and roll(key, state.tick, 0, _CHECK) < _CHECK_SHARE * 2**32:
        budget -= _check_net(mind, side, key, net, 1)
    set_up(arena, state, TACTICS, TACTICS)
    follow_script(arena, side, key)
    for unit in members(state.ready[side]):
        mind.plan[unit] = action_of(state, arena.orders[side], side, unit)
    budget //= count(state.ready[side])
    for unit in members(state.ready[side]):
        if budget > 0 and has(near, unit):
            _improve(mind, side, unit, roll(key, state.tick, unit, _ROLLOUT), budget, settings, net)
        give(state, orders, side, unit, mind.plan[unit])


@spliced
def _is_fight_coming(mind: Record, key: int) -> bool:
    """Whether anyone is wounded within the horizon if both sides charge. Behind walls, near is not near enough."""
    state = mind.arena.state
    set_up(mind.arena, mind.last, ATTACK_NEAREST, ATTACK_NEAREST)
    play_on(mind.arena, key, mind.last.tick + mind.horizon)
    return _total_hp(state) < _total_hp(mind.last)


@inline
def _total_hp(state: Record) -> int:
    return total(state.alive[0], state.hp[0]) + total(state.alive[1], state.hp[1])


@spliced
def _check_net(mind: Record, side: int, key: int, net: Bytes, times: int) -> int:
    spent = 0
    for _ in range(times):
        mind.checks += 1
        _face(mind, side, TACTICS if mind.checks % 2 else FOCUS_FIRE)
        spent += check_net(mind.arena, roll(key, mind.checks, 1, _CHECK), mind.horizon, net, mind.layers, mind.errors)
    return spent


@inline
def _face(mind: Record, side: int, foe: int) -> None:
    """Set the arena to the last decision, with its own script against another."""
    set_up(mind.arena, mind.last, foe if side else TACTICS, TACTICS if side else foe)


@inline
def _slowness(state: Record, world: Record) -> float:
    """A simulated decision takes longer with many units and with long ways round rocks, so it counts for more."""
    units, size = count(state.alive[0]) + count(state.alive[1]), max(world.width, world.height)
    return max(units / _MANY_UNITS, 1.0) * (1.0 if world.rockless else max(size / CHARTED, 1.0))


@inline
def _tempo(world: Record) -> float:
    """How much slower than the usual ones these units are."""
    cycles = 0
    for side in range(2):
        for unit in range(world.army_size[side]):
            kind = world.types[side, world.starts[side, unit].kind]
            cycles += kind.step_cycles + kind.attack_cycles
    return float(cycles / (_USUAL_TEMPO * (world.army_size[0] + world.army_size[1])))


@kernel
def _improve(mind: Record, side: int, unit: int, key: int, budget: int, settings: Record, net: Bytes) -> None:
    """Race the unit's actions on shared dice, dropping the worst as the budget runs out."""
    scripted = mind.plan[unit]
    rivals = (blows_and_steps(mind.last, mind.arena.world, side, unit) | 1 << STAND) & ~(1 << scripted)
    starters, spent, rounds, long_rounds = count(rivals), 0, 0, 0
    relied, sign = reliance(mind.errors), 1 - 2 * side
    for action in members(rivals | 1 << scripted):
        mind.plan[unit] = action
        _take_first_turn(mind, side, mind.foe, key)
        mind.hunches[action] = sign * relied * _outlook(mind, net, True)
        mind.totals[action], spent = settings.prior * mind.hunches[action], spent + NET_COST + 1
    while rivals and spent < budget:
        dice, lot = roll(key, rounds, 0, _ROLLOUT), roll(key, rounds, 0, _FOE)
        foe = mind.foe if lot < settings.trust * 2**32 else below(roll(lot, 0, 0, _FOE), TACTICS + 1)
        uses_net = roll(key, rounds, 0, _CHECK) < relied * 2**32
        until = mind.last.tick + mind.horizon * (1 if uses_net else STRETCHES)
        for action in members(rivals | 1 << scripted):
            mind.plan[unit] = action
            _take_first_turn(mind, side, foe, dice)
            spent += play_on(mind.arena, dice, until) + (NET_COST if uses_net else 1)
            mind.totals[action] += sign * _outlook(mind, net, uses_net) + settings.hunch * mind.hunches[action]
        rounds, long_rounds = rounds + 1, long_rounds + (not uses_net)
        room = float(starters)
        for _ in range(int(settings.narrowing)):
            room *= max(1 - spent / budget, 0.0)
        while count(rivals) > room + 1:
            rivals &= ~(1 << extreme(mind.totals, rivals, -1))
    luck = _LUCK * count(mind.last.alive[side]) * math.sqrt(long_rounds)
    mind.totals[scripted] += settings.gain * max(rounds, 1) + luck
    best = extreme(mind.totals, rivals | 1 << scripted, 1)
    mind.plan[unit] = best if mind.totals[best] > mind.totals[scripted] else scripted


@kernel
def _take_first_turn(mind: Record, side: int, foe: int, key: int) -> None:
    """Carry out the plan at the last decision, against a script."""
    arena = mind.arena
    _face(mind, side, foe)
    for unit in members(mind.last.ready[side]):
        give(mind.last, arena.orders[side], side, unit, mind.plan[unit])
    follow_script(arena, 1 - side, key)
    advance(arena.state, arena.world, arena.orders, arena.scratch, key)


@inline
def _outlook(mind: Record, net: Bytes, uses_net: bool) -> float:
    state = mind.arena.state
    if uses_net and state.alive[0] and state.alive[1]:
        return relational_net.evaluate(state, mind.arena.world, net, mind.layers)
    return situation_value(state)


@kernel
def _judge_scripts(state: Record, mind: Record, side: int, key: int, recall: float) -> None:
    """Play the time since the last decision again with each script, and count what it gets wrong."""
    foretold = mind.arena.state
    for script in range(_SCRIPT_COUNT):
        _take_first_turn(mind, side, script, key)
        play_on(mind.arena, key, state.tick)
        wrong = 0
        for enemy in members(state.alive[1 - side]):
            place = 1 - side, enemy
            wrong += foretold.x[place] != state.x[place] or foretold.y[place] != state.y[place]
        for unit in members(mind.last.alive[side]):
            # The dice can halve a blow, so only a wound that came unforeseen, or did not come, counts.
            before = mind.last.hp[side, unit]
            wrong += (foretold.hp[side, unit] < before) != (state.hp[side, unit] < before)
        mind.misfit[script] = mind.misfit[script] * recall + wrong
    for script in range(_SCRIPT_COUNT):
        if mind.misfit[script] < mind.misfit[mind.foe]:
            mind.foe = script
