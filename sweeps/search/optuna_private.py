"""The one private name of Optuna that Tiltyard uses. Check it when Optuna is upgraded."""

from contextlib import AbstractContextManager

from optuna.samplers._tpe import _truncnorm
from scipy.special import log_ndtr

from ...cluster.patching import replaced


def fast_tpe() -> AbstractContextManager[None]:
    """To do without SciPy, Optuna has this function in plain Python, where it takes most of TPE's time."""
    return replaced(_truncnorm, _log_ndtr=log_ndtr)
