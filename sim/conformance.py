"""What every compiled game must do. Each check raises RulesError, or with bounds checks on an IndexError."""

import math

import numpy as np

from .agent import Agent
from .dice import agent_key, match_seeds
from .game import Game
from .kernel import Record
from .match import FORFEIT, BoundAgent, new_record, result_type
from .scenario import Scenario
from .stepper import RulesError, Stepper

_STEPS = 400
_SEEDS = 3
_ODD_VALUES = (-(2**31), -40, -2, -1, 0, 1, 2, 3, 7, 8, 31, 32, 63, 64, 127, 1000, 2**31 - 1)


def check_independence(game: Game, scenario: str | Scenario, agent: Agent) -> None:
    """A match depends on its seed, and not on the matches before it."""
    seeds, bound = match_seeds(1, range(_SEEDS)), (_bind(agent), _bind(game.agents[game.default_agents[0]]))
    forwards, backwards = (game.runner(scenario).play(*bound, order) for order in (seeds, seeds[::-1].copy()))
    if forwards.tolist() != backwards.tolist()[::-1]:
        raise RulesError(
            "a match depends on the one before it. `begin` must set all of the state and clear the orders."
        )


def check_agent(game: Game, scenario: str | Scenario, agent: Agent, with_odd_orders: bool = False) -> None:
    """The agent gives legal orders and changes nothing else. Only `begin` writes to the world, and `judge` is sound."""
    match, dice = Stepper(game, scenario, int(match_seeds(2, range(1))[0])), np.random.default_rng(0)
    bound, world = (_bind(agent), _bind(agent)), match.world.tobytes()
    for side in match.decisions(_STEPS):
        own, state = bound[side], match.shown(side)
        before = [part.tobytes() for part in (state, own.params)]
        own.decide(
            state, match.world, match.orders[side], side, agent_key(match.seed, side), own.params, own.data, own.memory
        )
        if before != [part.tobytes() for part in (state, own.params)]:
            raise RulesError("the agent has changed the state or its parameters.")
        if with_odd_orders:
            _try_odd_order(match, side, dice)
    if match.world.tobytes() != world:
        raise RulesError("the world has changed during the match. Only `begin` may write to it.")
    _check_result(game, match)


def check_odd_orders(game: Game, scenario: str | Scenario, agent: Agent) -> None:
    """Whatever `legal` lets through can be carried out."""
    check_agent(game, scenario, agent, with_odd_orders=True)


CHECKS = (check_independence, check_agent, check_odd_orders)


def _bind(agent: Agent) -> BoundAgent:
    return agent.bind(agent.parameters())


def _try_odd_order(match: Stepper, side: int, dice: np.random.Generator) -> None:
    orders: Record = match.orders[side : side + 1]
    field = orders[orders.dtype.names[dice.integers(len(orders.dtype.names))]]
    place = tuple(dice.integers(field.shape))
    usual, field[place] = field[place].copy(), dice.choice(_ODD_VALUES, 1).astype(field.dtype)[0]
    if not match.is_legal(side):
        field[place] = usual


def _check_result(game: Game, match: Stepper) -> None:
    result = new_record(result_type(game.rules))
    game.rules.judge(match.state, match.world, result)
    if not (0 <= result.score <= 1 and math.isfinite(result.margin) and 0 <= result.ended < FORFEIT):
        raise RulesError("`judge` must give a score from 0 to 1, a finite margin, and ELIMINATION or TIME.")
    for side, margin in enumerate((result.margin, -result.margin)[: game.players]):
        if margin < (worst := game.worst_margin(match.world, side)):
            raise RulesError(f"side {side} has a margin of {margin:g}, which is below its `worst_margin`, {worst:g}.")
