"""The maximum-entropy Nash equilibrium of the game in which each player picks an agent (Balduzzi and others, 2018)."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import logsumexp, softmax

from .tally import Floats


def nash_weights(payoffs: Floats) -> Floats:
    """`payoffs[a, b]` is what a gains against b, and equals minus `payoffs[b, a]`."""
    # Only the smallest set of agents that beat everyone outside it can have weight. Usually that is one agent.
    _, circle = connected_components(payoffs >= 0, connection="strong")
    top = np.flatnonzero(circle == circle[(payoffs > 0).sum(axis=1).argmax()])
    weights = np.zeros(len(payoffs))
    weights[top] = _solve(payoffs[np.ix_(top, top)]) if len(top) > 1 else 1
    return weights


def _solve(payoffs: Floats) -> Floats:
    """An equilibrium is a mixture against which no agent gains."""
    from scipy.optimize import linprog, minimize

    # Scaled up, some equilibrium gives 1 or more to every agent that any equilibrium uses. The second half of the
    # variables counts those agents.
    size = len(payoffs)
    widest = linprog(
        np.repeat([0, -1], size),
        np.block([[payoffs, np.zeros((size, size))], [-np.eye(size), np.eye(size)]]),
        np.zeros(2 * size),
        bounds=[(0, None)] * size + [(0, 1)] * size,
    ).x
    is_used = widest[size:] > 0.5
    weights: Floats = np.where(is_used, widest[:size], 0) / widest[:size][is_used].sum()
    if np.linalg.matrix_rank(payoffs[np.ix_(is_used, is_used)]) == is_used.sum() - 1:
        return weights  # the only one

    # The dual of the entropy problem, with a multiplier for each agent's gain.
    gains = payoffs[:, is_used]

    def dual(multipliers: Floats) -> tuple[float, Floats]:
        return logsumexp(-multipliers @ gains), -gains @ softmax(-multipliers @ gains)

    options = {"ftol": 0, "gtol": 1e-11, "maxiter": 10_000, "maxcor": 50}
    best = minimize(dual, np.zeros(size), jac=True, method="L-BFGS-B", bounds=[(0, None)] * size, options=options)
    weights[is_used] = softmax(-best.x @ gains)
    return weights
