"""What users write their own agents with. See docs/guides/own-agents.md."""

from pydantic import Field

from ...sim.agent import Parameters
from ...sim.bits import count, has, members
from ...sim.dice import below, roll
from .declaration import ModelFile, Result, Turn, compiled_agent, python_agent

__all__ = [
    "Field",
    "ModelFile",
    "Parameters",
    "Result",
    "Turn",
    "below",
    "compiled_agent",
    "count",
    "has",
    "members",
    "python_agent",
    "roll",
]
