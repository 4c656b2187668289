"""The default annealer's changes to an order."""

from ...sim.bits import count, nth
from ...sim.dice import below, roll
from ...sim.kernel import Record, inline, int64
from .search import delete, insert

_MOVE, _PLACE, _ACTION, _POOL, _SPAN, _OTHER_PLACE = range(6)
_SPANS = 6  # a swap or shift goes up to 2, 4, … 64 places
_ATTEMPTS = 8  # at drawing a move that changes something


@inline
def make_move(search: Record, world: Record, weights: Record, key: int) -> int:
    """Make the trial a neighbour of the order. Returns the first place that differs."""
    search.trial = search.order
    for attempt in range(_ATTEMPTS):
        place = _try_move(search.trial, world, weights, key, search.evaluations * _ATTEMPTS + attempt)
        if place >= 0:
            return place
    return 0


@inline
def _try_move(order: Record, world: Record, weights: Record, key: int, number: int) -> int:
    deleting = weights.insert + weights.delete
    replacing = deleting + weights.replace
    swapping = replacing + weights.swap
    move = roll(key, number, _MOVE, 0) / 2**32 * (swapping + weights.shift)
    if move < weights.insert or order.length == 0:
        place = below(roll(key, number, _PLACE, 0), order.length + 1)
        insert(order, place, _new_action(order, world, key, number))
        return place
    place = below(roll(key, number, _PLACE, 0), order.length)
    action = order.actions[place]
    if move < deleting:
        delete(order, place)
        return place
    if move < replacing:
        order.actions[place] = _new_action(order, world, key, number)
        return place if order.actions[place] != action else -1
    span = 2 << below(roll(key, number, _SPAN, 0), _SPANS)
    low, high = max(place - span, 0), min(place + span, order.length - 1)
    other = low + below(roll(key, number, _OTHER_PLACE, 0), high - low + 1)
    if order.actions[other] == action:
        return -1
    if move < swapping:
        order.actions[place], order.actions[other] = order.actions[other], action
    else:
        delete(order, place)
        insert(order, other, action)
    return min(place, other)


@inline
def _new_action(order: Record, world: Record, key: int, number: int) -> int:
    """As often one that the order already has as any that could help."""
    rolled = roll(key, number, _ACTION, 0)
    if order.length > 0 and roll(key, number, _POOL, 0) & 1:
        return int64(order.actions[below(rolled, order.length)])
    return nth(world.useful, below(rolled, count(world.useful)))
