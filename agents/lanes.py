"""A layer of a net in vector registers. Numba vectorises neither short loops nor sums of floats by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

BLOCK = 32  # outputs of `rectified_pair`


@intrinsic  # type: ignore[untyped-decorator]
def dense(_: Any, inputs: Any, matrix: Any, bias: Any, outputs: Any) -> Any:
    """outputs = bias + inputs @ matrix, all contiguous float32, where `matrix` is a field of a record.

    Each lane adds its products in the order of the rows, so the result is the same on every machine.
    """
    rows, columns = matrix.shape
    lanes = ir.VectorType(ir.FloatType(), columns)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values, *vectors = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args, arguments, strict=True)
        )
        weights, start, result = (builder.bitcast(vector, lanes.as_pointer()) for vector in vectors)
        total = builder.load(start, align=4)
        for row in range(rows):
            line = builder.load(cgutils.gep(builder, weights, row), align=4)
            total = _add_product(builder, total, cgutils.gep(builder, values, row), line)
        builder.store(total, result, align=4)

    return types.none(inputs, matrix, bias, outputs), generate


@intrinsic  # type: ignore[untyped-decorator]
def rectified_pair(_: Any, inputs: Any, weights: Any, rows: Any, outputs: Any) -> Any:
    """BLOCK outputs of a layer with ReLU, for two inputs at once, so that neither sum waits for its last addition.

    `inputs` and `outputs` are pairs of arrays. `weights` holds the biases and then `rows` lines of BLOCK.
    """
    lanes = ir.VectorType(ir.FloatType(), BLOCK)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def starts(pair: Any, arrays: Any) -> list[Any]:
            each = zip(pair, cgutils.unpack_tuple(builder, arrays), strict=True)
            return [context.make_array(kind)(context, builder, array).data for kind, array in each]

        lines = builder.bitcast(context.make_array(weights)(context, builder, arguments[1]).data, lanes.as_pointer())
        totals = [cgutils.alloca_once_value(builder, builder.load(lines, align=4)) for _ in range(2)]
        sources = starts(inputs, arguments[0])
        with cgutils.for_range(builder, arguments[2]) as loop:
            line = builder.load(builder.gep(lines, [builder.add(loop.index, loop.index.type(1))]), align=4)
            for source, total in zip(sources, totals, strict=True):
                builder.store(
                    _add_product(builder, builder.load(total), builder.gep(source, [loop.index]), line), total
                )
        for total, target in zip(map(builder.load, totals), starts(outputs, arguments[3]), strict=True):
            kept = builder.select(builder.fcmp_ordered(">", total, lanes(None)), total, lanes(None))
            builder.store(kept, builder.bitcast(target, lanes.as_pointer()), align=4)

    return types.none(inputs, weights, types.int64, outputs), generate


def _add_product(builder: Any, total: Any, pointer: Any, line: Any) -> Any:
    """total + line times the one value at the pointer."""
    value = builder.insert_element(line.type(ir.Undefined), builder.load(pointer), cgutils.int32_t(0))
    everywhere = ir.VectorType(cgutils.int32_t, line.type.count)(None)
    return builder.fadd(total, builder.fmul(builder.shuffle_vector(value, value, everywhere), line))
