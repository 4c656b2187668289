"""What observations do in vector registers. Numba would unroll such short loops into scalar code.

A unit's key is its squared distance from a place, with its slot in the low six bits. Keys put an army in order.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

SLOT = 63
_ABSENT = 2**30  # above any living unit's key
_WORD = ir.IntType(32)


class _Keys(types.Type):  # type: ignore[misc]
    def __init__(self, units: int) -> None:
        self.units = units
        super().__init__(f"keys({units})")


@register_model(_Keys)
class _KeysModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Keys) -> None:
        super().__init__(manager, kind, ir.VectorType(_WORD, kind.units))


def _in_each_lane(context: Any, builder: Any, value: Any, kind: Any, lanes: Any) -> Any:
    word = context.cast(builder, value, kind, types.int32)
    first = builder.insert_element(lanes(ir.Undefined), word, _WORD(0))
    return builder.shuffle_vector(first, first, lanes(None))


@intrinsic  # type: ignore[untyped-decorator]
def keys_of(_: Any, xs: Any, ys: Any, hps: Any, side: Any, x: Any, y: Any, shift: Any) -> Any:
    """The arrays are fields of a record, by side and unit. `shift` moves the squares left, if their low bits matter."""
    units = hps.shape[1]
    lanes = ir.VectorType(_WORD, units)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def army(kind: Any, array: Any) -> Any:
            row = ir.VectorType(context.get_data_type(kind.dtype), units)
            rows = builder.bitcast(context.make_array(kind)(context, builder, array).data, row.as_pointer())
            return builder.sext(builder.load(builder.gep(rows, [arguments[3]]), align=1), lanes)

        given = [*zip(signature.args, arguments, strict=True)]
        own_x, own_y, hp = (army(*field) for field in given[:3])
        from_x, from_y, by = (_in_each_lane(context, builder, value, kind, lanes) for kind, value in given[4:])
        dx, dy = builder.sub(own_x, from_x), builder.sub(own_y, from_y)
        squares = builder.shl(builder.add(builder.mul(dx, dx), builder.mul(dy, dy)), by)
        keys = builder.or_(builder.and_(squares, lanes([~SLOT] * units)), lanes([*range(units)]))
        return builder.select(builder.icmp_signed(">", hp, lanes(None)), keys, lanes([_ABSENT] * units))

    return _Keys(units)(xs, ys, hps, types.int64, x, y, shift), generate


@intrinsic  # type: ignore[untyped-decorator]
def next_key(_: Any, keys: Any, last: Any) -> Any:
    """The lowest of the keys above `last`."""
    lanes = ir.VectorType(_WORD, keys.units)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = builder.add(arguments[1], _WORD(1))
        gaps = builder.sub(arguments[0], _in_each_lane(context, builder, start, types.int32, lanes))
        name = f"llvm.vector.reduce.umin.v{keys.units}i32"  # unsigned, so that the keys already taken are the highest
        lowest = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_WORD, [lanes]), name)
        return builder.add(start, builder.call(lowest, [gaps]))

    return types.int32(keys, types.int32), generate


@intrinsic  # type: ignore[untyped-decorator]
def copy_floats(_: Any, source: Any, start: Any, target: Any, place: Any, many: Any) -> Any:
    """target[place : place + many] = source[start : start + many], for contiguous arrays that do not overlap."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        origin, destination = (
            builder.gep(
                context.make_array(signature.args[at])(context, builder, arguments[at]).data, [arguments[at + 1]]
            )
            for at in (0, 2)
        )
        cgutils.raw_memcpy(builder, destination, origin, arguments[4], 4)

    return types.none(source, types.int64, target, types.int64, types.int64), generate
