"""Sets of up to 64 small numbers, kept as the bits of one integer."""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from .kernel import Record, inline, int64


def members(mask: int) -> Iterator[int]:
    """The set's members in rising order. Works in Python and in kernels."""
    left = int(mask) % 2**64
    while left:
        yield (left & -left).bit_length() - 1
        left &= left - 1


@inline
def has(mask: int, member: int) -> bool:
    """Whether the set holds the member."""
    return mask >> member & 1 != 0


@inline
def count(mask: int) -> int:
    """How many members the set has."""
    left, counted = int64(mask), 0
    while left:  # in this form, LLVM makes one instruction of the loop
        left &= left - 1
        counted += 1
    return counted


@inline
def total(mask: int, values: Record) -> int:
    """The sum of the members' values."""
    summed = 0
    for member in members(mask):
        summed += values[member]
    return summed


@inline
def extreme(values: Record, mask: int, sign: int) -> int:
    """The member with the highest value or, if `sign` is -1, the lowest; -1 if there is none."""
    found = -1
    for member in members(mask):
        if found < 0 or sign * values[member] > sign * values[found]:
            found = member
    return found


@inline
def nth(mask: int, index: int) -> int:
    """The member that has `index` smaller ones; -1 if there is none."""
    for member in members(mask):
        if index == 0:
            return member
        index -= 1
    return -1


class _Members(types.SimpleIteratorType):  # type: ignore[misc]
    """Numba's generators allocate, so in a kernel `members` is an iterator that points to the bits not yet visited."""

    def __init__(self) -> None:
        super().__init__("members", types.int64)


@register_model(_Members)
class _MembersModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Members) -> None:
        word = types.EphemeralPointer(types.int64)
        super().__init__(manager, kind, [("left", word), ("started", word)])


def _start(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    iterator = context.make_helper(builder, signature.return_type)
    mask = context.cast(builder, arguments[0], signature.args[0], types.int64)
    iterator.left = cgutils.alloca_once_value(builder, mask)
    iterator.started = cgutils.alloca_once_value(builder, mask.type(0))
    return iterator._getvalue()


def _next(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    # Numba's `iternext_impl` would make this a function of Numba's own, which numba-cuda does not pick up.
    iterator = context.make_helper(builder, signature.args[0], arguments[0])
    # A member is dropped at the next call, and not as it is given out, which makes the loop three instructions shorter.
    before = builder.load(iterator.left)
    left = builder.and_(before, builder.sub(before, builder.load(iterator.started)))
    builder.store(left, iterator.left)
    builder.store(left.type(1), iterator.started)
    step = context.make_helper(builder, signature.return_type)
    step.first, step.second = builder.cttz(left, cgutils.false_bit), cgutils.is_not_null(builder, left)
    return step._getvalue()


type_callable(members)(lambda context: lambda mask: _Members())
lower_builtin(members, types.Integer)(_start)
lower_builtin("iternext", _Members)(_next)
