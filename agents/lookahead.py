"""Look-ahead: playing copies of a state forward by the game's own rules. See docs/guides/look-ahead.md.

Users call these kernels directly, so unlike others they check their arguments, and raise.
"""

import hashlib
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from ..sim.agent import Agent, Parameters
from ..sim.bits import has
from ..sim.dice import agent_key
from ..sim.documents import Document
from ..sim.encoding import MAX_UNITS, kernels_of
from ..sim.errors import InputError, unknown
from ..sim.foresight import Foresight
from ..sim.game import Game
from ..sim.kernel import Record, bundle, bundle_name, inline, is_ours, specialised, spliced
from ..sim.match import Bytes, new_record, result_type
from ..sim.notation import parse_call
from ..sim.records import overwrite
from ..sim.stepper import Stepper
from .naming import GameName, ScenarioName, find_compiled_game, find_scenario, find_sizes

FOREVER = 2**31  # ticks, for a rollout to the end of the match
_MOST_ACTIONS = 64  # that a set can hold
_ALWAYS = ("start", "copy", "to_move", "follow", "advance", "roll_out", "commit", "over", "ticks", "score", "margin")


def lookahead(game: GameName, scripts: Sequence[str | Agent] = ()) -> Any:
    """Make the functions with which a compiled agent, a plain-Python one or a notebook plays a game forward.

    Args:
        game: A built-in game's name, `rules.py:GAME`, or a `Game`.
        scripts: The game's agents that are to play in rollouts, each as `name` or `name(key=value, …)`. They are
            numbered from 0 in this order. By default there is one, the game's first.

    Returns:
        A module with the record type `SIMULATION`, and the functions that docs/guides/look-ahead.md lists.

    Raises:
        InputError: The game, a script or a parameter is unknown.

    Example:
        >>> look = lookahead("skirmish", ["focus-fire", "stand-ground"])
        >>> sim = look.new("3v2", seed=1)
        >>> look.roll_out(sim, 0, 0, 1, look.FOREVER)
        >>> look.score(sim, 0)
        1.0
    """
    game = find_compiled_game(game)
    chosen = [_script(game, script) for script in ([scripts] if isinstance(scripts, str) else scripts)]
    chosen = chosen or [_script(game, game.default_agents[0])]
    bound = [agent.bind(parameters) for agent, parameters in chosen]
    starts = [0, *accumulate(-(-agent.memory // 8) * 8 for agent, _ in chosen)]
    foresight = game.foresight or Foresight()
    identity = [
        (one.decide.__module__, one.decide.__qualname__, one.params.tolist(), hashlib.sha256(one.data).hexdigest())
        for one in bound
    ]
    kernels = [foresight.resume, *(one.decide for one in bound)]
    is_cached = is_ours(game.rules.__name__) and all(is_ours(one.__module__) for one in kernels)
    name = bundle_name("lookahead", (game.rules.__name__, foresight.resume.__module__, identity), is_cached)
    parts = bundle(name, rules=game.rules, resume=foresight.resume, rate=foresight.rate, scripts=_no_script)
    for number, ((agent, _), one) in enumerate(zip(chosen, bound, strict=True)):
        link = {"params": one.params, "data": one.data, "start": starts[number], "stop": starts[number] + agent.memory}
        script = bundle(f"{name}_{number}", number=number, decide=agent.decide, others=parts.scripts, **link)
        parts.scripts = _dispatcher(script)
    parts.script_count, parts.has_tick = len(chosen), "tick" in (game.rules.STATE.names or ())
    _add_stepping(parts)
    _add_judging(parts)
    public = [*_ALWAYS]
    if game.encoding and (actions := _action_count(game)) <= _MOST_ACTIONS:
        parts.encoding, parts.actions = kernels_of(game.rules, game.encoding), actions
        _add_actions(parts)
        public += ["deciding", "legal_actions", "give"]
    public += ["rate"] if foresight.rate else []
    dtype = _simulation_dtype(game, foresight, starts[-1])

    def new(scenario: ScenarioName = None, seed: int = 0) -> Record:
        """A simulation at the start of the match that the seed stands for."""
        match, sim = Stepper(game, find_scenario(game, scenario), seed), new_record(dtype)
        parts.start(sim, match.state, match.world, 0, seed)
        return sim

    functions = {function: getattr(parts, function) for function in public}
    return bundle(f"{name}_public", SIMULATION=dtype, FOREVER=FOREVER, new=new, **functions)


def _script(game: Game, script: str | Agent) -> tuple[Agent, Parameters]:
    if isinstance(script, Agent):
        return script, script.parameters()
    name, values = parse_call(script)
    if name not in game.agents:
        raise InputError(unknown(f"{game.name} agent", name, game.agents))
    return game.agents[name], Document(values, name).validate(game.agents[name].parameters)


def _action_count(game: Game) -> int:
    """A built-in game lists as many enemies to attack as there is room for."""
    return (
        _MOST_ACTIONS if is_ours(game.rules.__name__) else find_sizes(game, find_scenario(game, None).world()).actions
    )


def _simulation_dtype(game: Game, foresight: Foresight, memory: int) -> np.dtype[np.void]:
    fields: list[Any] = [
        ("dice", "i8"),
        ("decisions", "i8"),  # that it has simulated; only its user resets the count
        ("memory", "u1", (2, max(memory, 8))),  # the scripts', by side
        ("has_given", "i1"),  # whether `give` has left orders that are not carried out yet
        ("mask", "i1", _MOST_ACTIONS),
        ("state", game.rules.STATE),
        ("world", game.rules.WORLD),
        ("orders", game.rules.ORDERS, (2,)),
        ("result", result_type(game.rules)),
        ("rating", foresight.rating or "i8"),
        ("scratch", foresight.scratch or game.rules.SCRATCH),
    ]
    return np.dtype(fields, align=True)


@spliced
def _no_script(script: int, view: Record, world: Record, orders: Record, side: int, key: int, memory: Bytes) -> None:
    pass


def _dispatcher(own: Any) -> Any:
    """Plays one script, and passes any other number on. So only the chosen scripts are compiled."""

    @spliced
    def play(script: int, view: Record, world: Record, orders: Record, side: int, key: int, memory: Bytes) -> None:
        if script == own.number:
            own.decide(view, world, orders, side, key, own.params, own.data, memory[own.start : own.stop])
        else:
            own.others(script, view, world, orders, side, key, memory)

    return play


@inline
def _check_side(side: int) -> None:
    if not 0 <= side < 2:
        raise ValueError("a side is 0 or 1.")


def _add_stepping(look: Any) -> None:
    @specialised(look)
    def start(sim: Record, state: Record, world: Record, side: int, dice: int) -> None:
        """Make the simulation a copy of what a side sees, with its own dice and no orders."""
        _check_side(side)
        look.resume(sim, state, world, side)
        sim.dice, sim.has_given = dice, 0
        sim.memory.fill(0)

    @specialised(look)
    def copy(sim: Record, into: Record) -> None:
        """Make `into` go on just as `sim` would."""
        look.resume(into, sim.state, sim.world, 0)
        into.dice, into.orders[0], into.orders[1] = sim.dice, sim.orders[0], sim.orders[1]
        into.has_given = sim.has_given
        for side in range(2):
            for index in range(sim.memory.shape[1]):
                into.memory[side, index] = sim.memory[side, index]

    @specialised(look)
    def to_move(sim: Record, side: int) -> bool:
        _check_side(side)
        return bool(look.rules.to_move(sim.state, side) and not look.rules.over(sim.state, sim.world))

    @specialised(look)
    def follow(sim: Record, side: int, script: int) -> None:
        """Let a script give the side's orders for this decision, if it has any to give."""
        if not 0 <= script < look.script_count:
            raise ValueError("there is no script of that number. They count from 0, as `lookahead` was given them.")
        if look.to_move(sim, side):
            view, key = look.rules.shown(sim.state, sim.world, sim.scratch, side), agent_key(sim.dice, side)
            look.scripts(script, view, sim.world, sim.orders[side], side, key, sim.memory[side])

    @specialised(look)
    def advance(sim: Record) -> None:
        """Carry out both sides' orders, and go on to the next decision. Once the match is over, nothing happens."""
        sim.has_given = 0
        if look.rules.over(sim.state, sim.world):
            return
        for side in range(2):
            if look.to_move(sim, side) and not look.rules.legal(sim.state, sim.world, sim.orders[side], side):
                raise ValueError("the simulation has been given an illegal order.")
        look.rules.advance(sim.state, sim.world, sim.orders, sim.scratch, sim.dice)
        sim.decisions += 1

    @specialised(look)
    def roll_out(sim: Record, side: int, script: int, enemy_script: int, ticks: int) -> None:
        """Let scripts play the side and its enemy, for at least that many ticks or until the match is over."""
        if sim.has_given:
            raise ValueError("the scripts would overwrite the orders that `give` has given. Call `advance` first.")
        until = look.ticks(sim) + ticks
        while look.ticks(sim) < until and not look.rules.over(sim.state, sim.world):
            look.follow(sim, side, script)
            look.follow(sim, 1 - side, enemy_script)
            look.advance(sim)

    @specialised(look)
    def commit(sim: Record, side: int, orders: Record) -> None:
        """Copy the side's orders, as yet not carried out, to a real turn's."""
        _check_side(side)
        overwrite(orders, sim.orders[side])

    vars(look).update(start=start, copy=copy, to_move=to_move, follow=follow)
    vars(look).update(advance=advance, roll_out=roll_out, commit=commit)


def _add_judging(look: Any) -> None:
    has_tick = look.has_tick  # Numba leaves out a branch that a constant of the closure rules out

    @specialised(look)
    def over(sim: Record) -> bool:
        return bool(look.rules.over(sim.state, sim.world))

    @specialised(look)
    def ticks(sim: Record) -> int:
        if has_tick:
            return int(sim.state.tick)
        look.rules.judge(sim.state, sim.world, sim.result)
        return int(sim.result.ticks)

    @specialised(look)
    def score(sim: Record, side: int) -> float:
        """The side's, from 0 to 1, if the match ended here."""
        _check_side(side)
        look.rules.judge(sim.state, sim.world, sim.result)
        return float(1 - sim.result.score if side else sim.result.score)

    @specialised(look)
    def margin(sim: Record, side: int) -> float:
        """The side's, if the match ended here."""
        _check_side(side)
        look.rules.judge(sim.state, sim.world, sim.result)
        return float(-sim.result.margin if side else sim.result.margin)

    vars(look).update(over=over, ticks=ticks, score=score, margin=margin)


def _add_actions(look: Any) -> None:
    @specialised(look)
    def deciding(sim: Record, side: int) -> int:
        """The set of the side's units that take an order now."""
        return int(look.encoding.units(sim.state, side)[1]) if look.to_move(sim, side) else 0

    @specialised(look)
    def legal_actions(sim: Record, side: int, unit: int) -> int:
        """A set of the environments' actions. It is empty for a unit that takes no order now."""
        actions = 0
        if 0 <= unit < MAX_UNITS and has(look.deciding(sim, side), unit):
            view = look.rules.shown(sim.state, sim.world, sim.scratch, side)
            sim.mask.fill(0)
            look.encoding.allow(view, sim.world, side, unit, sim.mask[: look.actions])
            for action in range(look.actions):
                actions |= (sim.mask[action] != 0) << action
        return actions

    @specialised(look)
    def give(sim: Record, side: int, unit: int, action: int) -> None:
        """Give a unit the order for an action, in place of any that it has."""
        if not (0 <= action < look.actions and has(look.legal_actions(sim, side, unit), action)):
            raise ValueError("the unit cannot take that action now. `legal_actions` has those that it can.")
        view = look.rules.shown(sim.state, sim.world, sim.scratch, side)
        look.encoding.act(view, sim.world, sim.orders[side], side, unit, action)
        sim.has_given = 1

    vars(look).update(deciding=deciding, legal_actions=legal_actions, give=give)
