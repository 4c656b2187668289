"""What Numba has no syntax for: copying, clearing and comparing whole records."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def overwrite(_: Any, target: Any, source: Any) -> Any:
    """Copy one record over another of its type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cgutils.raw_memcpy(builder, *arguments, context.get_constant(types.intp, target.size), 1)

    return (types.none(target, source), generate) if target == source else None


@intrinsic  # type: ignore[untyped-decorator]
def zero(_: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cgutils.memset(builder, arguments[0], context.get_constant(types.intp, target.size), 0)

    return types.none(target), generate


@intrinsic  # type: ignore[untyped-decorator]
def are_equal(_: Any, first: Any, second: Any) -> Any:
    """Byte for byte."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        size, pointer = context.get_constant(types.intp, first.size), cgutils.voidptr_t
        kind = ir.FunctionType(cgutils.int32_t, [pointer, pointer, size.type])
        compare = cgutils.get_or_insert_function(builder.module, kind, "memcmp")
        starts = [builder.bitcast(record, pointer) for record in arguments]
        return cgutils.is_null(builder, builder.call(compare, [*starts, size]))

    return (types.boolean(first, second), generate) if first == second else None
