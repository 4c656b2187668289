"""What both annealers share: a current order, trials of changes to it, and the record of the search.

The economy is kept at every eighth action, so a trial is carried out only from its first change.
"""

import numpy as np

from ...sim.economy.events import start
from ...sim.economy.state import ECONOMY, MAX_ORDER, ORDERS, SKIPPED, settled, value
from ...sim.kernel import Record, inline, kernel
from .drafts import GENES

STRIDE = 8
MAX_CHAINS = 32
PATH_POINTS = 100
WORST = -1e300

_MARKS = MAX_ORDER // STRIDE + 1
POINT = np.dtype([("evaluations", "i8"), ("current", "f8"), ("best", "f8"), ("temperature", "f8")], align=True)
CHAIN = np.dtype([("order", ORDERS), ("merit", "f8"), ("niche", "i8"), ("genes", "i8", GENES)], align=True)

SEARCH = np.dtype(
    [
        ("order", ORDERS),
        ("reach", "i8"),  # how many of its actions were reached before nothing more could count
        ("value", "f8"),
        ("trial", ORDERS),
        ("trial_reach", "i8"),
        ("trial_value", "f8"),
        ("trial_mark", "i8"),
        ("economy", ECONOMY),  # as the trial left it
        ("spare", ECONOMY),
        # Two copies of each mark: the order's, named by `kept`, and the trial's.
        ("marks", ECONOMY, (_MARKS, 2)),
        ("kept", "u1", _MARKS),
        ("best", ORDERS),
        ("best_value", "f8"),
        ("chains", CHAIN, MAX_CHAINS + 1),  # best first; the last is for exchanging two
        ("chain_count", "i8"),
        ("genes", "i8", GENES),  # of the draft in the trial
        ("evaluations", "i8"),
        ("temperature", "f8"),
        ("path", POINT, PATH_POINTS + 1),
        ("path_length", "i8"),
    ],
    align=True,
)


@inline
def open_search(search: Record, world: Record) -> None:
    search.marks[0, 0] = world.opening
    search.best_value = WORST


@kernel
def evaluate(search: Record, world: Record, first_change: int, prune: bool) -> None:
    """Carry out the trial, which equals the order before `first_change`. Pruning drops the actions that it skips."""
    trial, economy = search.trial, search.economy
    search.trial_mark = mark = min(first_change, search.reach) // STRIDE
    search.economy = search.marks[mark, search.kept[mark]]
    read = written = mark * STRIDE
    while read < trial.length and not settled(economy, world):
        action = trial.actions[read]
        read += 1
        if start(economy, world, action) == SKIPPED and prune:
            continue
        trial.actions[written] = action
        written += 1
        if written % STRIDE == 0:
            mark += 1
            search.marks[mark, 1 - search.kept[mark]] = economy
    if prune:
        trial.length = written
    search.trial_reach, search.trial_value = written, value(economy, world)
    search.evaluations += 1
    if search.trial_value > search.best_value:
        search.best, search.best_value = trial, search.trial_value


@inline
def accept(search: Record) -> None:
    search.order, search.reach, search.value = search.trial, search.trial_reach, search.trial_value
    for mark in range(search.trial_mark + 1, search.reach // STRIDE + 1):
        search.kept[mark] ^= 1


@kernel
def adopt(search: Record, world: Record, order: Record, prune: bool) -> None:
    search.trial = order
    evaluate(search, world, 0, prune)
    accept(search)


@inline
def trace(search: Record, budget: int, last: bool) -> None:
    """Note a point of the convergence path, if one is due."""
    if last or (search.path_length < PATH_POINTS and search.evaluations * PATH_POINTS > search.path_length * budget):
        point = search.path[search.path_length]
        point.evaluations, point.temperature = search.evaluations, search.temperature
        point.current, point.best = search.value, search.best_value
        search.path_length += 1


@inline
def insert(order: Record, position: int, action: int) -> None:
    order.length = min(order.length + 1, MAX_ORDER)
    for later in range(order.length - 1, position, -1):
        order.actions[np.uint64(later)] = order.actions[np.uint64(later - 1)]
    order.actions[min(position, MAX_ORDER - 1)] = action


@inline
def delete(order: Record, position: int) -> None:
    order.length -= 1
    for later in range(position, order.length):
        order.actions[np.uint64(later)] = order.actions[np.uint64(later + 1)]


@kernel
def hand_in(search: Record, world: Record, orders: Record) -> None:
    """Give the best order, without the actions that add nothing to it. These trials are not part of the search."""
    evaluations = search.evaluations
    adopt(search, world, search.best, True)
    length = MAX_ORDER + 1
    while search.order.length < length:
        length = search.order.length
        for position in range(length - 1, -1, -1):
            if position < search.order.length:
                search.trial = search.order
                delete(search.trial, position)
                evaluate(search, world, position, True)
                if search.trial_value >= search.value:
                    accept(search)
    search.evaluations, orders.length = evaluations, search.order.length
    for position in range(orders.length):
        orders.actions[position] = search.order.actions[position]
