"""What `portfolio` and `naive-mcts` share: their scripts, their budget, and how they judge a playout."""

from typing import Literal

from pydantic import Field

from ...sim.agent import Parameters
from ...sim.dice import below, roll
from ...sim.kernel import Record, inline, spliced
from ...sim.match import Bytes
from ..lookahead import lookahead
from .raters import NET_COST, rater_bytes
from .scripted import SCRIPTED

SCRIPTS = (
    "tactics",
    "focus-fire",
    "attack-nearest",
    "attack-move",
    "stand-ground",
    "kite",
    "tactics(melee_bias=-40, ranged_bias=-40, melee_wait=0, ranged_wait=0)",  # goes for ranged units
    "tactics(melee_flee=30, ranged_flee=60, finish=0, relief=0)",  # pulls back early
)
TACTICS, FOCUS_FIRE = range(2)
USUAL_ENEMIES = 4  # the first scripts, which advance
look = lookahead(SCRIPTED, SCRIPTS)

_DICE, _ENEMY = range(2)  # what the dice are rolled for


class PlayoutParameters(Parameters):
    budget: int = Field(8000, ge=0, lt=10_000_000)  # `le` would put it in a sweep's default space
    """Simulated decisions for each real one, as for champion. With 0 it plays `tactics`."""
    rater: Literal["net", "margin"] = "net"
    """What judges the end of a playout: the rating net, or the margin as it stands."""
    model: str = Field("relational", min_length=1)
    """The net: a shipped one, a file or an MLflow URI."""
    inputs: str = ""
    """For a net with inputs of your own: their function, as FILE.py:NAME."""

    def data(self) -> bytes:
        return rater_bytes("net", self.model, self.inputs) if self.rater == "net" else b""


@inline
def playout_dice(key: int, tick: int, number: int) -> int:
    """Rival choices are compared on the same dice, since otherwise luck would hide the differences."""
    return roll(roll(key, tick, 0, _DICE), number, 0, _DICE)


@inline
def enemy_script(dice: int, expected: int, trust: float) -> int:
    """The expected script with the chance `trust`, and otherwise any of the usual ones."""
    is_trusted = roll(dice, 0, 0, _ENEMY) < trust * 2**32
    return expected if is_trusted else below(roll(dice, 0, 1, _ENEMY), USUAL_ENEMIES)


@spliced
def outlook(sim: Record, side: int, net: Bytes) -> float:
    """Even a playout that starts at the end of the match costs something, so a budget always runs out."""
    sim.decisions += NET_COST if len(net) else 1
    return float(look.rate(sim, side, net) if len(net) else look.margin(sim, side))
