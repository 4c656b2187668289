"""Fayard's annealer: an order of fixed length, four neighbourhoods, tanh acceptance and adaptive cooling."""

from typing import Literal

import numpy as np
from pydantic import Field

from ...sim.agent import Parameters
from ...sim.bits import count, members, nth
from ...sim.dice import below, roll
from ...sim.economy.events import next_step, start
from ...sim.economy.state import MAX_ORDER, NOTHING, build, settled
from ...sim.kernel import Record, inline, kernel
from ...sim.match import Bytes, Params
from .search import SEARCH, accept, adopt, evaluate, hand_in, open_search, trace


class PaperParameters(Parameters):
    evaluations: int = Field(400_000, gt=99, le=10**9)
    """The second stopping rule: the most orders to evaluate."""
    patience: int = Field(100_000, gt=0, le=10**9)
    """The first stopping rule: evaluations without a better order."""
    neighbourhood: Literal["swap", "replace", "mixed", "inside"] = "mixed"
    """The paper's (i) to (iv). `inside` mixes swaps with replacements by actions that the order has."""
    swap: float = Field(0.8, ge=0, le=1)
    """The share of swaps in `mixed` and `inside`."""
    temperature: float = Field(0.005, ge=0.001, le=1)
    """At the start, as a share of the first order's value."""
    cooling: float = Field(0.98, ge=0.8, le=1)
    """The factor on the temperature after a plateau."""
    plateau: int = Field(1000, ge=1, le=5000)
    """Trials in a row that must be accepted before it cools."""
    slope: float = Field(1, ge=0.1, le=10)
    """How sharply acceptance falls where the loss equals the temperature."""
    room: int = Field(2, gt=0, le=8)
    """The order's length, as a multiple of what a beginner gets done. It limits the army.

    It is not in the default search space.
    """


_SETTINGS = PaperParameters.dtype()
_SWAP, _REPLACE, _MIXED, _INSIDE = range(4)
_MOVE, _PLACE, _OTHER, _ACCEPTANCE = range(4)
_QUANTILES = 4096
# Rounded, to be the same everywhere.
_INVERSE_TANH = np.arctanh((2 * np.arange(_QUANTILES) + 1) / _QUANTILES - 1).round(4)


@kernel
def paper_annealer(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    search: Record = memory.view(SEARCH)[0]
    settings: Record = params.view(_SETTINGS)[0]
    budget = int(settings.evaluations)
    open_search(search, world)
    if world.draft.length > 0:
        search.order = world.draft
    else:
        _play_as_a_beginner(search, world, int(settings.room))
    adopt(search, world, search.order, False)
    search.temperature, accepted, improved_at = settings.temperature * abs(search.value), 0, 0
    while search.evaluations < min(budget, improved_at + settings.patience) and search.order.length > 0:
        trace(search, budget, False)
        number, best = search.evaluations, search.best_value
        evaluate(search, world, _move(search, world, settings, key), False)
        if search.best_value > best:
            improved_at = search.evaluations
        loss = search.value - search.trial_value
        if accepts(loss, search.temperature, settings.slope, roll(key, number, _ACCEPTANCE, 0)):
            accept(search)
            accepted += 1
        else:
            accepted = 0
        if accepted == settings.plateau:
            search.temperature, accepted = search.temperature * settings.cooling, 0
    hand_in(search, world, orders)
    trace(search, budget, True)


@inline
def accepts(loss: float, temperature: float, slope: float, rolled: int) -> bool:
    """True with the chance 0.5 - 0.5 tanh(2 m (loss - temperature)), where m = slope / temperature."""
    return bool(loss <= temperature * (1 + _INVERSE_TANH[below(rolled, _QUANTILES)] / (2 * slope)))


@inline
def _play_as_a_beginner(search: Record, world: Record, room: int) -> None:
    """Workers and the cheapest fighter by turns, and whatever else only once it is lacking; all `room` times over."""
    search.economy, search.order.length = world.opening, 0
    economy, order = search.economy, search.order
    while order.length < MAX_ORDER and not settled(economy, world):
        hiring = order.length % 2 == 0 and economy.planned[world.worker] < world.mineral_workers
        action = next_step(economy, world, world.worker) if hiring else NOTHING
        if action == NOTHING:
            action = next_step(economy, world, _cheapest_target(economy, world))
        if action == NOTHING:
            break
        start(economy, world, action)
        build(order, action)
    played = order.length
    for position in range(played * (room - 1)):
        build(order, order.actions[position % played])


@inline
def _cheapest_target(economy: Record, world: Record) -> int:
    cheapest = NOTHING
    for kind in members(world.targets):
        action, rival = world.actions[kind], world.actions[cheapest]
        cheaper = cheapest == NOTHING or (action.takes, action.gas, action.minerals) < (
            rival.takes,
            rival.gas,
            rival.minerals,
        )
        if cheaper and (world.wanted_size == 0 or economy.army[kind] < world.wanted[kind]):
            cheapest = kind
    return cheapest


@inline
def _move(search: Record, world: Record, settings: Record, key: int) -> int:
    """Make the trial a neighbour of the order. Returns the first place that differs."""
    search.trial = search.order
    actions, number = search.trial.actions, search.evaluations
    place, rolled = below(roll(key, number, _PLACE, 0), search.order.length), roll(key, number, _OTHER, 0)
    other = below(rolled, search.order.length)
    mixed_swap = settings.neighbourhood != _REPLACE and roll(key, number, _MOVE, 0) < settings.swap * 2**32
    if settings.neighbourhood == _SWAP or mixed_swap:
        actions[place], actions[other] = actions[other], actions[place]
        return min(place, other)
    inside = settings.neighbourhood == _INSIDE
    actions[place] = actions[other] if inside else nth(world.allowed, below(rolled, count(world.allowed)))
    return place
