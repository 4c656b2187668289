"""How far a search may rely on its net in this match: the net's forecasts are checked against rollouts to the end."""

import numpy as np

from ...sim.grid.skirmish.rules import over
from ...sim.grid.state import situation_value
from ...sim.kernel import Record, inline, kernel
from ...sim.match import Bytes
from . import relational_net
from .raters import NET_COST
from .rollouts import play_on

# Squared errors: the net's, and those of taking the margin so far for the final one.
ERRORS = np.dtype([("net", "f8"), ("margin", "f8")], align=True)
STRETCHES = 12  # horizons after which a rollout counts as played to its end
_RECALL = 0.95  # of the errors, from one check to the next
_USELESS = 1.5  # the ratio of the errors from which the net is not used at all


@kernel
def check_net(arena: Record, key: int, horizon: int, net: Bytes, layers: Record, errors: Record) -> int:
    """Play the arena's scripts on, with a forecast after each horizon. Returns the cost, in simulated decisions."""
    state, spent, forecasts = arena.state, 0, 0
    net_sum = net_squares = margin_sum = margin_squares = 0.0
    for _ in range(STRETCHES):
        spent += play_on(arena, key, state.tick + horizon)
        if over(state, arena.world):
            break
        forecast, margin = relational_net.evaluate(state, arena.world, net, layers), situation_value(state)
        net_sum, net_squares = net_sum + forecast, net_squares + forecast * forecast
        margin_sum, margin_squares = margin_sum + margin, margin_squares + margin * margin
        forecasts += 1
    final = situation_value(state)
    errors.net = errors.net * _RECALL + net_squares - final * (2 * net_sum - forecasts * final)
    errors.margin = errors.margin * _RECALL + margin_squares - final * (2 * margin_sum - forecasts * final)
    return spent + forecasts * NET_COST


@inline
def reliance(errors: Record) -> float:
    """1 while the net forecasts at least as well as the margin so far, and down to 0 as it does worse."""
    if errors.net <= errors.margin:
        return 1.0
    return float(max((_USELESS * errors.margin - errors.net) / (_USELESS - 1), 0) / max(errors.margin, 1e-9))
