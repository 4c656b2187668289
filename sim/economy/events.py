"""The event model: an action starts as soon as it can, and the clock jumps from one ending to the next."""

import numpy as np

from ..bits import has, members, nth
from ..kernel import Record, inline, int64, kernel
from .state import (
    BASE,
    BUSY,
    CONSUMED,
    EXTENDED,
    FREE,
    HORIZON,
    MAX_NESTS,
    MAX_POOLS,
    NEST,
    NEVER,
    NOTHING,
    QUEUE_SIZE,
    REFINERY,
    SKIPPED,
    event,
    event_parts,
)

# An action adds at most two events, and the queue keeps one place for its end mark.
MOST_EVENTS = QUEUE_SIZE - 3
_RING = QUEUE_SIZE - 1


@kernel
def start(economy: Record, world: Record, index: int) -> int:
    """Wait until the action can start, and start it. Returns that frame, or SKIPPED if it would wait for ever."""
    index &= MAX_POOLS  # tells the compiler that it is not negative
    if not feasible(economy, world, index):
        return SKIPPED
    action = world.actions[index]
    while True:
        upcoming, ending, freed_pool = event_parts(economy.queue[economy.head & _RING])
        pool = _idle_pool(economy, action)
        if (
            (pool != NOTHING or action.pools == 0)
            and _unblocked(economy, action)
            and economy.minerals + economy.mineral_income * (upcoming - 1 - economy.frame) >= action.minerals
            and economy.gas + economy.gas_income * (upcoming - 1 - economy.frame) >= action.gas
        ):
            frame = economy.frame + max(
                _frames_to_gather(action.minerals - economy.minerals, economy.mineral_income),
                _frames_to_gather(action.gas - economy.gas, economy.gas_income),
            )
            nest = 0
            if action.pools == 0:
                nest, hatching = _next_larva(economy, world)
                frame = max(frame, hatching)
            if frame < upcoming:
                _gather_until(economy, frame)
                _engage(economy, world, action, index, pool, nest)
                _book(economy, world, action, index)
                return int64(frame)
        _gather_until(economy, upcoming)
        economy.head += 1
        _finish(economy, world, ending, freed_pool)


@inline
def feasible(economy: Record, world: Record, index: int) -> bool:
    """Whether the action can ever start, given only the actions started so far."""
    action = world.actions[index]
    producers = _producers(economy, action)
    workers = economy.planned[world.worker]
    return bool(
        (action.needs & ~economy.started == 0)
        & (producers >= action.takes)
        & (economy.planned[index] + action.makes <= action.most)
        & ((action.most_each == 0) | (economy.planned[index] + action.makes <= action.most_each * producers))
        & _fits(economy, action, economy.supply_planned)
        & ((workers > 0) | (economy.minerals >= action.minerals))
        & ((workers > 1) & (economy.geysers_planned > 0) | (economy.gas >= action.gas))
        & ((action.roles & REFINERY == 0) | (economy.geysers_planned < economy.bases_planned))
        & ((action.roles & NEST == 0) | (economy.nests_planned < MAX_NESTS))
        & (economy.frame < HORIZON)
        & ((world.wanted_size == 0) | (economy.missing > 0))
    )


@kernel
def next_step(economy: Record, world: Record, index: int) -> int:
    """The action if it is feasible, or else the first thing to start on the way to it; NOTHING if there is none."""
    for _ in range(MAX_POOLS):
        if index == NOTHING or feasible(economy, world, index):
            return index
        action = world.actions[index]
        producers = _producers(economy, action)
        if action.needs & ~economy.started:
            index = nth(action.needs & ~economy.started, 0)
        elif producers < action.takes or 0 < action.most_each * producers < economy.planned[index] + action.makes:
            index = action.source
        elif economy.gas < action.gas and economy.geysers_planned == 0:
            index = world.refinery
        elif not _fits(economy, action, economy.supply_planned) and economy.supply_planned < world.supply_cap:
            index = world.house
        else:
            break
    return NOTHING


@inline
def set_income(economy: Record, world: Record) -> None:
    """Idle workers fill the geysers, but for one, and spread evenly over the bases' minerals."""
    workers = economy.idle[world.worker]
    on_gas = max(0, min(economy.geysers * world.gas_workers, workers - 1))
    at_ease = min(workers - on_gas, economy.bases * world.mineral_workers)
    crowded = min(workers - on_gas - at_ease, economy.bases * world.crowded_workers)
    economy.mineral_income = at_ease * world.mineral_rate + crowded * world.crowded_rate
    economy.gas_income = on_gas * world.gas_rate


@inline
def _producers(economy: Record, action: Record) -> int:
    total = economy.nests_planned if action.pools == 0 else 0
    for pool in members(action.pools):
        total += economy.planned[pool]
    return int64(total)


@inline
def _idle_pool(economy: Record, action: Record) -> int:
    """Pools of buildings with add-ons come last, so those stay free for the units that need them."""
    for pool in members(action.pools):
        if economy.idle[pool] >= action.takes:
            return pool
    return NOTHING


@inline
def _fits(economy: Record, action: Record, supply: int) -> bool:
    return bool((action.supply <= 0) | (economy.supply_used + action.supply <= supply))


@inline
def _unblocked(economy: Record, action: Record) -> bool:
    return bool(
        (action.needs & ~economy.finished == 0)
        & _fits(economy, action, economy.supply)
        & ((action.roles & REFINERY == 0) | (economy.geysers_planned < economy.bases))
        & (economy.tail - economy.head <= MOST_EVENTS)
    )


@inline
def _frames_to_gather(shortfall: int, income: int) -> int:
    return int64(np.uint64(shortfall + income - 1) // np.uint64(income)) if shortfall > 0 else 0


@inline
def _next_larva(economy: Record, world: Record) -> tuple[int, int]:
    """The fullest nest, and the frame from which it has a larva."""
    fullest, clock = 0, NEVER
    for nest in range(economy.nests):
        if economy.larva_clocks[nest] < clock:
            fullest, clock = nest, economy.larva_clocks[nest]
    return fullest, clock + world.larva_frames


@inline
def _gather_until(economy: Record, frame: int) -> None:
    economy.minerals += economy.mineral_income * (frame - economy.frame)
    economy.gas += economy.gas_income * (frame - economy.frame)
    economy.frame = frame


@inline
def _engage(economy: Record, world: Record, action: Record, index: int, pool: int, nest: int) -> None:
    """Take the producer, and schedule its return and the action's end."""
    freed_pool = NOTHING
    if action.pools == 0:
        full_since = economy.frame - world.most_larvae * world.larva_frames
        economy.larva_clocks[nest] = max(economy.larva_clocks[nest], full_since) + world.larva_frames
    elif action.fate != FREE or action.walk > 0:
        economy.idle[pool] -= action.takes
        if action.fate == BUSY:
            freed_pool = pool
        elif action.fate == FREE:
            _schedule(economy, event(economy.frame + action.walk, NOTHING, pool))
        else:
            economy.planned[pool] -= action.takes
            if action.fate == EXTENDED:
                freed_pool = action.extended_pool
                economy.planned[freed_pool] += 1
        if action.fate == CONSUMED and economy.frame <= world.deadline:
            _enlist(economy, world, pool, -action.takes)
        if pool == world.worker:
            set_income(economy, world)
    _schedule(economy, event(economy.frame + action.frames, index, freed_pool))


@inline
def _book(economy: Record, world: Record, action: Record, index: int) -> None:
    """Pay, and count what the action will bring."""
    economy.minerals -= action.minerals
    economy.gas -= action.gas
    economy.supply_used += action.supply
    economy.supply_planned = min(economy.supply_planned + action.provides, world.supply_cap)
    economy.started |= 1 << index
    economy.planned[index] += action.makes
    if action.roles:
        economy.bases_planned = min(economy.bases_planned + (action.roles & BASE != 0), world.max_bases)
        economy.geysers_planned += action.roles & REFINERY != 0
        economy.nests_planned += action.roles & NEST != 0
    end = economy.frame + action.frames
    if end <= world.deadline:
        economy.in_time |= 1 << index
        economy.last_fighter = max(economy.last_fighter, end * has(world.targets, index))
        _enlist(economy, world, index, action.makes)


@inline
def _enlist(economy: Record, world: Record, kind: int, change: int) -> None:
    short = world.wanted[kind] - economy.army[kind]
    economy.missing += max(short - change, 0) - max(short, 0)
    economy.army[kind] += change


@inline
def _schedule(economy: Record, coming: int) -> None:
    place = economy.tail
    economy.tail += 1
    economy.queue[economy.tail & _RING] = event(NEVER, NOTHING, NOTHING)
    while place > economy.head and economy.queue[(place - 1) & _RING] > coming:
        economy.queue[place & _RING] = economy.queue[(place - 1) & _RING]
        place -= 1
    economy.queue[place & _RING] = coming


@inline
def _finish(economy: Record, world: Record, index: int, freed_pool: int) -> None:
    action = world.actions[index]
    economy.finished |= 1 << index & economy.started
    economy.idle[index] += action.makes
    economy.idle[freed_pool] += freed_pool != NOTHING
    economy.supply = min(economy.supply + action.provides, world.supply_cap)
    if action.roles:
        economy.bases = min(economy.bases + (action.roles & BASE != 0), world.max_bases)
        economy.geysers += action.roles & REFINERY != 0
        if action.roles & NEST:
            economy.larva_clocks[economy.nests] = economy.frame - world.first_larvae * world.larva_frames
            economy.nests += 1
    if (index == world.worker) | (freed_pool == world.worker) | (action.roles != 0):
        set_income(economy, world)
