"""Probabilities as whole-number logarithms, so that every machine identifies alike."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sim.kernel import inline

_BITS = 12
ONE = 1 << _BITS  # the logarithm of 2
_SMALLEST = 60  # halvings, below which a probability is taken to stay
_FRACTIONS = np.round(2.0 ** (30 - np.arange(ONE) / ONE)) / 2**30
_HALVINGS = 0.5 ** np.arange(_SMALLEST + 1)


def logarithms(probabilities: ArrayLike) -> NDArray[np.int32]:
    return np.asarray(np.round(ONE * np.log2(np.maximum(probabilities, _HALVINGS[-1]))), np.int32)


@inline
def probability(logarithm: int) -> float:
    """For a logarithm of zero or less."""
    return float(_FRACTIONS[-logarithm & ONE - 1] * _HALVINGS[min(-logarithm >> _BITS, _SMALLEST)])
