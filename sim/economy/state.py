"""The records of the build-order game, and what rules and agents ask of them.

An action is known by its place in the race's file. Sets of actions are bit masks: loop over one with `members`.
"""

import numpy as np

from ..bits import count, members
from ..kernel import Record, inline, kernel

# Each action has a pool of what it made, and each add-on a second pool of the buildings that carry it.
MAX_POOLS = 63
NOTHING = MAX_POOLS  # in place of an action or a pool
MAX_ORDER = 1024
MAX_NESTS = 32
QUEUE_SIZE = 128
# Amounts are integers, in these parts of one.
RESOURCE_PARTS, SUPPLY_PARTS, VALUE_PARTS = 100_000, 100, 1000
# Once the clock passes the horizon all else is skipped, so that no amount overflows.
HORIZON, NEVER = 10**7, 2**28
SKIPPED = -1
PRODUCER_FATES = ("busy", "free", "consumed", "extended")
BUSY, FREE, CONSUMED, EXTENDED = range(4)
BASE, REFINERY, NEST = 1, 2, 4

ACTION = np.dtype(
    [
        ("minerals", "i8"),
        ("gas", "i8"),
        ("needs", "i8"),  # actions that must have finished
        ("pools", "i8"),  # where its producer may come from; none if it hatches from a larva
        ("frames", "i4"),  # the builder's walk included
        ("walk", "i4"),
        ("supply", "i4"),  # less that of what it consumes
        ("provides", "i4"),
        ("most", "i4"),
        ("most_each", "i4"),  # for each producer; 0 for any number
        ("makes", "i2"),
        ("takes", "i2"),
        ("fate", "u1"),  # of its producer
        ("roles", "u1"),
        ("extended_pool", "u1"),  # where an add-on's parent goes
        ("source", "u1"),  # the action that gives it a producer
    ],
    align=True,
)

FIGHTER = np.dtype(
    [
        ("upgrades", "i8"),
        ("special_needs", "i8"),
        # With its ordinary weapon, then with its special one.
        ("worth", "i8", 2),
        ("worth_per_upgrade", "i8", 2),
    ],
    align=True,
)

ECONOMY = np.dtype(
    [
        ("frame", "i8"),  # when the latest action started
        ("minerals", "i8"),
        ("gas", "i8"),
        ("mineral_income", "i8"),
        ("gas_income", "i8"),
        ("started", "i8"),
        ("finished", "i8"),
        ("in_time", "i8"),  # actions of which one ends by the deadline
        ("last_fighter", "i8"),  # when the last one that is in time ends
        ("missing", "i8"),  # units of the wanted army that are not yet on their way
        ("supply_used", "i8"),
        # A planned amount includes what is still being built.
        ("supply", "i8"),
        ("supply_planned", "i8"),
        ("bases", "i8"),
        ("bases_planned", "i8"),
        ("geysers", "i8"),
        ("geysers_planned", "i8"),
        ("nests", "i8"),
        ("nests_planned", "i8"),
        ("head", "i8"),
        ("tail", "i8"),
        ("idle", "i2", MAX_POOLS + 1),
        ("planned", "i2", MAX_POOLS + 1),
        ("army", "i2", MAX_POOLS + 1),  # what will stand at the deadline
        ("larva_clocks", "i4", MAX_NESTS),  # a nest has one larva for each interval since its clock
        ("queue", "i8", QUEUE_SIZE),  # a ring of coming events, the soonest at `head`, and an end mark at `tail`
    ],
    align=True,
)

ORDERS = np.dtype([("length", "i8"), ("actions", "u1", MAX_ORDER)], align=True)

WORLD = np.dtype(
    [
        ("deadline", "i8"),
        ("frames_per_second", "i8"),
        ("action_count", "i8"),
        ("supply_cap", "i8"),
        ("max_bases", "i8"),
        ("mineral_rate", "i8"),
        ("crowded_rate", "i8"),
        ("gas_rate", "i8"),
        ("mineral_workers", "i8"),
        ("crowded_workers", "i8"),
        ("gas_workers", "i8"),
        ("larva_frames", "i8"),
        ("most_larvae", "i8"),
        ("first_larvae", "i8"),
        ("allowed", "i8"),
        ("targets", "i8"),  # the fighters, or the kinds in the wanted army
        ("gainful", "i8"),  # the targets and their upgrades
        ("useful", "i8"),  # those, and all that leads to them or to more income
        ("wanted_size", "i8"),  # 0 unless the objective is the time to an army
        ("worker", "u1"),
        ("town_hall", "u1"),
        ("refinery", "u1"),
        ("house", "u1"),  # the cheapest supply
        ("wanted", "i2", MAX_POOLS + 1),
        ("actions", ACTION, MAX_POOLS + 1),
        ("fighters", FIGHTER, MAX_POOLS + 1),
        ("opening", ECONOMY),
        ("draft", ORDERS),  # the user's order from which to search, if any
    ],
    align=True,
)

STATE = np.dtype(
    [("done", "?"), ("economy", ECONOMY), ("order", ORDERS), ("start_frames", "i4", MAX_ORDER)],
    align=True,
)

SCRATCH = np.dtype([("unused", "i8")], align=True)


@inline
def build(orders: Record, action: int) -> None:
    """Add an action to the end of the order, if there is room."""
    if orders.length < MAX_ORDER:
        orders.actions[orders.length] = action
        orders.length += 1


@inline
def event(frame: int, action: int, freed_pool: int) -> int:
    """An action ends and a producer returns to a pool. Events sort by their frame."""
    return frame << 12 | action << 6 | freed_pool


@inline
def event_parts(packed: int) -> tuple[int, int, int]:
    return packed >> 12, packed >> 6 & 63, packed & 63


@inline
def settled(economy: Record, world: Record) -> bool:
    """Whether no further action can change the order's value."""
    return bool(economy.frame >= world.deadline or (world.wanted_size > 0 and economy.missing == 0))


@kernel
def value(economy: Record, world: Record) -> float:
    """The army's strength at the deadline, or minus the seconds to the wanted army."""
    if world.wanted_size == 0:
        return _strength(economy, world) / VALUE_PARTS
    if economy.missing > 0:
        return float(-world.deadline * (1 + economy.missing / world.wanted_size) / world.frames_per_second)
    return float(-_army_frame(economy, world) / world.frames_per_second)


@inline
def _strength(economy: Record, world: Record) -> int:
    total = 0
    for kind in members(world.targets & economy.in_time):
        fighter = world.fighters[kind]
        level = count(fighter.upgrades & economy.in_time)
        worth = fighter.worth[0] + level * fighter.worth_per_upgrade[0]
        if fighter.special_needs & ~economy.in_time == 0:
            worth = max(worth, fighter.worth[1] + level * fighter.worth_per_upgrade[1])
        total += economy.army[kind] * worth
    return total


@inline
def _army_frame(economy: Record, world: Record) -> int:
    """The last coming event that the wanted army cannot do without."""
    last = 0
    for kind in members(world.targets):
        spare = economy.army[kind] - world.wanted[kind]
        for place in range(economy.tail - 1, economy.head - 1, -1):
            frame, action, _ = event_parts(economy.queue[place % QUEUE_SIZE])
            if action == kind and frame <= world.deadline:
                spare -= world.actions[kind].makes
                if spare < 0:
                    last = max(last, frame)
    return last
