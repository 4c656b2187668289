"""Orders from which to start: a simple player follows a plan of a few numbers, and the plans evolve.

Single changes to an order cannot cross from one branch of the technology tree to another, so the drafts choose the
branch. The best draft of each niche is kept, which lets a slow, strong plan live beside a quick one.
"""

from typing import NamedTuple

from ...sim.bits import count, has, members, nth
from ...sim.dice import below
from ...sim.economy.events import next_step, start
from ...sim.economy.state import CONSUMED, MAX_ORDER, MAX_POOLS, NEST, NEVER, NOTHING, build, settled
from ...sim.kernel import Record, inline, int64, kernel

# What the player wishes for, most pressing first.
_WISHES = 10
_HOUSE, _EARLY_PRODUCER, _WORKER, _EXPANSION, _GAS, _UPGRADE, _MAIN, _FILLER, _PRODUCER, _FILLER_PRODUCER = range(
    _WISHES
)
_MOST_PRODUCERS = 8  # for each base
_PRODUCER_NICHES = 3  # with more, plans that differ in nothing else crowd out the rest


class Plan(NamedTuple):
    main: int  # the fighter that comes first
    filler: int  # the one for what is left over
    filler_from: int  # a frame
    workers: int
    opening_workers: int  # before anything for the army
    upgrades: int
    upgrades_from: int
    upgrade_pause: int  # frames from the start of one upgrade to work towards the next
    army_from: int
    expansion_from: int
    producers: int
    filler_producers: int
    houses_ahead: int  # supply to keep in hand
    patience: int  # frames for which a wish may hold up what follows it
    early_producers: int  # those that come before further workers
    first_producer_at: int  # workers
    workers_between_producers: int


GENES = len(Plan._fields)


@inline
def _express(world: Record, genes: Record) -> Plan:
    """Each gene is a roll of the dice, which picks from the range of one of the plan's numbers."""
    worker_frames = world.actions[world.worker].frames
    sated = world.mineral_workers + world.crowded_workers + world.gas_workers
    hired = below(genes[3], world.max_bases * min(sated, world.deadline // worker_frames) + 1)
    main = nth(world.targets, below(genes[0], count(world.targets)))
    producers = 1 + below(genes[10], world.max_bases * _MOST_PRODUCERS)
    return Plan(
        main,
        nth(world.targets, below(genes[1], count(world.targets))),
        below(genes[2], world.deadline),
        world.opening.planned[world.worker] + hired,
        world.opening.planned[world.worker] + below(genes[4], hired + 1),
        below(genes[5], count(world.fighters[main].upgrades) + 1),
        below(genes[6], world.deadline // 2),
        below(genes[7], world.deadline // 4),
        below(genes[8], world.deadline // 2),
        below(genes[9], world.deadline),
        producers,
        below(genes[11], world.max_bases * _MOST_PRODUCERS // 2),
        below(genes[12], 2 * world.actions[world.house].provides + 1),
        below(genes[13], worker_frames),
        below(genes[14], producers + 1),
        world.opening.planned[world.worker] + below(genes[15], hired + 1),
        below(genes[16], hired // 3 + 1),
    )


@kernel
def draft(search: Record, world: Record, genes: Record) -> int:
    """Write the order that the genes stand for into the search's trial. Returns its niche."""
    plan, economy = _express(world, genes), search.economy
    search.economy, search.trial.length = world.opening, 0
    upgrades, upgrade_due = world.fighters[plan.main].upgrades, plan.upgrades_from
    while search.trial.length < MAX_ORDER and not settled(economy, world):
        choice, least_delay = NOTHING, NEVER
        for wish in range(_WISHES):
            action = next_step(economy, world, _wished(economy, world, plan, wish, upgrade_due))
            delay = NEVER if action == NOTHING else _delay(search, world, action)
            if delay < least_delay:
                choice, least_delay = action, delay
                if delay <= plan.patience:
                    break
        if choice == NOTHING:
            break
        start(economy, world, choice)
        build(search.trial, choice)
        if has(upgrades, choice):
            upgrade_due = economy.frame + plan.upgrade_pause
    return _niche(economy, world, plan)


@inline
def _niche(economy: Record, world: Record, plan: Plan) -> int:
    """The fighter that the army owes most to, its upgrades, the bases, and the number of its producers."""
    main, most = plan.main, 0
    for kind in members(world.targets):
        worth = economy.army[kind] * max(world.fighters[kind].worth[0], world.fighters[kind].worth[1])
        if worth > most:
            main, most = kind, worth
    level = count(world.fighters[main].upgrades & economy.in_time)
    producers = _built(economy, world, _workshop(world, main)) % _PRODUCER_NICHES
    return int64(((main * MAX_POOLS + level) * MAX_POOLS + economy.bases_planned) * _PRODUCER_NICHES + producers)


@inline
def _delay(search: Record, world: Record, index: int) -> int:
    """Frames that the action would wait for anything but minerals; NEVER if it would end too late."""
    economy, action = search.economy, world.actions[index]
    search.spare = economy
    frame = start(search.spare, world, index)
    if frame + action.frames > world.deadline:
        return NEVER
    return int64(frame - economy.frame - max(action.minerals - economy.minerals, 0) // max(economy.mineral_income, 1))


@inline
def _wished(economy: Record, world: Record, plan: Plan, wish: int, upgrade_due: int) -> int:
    workers = economy.planned[world.worker]
    if wish == _HOUSE:
        # Supply goes faster as income grows.
        ahead = plan.houses_ahead * min(workers, plan.workers) // plan.workers
        tight = economy.supply_planned <= min(economy.supply_used + ahead, world.supply_cap - 1)
        return int64(world.house) if tight else NOTHING
    if wish == _EARLY_PRODUCER:
        workshop = _workshop(world, plan.main)
        added = _built(economy, world, workshop) - world.opening.planned[workshop]
        due = workers >= plan.first_producer_at + added * plan.workers_between_producers
        return workshop if due and _built(economy, world, workshop) < plan.early_producers else NOTHING
    if wish == _WORKER:
        return int64(world.worker) if workers < plan.workers else NOTHING
    if wish == _EXPANSION:
        due = economy.bases_planned < world.max_bases and economy.frame >= plan.expansion_from
        return int64(world.town_hall) if due else NOTHING
    if workers < plan.opening_workers:
        return NOTHING
    main = _wanted(economy, world, plan.main)
    if wish == _GAS:
        return int64(world.refinery) if world.actions[main].gas and has(economy.started, main) else NOTHING
    if wish == _UPGRADE:
        return _next_upgrade(economy, world, plan) if economy.frame >= upgrade_due else NOTHING
    if wish == _MAIN:
        saving = workers < plan.workers and economy.frame < plan.army_from
        return NOTHING if saving and next_step(economy, world, main) == main else main
    if wish == _PRODUCER:
        return _more_producers(economy, world, main, plan.producers)
    if economy.frame < plan.filler_from:
        return NOTHING
    filler = _wanted(economy, world, plan.filler)
    return filler if wish == _FILLER else _more_producers(economy, world, filler, plan.filler_producers)


@inline
def _wanted(economy: Record, world: Record, kind: int) -> int:
    """The kind, unless a given army has enough of it; then another that is short."""
    if world.wanted_size > 0 and economy.army[kind] >= world.wanted[kind]:
        for other in members(world.targets):
            if economy.army[other] < world.wanted[other]:
                return other
    return kind


@inline
def _next_upgrade(economy: Record, world: Record, plan: Plan) -> int:
    fighter = world.fighters[plan.main]
    if fighter.special_needs & ~economy.started:
        return nth(fighter.special_needs & ~economy.started, 0)
    if count(fighter.upgrades & economy.started) < plan.upgrades:
        return nth(fighter.upgrades & ~economy.started, 0)
    return NOTHING


@inline
def _more_producers(economy: Record, world: Record, kind: int, most: int) -> int:
    workshop = _workshop(world, kind)
    return workshop if has(economy.started, workshop) and _built(economy, world, workshop) < most else NOTHING


@inline
def _built(economy: Record, world: Record, workshop: int) -> int:
    """A nest still counts after it has morphed."""
    return int64(economy.nests_planned if world.actions[workshop].roles & NEST else economy.planned[workshop])


@inline
def _workshop(world: Record, kind: int) -> int:
    """The building that makes the kind, or that makes what it comes from."""
    for _ in range(MAX_POOLS):
        if world.actions[kind].fate != CONSUMED and world.actions[kind].most_each == 0:
            break
        kind = int64(world.actions[kind].source)
    return int64(world.actions[kind].source)
