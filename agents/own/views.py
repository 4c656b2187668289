"""Records for plain-Python agents. They read like NumPy's and pass to kernels, but a field costs 30 ns and not 3 µs."""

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


@cache
def _view_type(dtype: np.dtype[np.void]) -> Any:
    def scalar(store: str) -> property:
        return property(lambda self: getattr(self, store).item(), lambda self, value: getattr(self, store).fill(value))

    scalars = {name: scalar(f"_{name}") for name in dtype.names or () if not dtype[name].shape}
    return type("View", (), {"_numba_type_": numba.from_dtype(dtype), **scalars})
