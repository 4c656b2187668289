"""What agents learn, as a file: plain NumPy arrays in a zip, so that loading one runs no code."""

import io
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from ..sim.documents import read_bytes
from ..sim.errors import InputError

FORMAT = 2
FILE_NAME = "model.npz"
MAX_BYTES = 50 * 2**20
_LARGEST = np.float64(1e18)  # whose square still fits single precision


@dataclass(frozen=True)
class SavedModel:
    kind: str
    arrays: Mapping[str, NDArray[Any]]
    format: int = FORMAT

    def to_bytes(self) -> bytes:
        content = io.BytesIO()
        np.savez_compressed(content, allow_pickle=False, format=self.format, kind=self.kind, **self.arrays)
        return content.getvalue()

    def array(self, name: str, *shape: int | None) -> NDArray[Any]:
        """Finite numbers of this shape, in which None is any length."""
        found = self.arrays.get(name)
        if found is None or found.dtype.kind not in "iuf" or not (abs(found) < _LARGEST).all():
            raise InputError(f"this {self.kind} model lacks finite numbers for {name!r}.")
        if found.ndim != len(shape) or any(
            wanted not in (None, length) for wanted, length in zip(shape, found.shape, strict=True)
        ):
            raise InputError(f"this {self.kind} model's {name!r} has the shape {found.shape}, not {shape}.")
        return found


def shipped_models(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.npz"))}


def load_model(name: str, shipped: Mapping[str, Path], kinds: Collection[str]) -> SavedModel:
    """`name` is a shipped model's, or a path."""
    content = read_bytes(shipped.get(name) or Path(name), MAX_BYTES)
    try:
        archive = ZipFile(io.BytesIO(content))
        # NumPy would parse a damaged header before the checksum is reached.
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES or archive.testzip():
            raise ValueError
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            arrays = {key: np.asarray(file[key]) for key in file}
        version, kind = int(arrays.pop("format")), str(arrays.pop("kind"))
    except BadZipFile, zlib.error, EOFError, KeyError, MemoryError, OSError, RuntimeError, TypeError, ValueError:
        raise InputError("the file is damaged, or is not a model that Tiltyard wrote.") from None
    if version > FORMAT:
        raise InputError(f"written in format {version} by a later Tiltyard. Upgrade to open it.")
    if kind not in kinds:
        raise InputError(f"this is a {kind[:40]!r} model, and here a model must be {' or '.join(map(repr, kinds))}.")
    return SavedModel(kind, arrays, version)
