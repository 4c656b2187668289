"""What users write their own compiled games with. See docs/guides/compiled-games.md."""

from pydantic import Field

from .agent import Agent, Parameters
from .dice import below, roll
from .encoding import Encoding, Sizes
from .foresight import Foresight
from .game import Game, first_illegal_unit
from .kernel import inline, kernel
from .match import ELIMINATION, TIME, in_full, new_record
from .scenario import Scenario
from .scene import NEUTRAL, Piece, Scene, Shot

__all__ = [
    "ELIMINATION",
    "NEUTRAL",
    "TIME",
    "Agent",
    "Encoding",
    "Field",
    "Foresight",
    "Game",
    "Parameters",
    "Piece",
    "Scenario",
    "Scene",
    "Shot",
    "Sizes",
    "below",
    "first_illegal_unit",
    "in_full",
    "inline",
    "kernel",
    "new_record",
    "roll",
]
