"""Records for plain-Python agents. They read like NumPy's and pass to kernels, but a field costs 30 ns and not 3 µs."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted
from numpy.typing import NDArray

from ...sim.kernel import Record

_entry: Any = np.ndarray.__getitem__


class _View:
    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)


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
    return type("View", (_View,), {"_numba_type_": numba.from_dtype(dtype), **copying, **scalars})


def widen(viewed: Record) -> Callable[[], None]:
    """Make a view's integers read as Python's. Returns what brings the copies that this takes up to date.

    Compiled code widens as it computes. NumPy does not: in eight bits, the square of 14 is -60. So arrays of small
    integers are replaced with 64-bit copies.
    """
    copies = []
    for name, field in vars(viewed).items():
        if not isinstance(field, np.ndarray) or name[0] == "_":
            continue
        if field.dtype.kind in "iu" and field.itemsize < 8:
            copies.append((wide := field.astype(np.int64), field))
            setattr(viewed, name, wide.view(_Integers))
        elif field.dtype == np.int64:
            setattr(viewed, name, field.view(_Integers))
        elif field.dtype.names and all(field.dtype[part].kind in "iu" for part in field.dtype.names):
            setattr(viewed, name, _Records.of(field))

    def refresh() -> None:
        for wide, field in copies:
            wide[...] = field

    return refresh


class _Integers(np.ndarray[Any, Any]):
    """An array whose entries read as Python's integers. NumPy's take 2 µs to be multiplied by a float."""

    def __getitem__(self, index: Any) -> Any:
        found = _entry(self, index)
        return int(found) if type(found) is np.int64 else found

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        return array[()] if return_scalar else array  # what is computed from it is a plain array or number


class _Records(np.recarray[Any, Any]):
    """An array of records of integers, such as the types of unit. Each record reads as a view, so it is widened too."""

    __getattribute__, __getattr__ = object.__getattribute__, np.recarray.__getattribute__
    _views: dict[Any, Record] | None = None  # by index. A slice or a copy of the array has none

    @classmethod
    def of(cls, records: NDArray[np.void]) -> Record:
        made = records.view(cls)
        made._views = {}
        return made

    def __getitem__(self, index: Any) -> Any:
        try:
            return self._views[index]  # type: ignore[index]
        except KeyError, TypeError:
            found = super().__getitem__(index)
        if self._views is None or not isinstance(found, np.void):
            return found
        viewed = view(np.asarray(self)[*np.index_exp[index], None])
        with suppress(TypeError):  # an array as an index
            self._views[index] = viewed
        return viewed


def look_up_in_python() -> None:
    """From now on, a game's helper that returns a record, such as `unit_type`, runs uncompiled when it is given views.

    It then returns a view. Numba would make a NumPy record, which takes as long as ten calls of other helpers.
    """
    modules = [module for name, module in sys.modules.copy().items() if name.startswith("tiltyard.sim.")]
    for helper in {one for module in modules for one in vars(module).values() if is_jitted(one)}:
        if helper.py_func.__annotations__.get("return") is Record and not hasattr(helper, "takes_views"):
            helper.__class__ = _taking_views(helper.__class__)


@cache
def _taking_views(compiled: Any) -> type:
    def call(self: Any, *arguments: Any, **keywords: Any) -> Any:
        if len(arguments) > 1 and isinstance(arguments[0], _View) and isinstance(arguments[1], _View):
            return self.py_func(*arguments, **keywords)
        return compiled.__call__(self, *arguments, **keywords)

    return type(compiled.__name__, (compiled,), {"__call__": call, "takes_views": True})
