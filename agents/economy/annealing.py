"""The default annealer: chains race from different drafts, and the worse half is dropped after each round."""

import numpy as np
from pydantic import Field

from ...sim.agent import Parameters
from ...sim.dice import below, roll
from ...sim.kernel import Record, inline, kernel
from ...sim.match import Bytes, Params
from .drafts import GENES, draft
from .moves import make_move
from .search import MAX_CHAINS, SEARCH, accept, adopt, evaluate, hand_in, open_search, trace


class AnnealerParameters(Parameters):
    """From `temperature` to `haste`, the defaults are what examples/annealing-sweep.yaml finds."""

    evaluations: int = Field(400_000, gt=99, le=10**9)
    """Orders to evaluate. A budget, so it is not in the default search space."""
    temperature: float = Field(0.071, ge=0.02, le=2)
    """At the start of each round, as a multiple of the order's value for each action."""
    cooling: float = Field(0.912, ge=0.8, le=1)
    """The factor on the temperature after each plateau."""
    plateau: float = Field(0.053, ge=0.01, le=0.1)
    """The share of a chain's evaluations in a round that it spends at one temperature."""
    insert: float = Field(1, ge=0.05, le=1)
    """Weight of the move that adds an action."""
    delete: float = Field(0.34, ge=0.05, le=1)
    """Weight of the move that removes one."""
    replace: float = Field(0.86, ge=0, le=1)
    """Weight of the move that replaces one."""
    swap: float = Field(0.59, ge=0, le=1)
    """Weight of the move that exchanges two."""
    shift: float = Field(0.89, ge=0, le=1)
    """Weight of the move that takes one to another place."""
    haste: float = Field(0.38, ge=0, le=2)
    """Credit for time to spare, which leads the search from one whole unit to the next."""
    chains: int = Field(16, ge=1, le=MAX_CHAINS)
    """Chains in the first round."""
    drafting: float = Field(0.02, ge=0, le=0.04)
    """The share of the evaluations spent on drafts, each of which costs about ten others."""


_SETTINGS = AnnealerParameters.dtype()
_ACCEPTANCE, _PARENT, _LEADERS, _MUTATION, _GENE = range(1, 6)  # what the dice are for; moves have purpose 0
_FRESH_SHARE = 0.25  # of the drafts, which have no parent
_MUTATIONS = 3  # genes drawn afresh in a child, on average
# A short order is settled long before the budget is spent, so it gets several races, each from new drafts.
_LEAST_EFFORT, _EFFORT_PER_PAIR = 100_000, 40  # evaluations for a race: at least, and for each pair of actions
_QUANTILES = 1024
# Metropolis accepts a loss below the temperature times an exponential variate. Rounded, to be the same everywhere.
_EXPONENTIAL = -np.log((np.arange(_QUANTILES) + 0.5) / _QUANTILES).round(4)


@kernel
def annealer(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    search: Record = memory.view(SEARCH)[0]
    settings: Record = params.view(_SETTINGS)[0]
    open_search(search, world)
    budget = int(settings.evaluations)
    if world.draft.length > 0:
        search.chains[0].order, search.chain_count = world.draft, 1
        _race(search, world, settings, key, budget)
    while search.evaluations < budget:
        _race(search, world, settings, key, _breed_drafts(search, world, settings, key))
    hand_in(search, world, orders)
    trace(search, budget, True)


@inline
def _breed_drafts(search: Record, world: Record, settings: Record, key: int) -> int:
    """Fill the chains with the best draft of each niche, best first. Returns the evaluation that ends their race."""
    begun, search.chain_count = search.evaluations, 0
    left = int(settings.evaluations) - begun
    effort = min(left, _LEAST_EFFORT)
    while search.evaluations < begun + max(1, int(settings.drafting * effort)):
        number = search.evaluations
        # One draw below another favours the leaders.
        leaders = 1 + below(roll(key, number, 0, _LEADERS), search.chain_count)
        parent = search.chains[below(roll(key, number, 0, _PARENT), leaders)]
        orphan = number - begun <= _FRESH_SHARE * int(settings.drafting * effort)
        for gene in range(GENES):
            fresh = orphan or below(roll(key, number, gene, _MUTATION), GENES) < _MUTATIONS
            search.genes[gene] = roll(key, number, gene, _GENE) if fresh else parent.genes[gene]
        niche = draft(search, world, search.genes)
        evaluate(search, world, 0, True)
        _keep_if_best(search, niche, _merit(search, world, settings))
        races = left // max(_LEAST_EFFORT, _EFFORT_PER_PAIR * search.chains[0].order.length ** 2)
        effort = left // max(races, 1)
    return int(max(begun + effort, search.evaluations))


@kernel
def _race(search: Record, world: Record, settings: Record, key: int, end: int) -> None:
    chains, rounds = min(search.chain_count, int(settings.chains)), 1
    while 1 << rounds - 1 < chains:
        rounds += 1
    for rounds_left in range(rounds, 0, -1):
        steps = (end - search.evaluations) // rounds_left // chains
        for chain in range(chains):
            _anneal(search, world, settings, key, search.chains[chain], steps)
            _promote(search, chain)
        chains = (chains + 1) // 2


@inline
def _keep_if_best(search: Record, niche: int, merit: float) -> None:
    """The trial takes its niche's place, or else a free one, or else the last."""
    place = 0
    while place < min(search.chain_count, MAX_CHAINS - 1) and search.chains[place].niche != niche:
        place += 1
    chain = search.chains[place]
    if place == search.chain_count or merit >= chain.merit:
        search.chain_count = max(search.chain_count, place + 1)
        chain.order, chain.merit, chain.niche = search.trial, merit, niche
        for gene in range(GENES):
            chain.genes[gene] = search.genes[gene]
        _promote(search, place)


@kernel
def _promote(search: Record, place: int) -> None:
    """Move a chain up past those with less merit."""
    chains = search.chains
    while place > 0 and chains[place].merit > chains[place - 1].merit:
        chains[MAX_CHAINS] = chains[place]
        chains[place] = chains[place - 1]
        chains[place - 1] = chains[MAX_CHAINS]
        place -= 1


@kernel
def _anneal(search: Record, world: Record, settings: Record, key: int, chain: Record, steps: int) -> None:
    """Heat a chain and cool it again, and leave in it the best order that it met."""
    if steps == 0:
        return
    adopt(search, world, chain.order, True)
    chain.merit = merit = _merit(search, world, settings)
    search.temperature = settings.temperature * abs(search.value) / max(search.reach, 1)
    plateau = max(1, int(settings.plateau * steps))
    for step in range(1, steps):
        if step % plateau == 0:
            search.temperature *= settings.cooling
        trace(search, int(settings.evaluations), False)
        evaluate(search, world, make_move(search, world, settings, key), True)
        trial_merit = _merit(search, world, settings)
        variate = _EXPONENTIAL[below(roll(key, search.evaluations, 0, _ACCEPTANCE), _QUANTILES)]
        if merit - trial_merit <= search.temperature * variate:
            accept(search)
            merit = trial_merit
            if merit > chain.merit:
                chain.order, chain.merit = search.order, merit


@inline
def _merit(search: Record, world: Record, settings: Record) -> float:
    """The trial's value, and some credit for being done early: strength alone moves only in whole units."""
    if world.wanted_size > 0:
        return float(search.trial_value)
    return float(search.trial_value * (1 + settings.haste * (1 - search.economy.last_fighter / world.deadline)))
