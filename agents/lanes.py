"""A layer of a net in vector registers. Numba vectorises neither short loops nor sums of floats by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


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
        total, everywhere = builder.load(start, align=4), ir.VectorType(cgutils.int32_t, columns)(None)
        for row in range(rows):
            value = builder.load(cgutils.gep(builder, values, row))
            value = builder.insert_element(lanes(ir.Undefined), value, cgutils.int32_t(0))
            line = builder.load(cgutils.gep(builder, weights, row), align=4)
            total = builder.fadd(total, builder.fmul(builder.shuffle_vector(value, value, everywhere), line))
        builder.store(total, result, align=4)

    return types.none(inputs, matrix, bias, outputs), generate


@intrinsic  # type: ignore[untyped-decorator]
def rectify(_: Any, values: Any, base: Any, outputs: Any) -> Any:
    """outputs = base + max(values, 0), where `values` is a field of a record."""
    lanes = ir.VectorType(ir.FloatType(), values.shape[0])

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        source, start, result = (
            builder.bitcast(context.make_array(kind)(context, builder, array).data, lanes.as_pointer())
            for kind, array in zip(signature.args, arguments, strict=True)
        )
        found, zero = builder.load(source, align=4), lanes(None)
        kept = builder.select(builder.fcmp_ordered(">", found, zero), found, zero)
        builder.store(builder.fadd(builder.load(start, align=4), kept), result, align=4)

    return types.none(values, base, outputs), generate
