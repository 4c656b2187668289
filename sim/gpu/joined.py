"""Two records that a kernel sees as one, so that threads can share some fields of a record and own the others."""

from typing import Any

from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from ..kernel import Record


def joined(first: Record, second: Record) -> Record:
    """Has the fields of both records, and copies neither."""
    raise TypeError("only kernels can join records.")


class _Joined(types.Type):  # type: ignore[misc]
    def __init__(self, first: Any, second: Any) -> None:
        self.records = first, second
        super().__init__(f"joined({first}, {second})")

    @property
    def mangling_args(self) -> tuple[str, Any]:
        return "joined", self.records

    def owner(self, field: str) -> int:
        return 0 if field in self.records[0].fields else 1


@register_model(_Joined)
class _JoinedModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Joined) -> None:
        super().__init__(manager, kind, list(zip(("first", "second"), kind.records, strict=True)))


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _Joined

    def generic_resolve(self, kind: _Joined, field: str) -> Any:
        return kind.records[kind.owner(field)].typeof(field)


def _join(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    both = context.make_helper(builder, signature.return_type)
    both.first, both.second = arguments
    return both._getvalue()


def _get(context: Any, builder: Any, kind: _Joined, both: Any, field: str) -> Any:
    owner = kind.owner(field)
    record = kind.records[owner]
    return context.get_getattr(record, field)(context, builder, record, builder.extract_value(both, owner), field)


def _set(context: Any, builder: Any, signature: Any, arguments: Any, field: str) -> None:
    (kind, value_kind), (both, value) = signature.args, arguments
    owner = kind.owner(field)
    store = context.get_setattr(field, types.none(kind.records[owner], value_kind))
    store(builder, (builder.extract_value(both, owner), value))


type_callable(joined)(lambda context: lambda first, second: _Joined(first, second))
lower_builtin(joined, types.Record, types.Record)(_join)
lower_getattr_generic(_Joined)(_get)
lower_setattr_generic(_Joined)(_set)
