"""Arrays of results, whose statistics may differ, since a user's game can report other ones in each match."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def join_results(pieces: Sequence[NDArray[np.void]]) -> NDArray[np.void]:
    return np.concatenate(_as_bytes(pieces)).view(_common_type(pieces))


def interleave_results(pieces: Sequence[NDArray[np.void]]) -> NDArray[np.void]:
    """The first of each piece, then the second of each, and so on."""
    return np.stack(_as_bytes(pieces), axis=1).ravel().view(_common_type(pieces))


def _common_type(pieces: Sequence[NDArray[np.void]]) -> np.dtype[np.void]:
    fields = {name: piece.dtype[name] for piece in pieces for name in piece.dtype.names or ()}
    return np.dtype([*fields.items()], align=True)


def _as_bytes(pieces: Sequence[NDArray[np.void]]) -> list[Any]:
    """In the common type, but without its fields, which NumPy would copy one by one."""
    common = _common_type(pieces)
    return [_widened(piece, common).view(f"V{common.itemsize}") for piece in pieces]


def _widened(piece: NDArray[np.void], common: np.dtype[np.void]) -> NDArray[np.void]:
    if piece.dtype == common:
        return piece
    wide = np.zeros(len(piece), common)
    for name in common.names or ():
        wide[name] = piece[name] if name in (piece.dtype.names or ()) else np.nan
    return wide
