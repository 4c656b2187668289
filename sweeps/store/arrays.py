"""Between NumPy's arrays and Arrow's. Arrow's own conversions import pandas, which takes longer than a small job."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def to_arrow(values: NDArray[Any], is_missing: Any = False) -> pa.Array:
    """Of numbers. NaN is missing too."""
    is_there = ~(np.isnan(values) | is_missing)
    validity = None if is_there.all() else pa.py_buffer(np.packbits(is_there, bitorder="little"))
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, pa.py_buffer(data)])


def texts_to_arrow(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.Array.from_buffers(pa.string(), len(texts), [None, *map(pa.py_buffer, (offsets, b"".join(encoded)))])


def to_numpy(column: pa.Array, missing: float = np.nan) -> NDArray[Any]:
    """Of numbers. If some are missing and become NaN, the rest become floats."""
    is_bool = pa.types.is_boolean(column.type)
    stored = column.cast(pa.uint8()) if is_bool else column
    whole = pa.Array.from_buffers(stored.type, len(stored), [None, stored.buffers()[1]], offset=stored.offset)
    values = np.from_dlpack(whole).view(bool) if is_bool else np.from_dlpack(whole)
    return np.where(to_numpy(column.is_null()), missing, values) if column.null_count else values
