"""Records for plain-Python agents. They read like NumPy's and pass to kernels, but a field costs 30 ns and not 3 µs."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from ...sim.kernel import Record


def view(record: NDArray[np.void]) -> Record:
    """A live view of an array's one record."""
    viewed = _view_type(record.dtype)()
    for name in record.dtype.names or ():
        field = record[name]
        if field.ndim == 1:
            setattr(viewed, f"_{name}", field)
        else:
            setattr(viewed, name, field[0].view(np.recarray) if field.dtype.names else field[0])
    # Numba takes a record's bytes from this attribute, and its type from `_numba_type_`.
    viewed.data = record.view(np.uint8).data
    return viewed


def _copy(viewed: Record, memo: object = None) -> Record:
    """A view of a new record. Left to itself, `copy.copy` would share the arrays."""
    twin = view(np.frombuffer(bytearray(viewed.data), viewed.dtype))
    for name, field in vars(viewed).items():
        if isinstance(field, np.ndarray) and field.dtype != getattr(twin, name).dtype:  # it has been widened
            setattr(twin, name, field.copy())
    return twin


@cache
def _view_type(dtype: np.dtype[np.void]) -> Any:
    def scalar(store: str) -> property:
        return property(lambda self: getattr(self, store).item(), lambda self, value: getattr(self, store).fill(value))

    scalars = {name: scalar(f"_{name}") for name in dtype.names or () if not dtype[name].shape}
    copying = {"dtype": dtype, "__copy__": _copy, "__deepcopy__": _copy}
    return type("View", (), {"_numba_type_": numba.from_dtype(dtype), **copying, **scalars})


def widen(viewed: Record) -> Callable[[], None]:
    """Replace a view's arrays of small integers with 64-bit copies, and return what brings those up to date.

    Compiled code widens as it computes. NumPy does not: in eight bits, the square of 14 is -60.
    """
    narrow = {
        name: field
        for name, field in vars(viewed).items()
        if isinstance(field, np.ndarray) and name[0] != "_" and field.dtype.kind in "iu" and field.itemsize < 8
    }
    pairs = [(field.astype(np.int64), field) for field in narrow.values()]
    for name, (wide, _) in zip(narrow, pairs, strict=True):
        setattr(viewed, name, wide)

    def refresh() -> None:
        for wide, field in pairs:
            wide[...] = field

    return refresh
