"""The spec of `tiltyard train`."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from ...agents.skirmish.raters import MAX_EXAMPLES, NEIGHBOURS
from ...sim.documents import KeyedError, Model
from ..runtime_env import RuntimeEnv
from ..spec import USUAL_TIMEOUT, Agents, OneOrMore, Pairs, Scenarios, Seed, Timeout

MAX_POSITIONS = 5_000_000
USUAL_AGENTS = ("attack-nearest", "attack-move", "focus-fire", "tree", "stand-ground", "random")
USUAL_OPPONENTS = ("tree(rater=sum)", "attack-nearest", "attack-move", "focus-fire")
_USUAL_EPOCHS = {"adam": 20, "rprop": 200}

Kind: TypeAlias = Literal["relational", "paper", "knn"]
Script: TypeAlias = Literal["attack-nearest", "attack-move", "focus-fire", "stand-ground"]


class TrainSpec(Model):
    game: Literal["skirmish"] = "skirmish"
    kind: Kind = "relational"
    scenarios: Scenarios | None = None
    agents: Agents | None = None
    matches: int = Field(5000, ge=10)
    moments: int = Field(8, ge=1, le=100)
    variants: int = Field(3, ge=1, le=20)
    scripts: Annotated[list[Script], OneOrMore, Field(min_length=1, max_length=10)] = [
        "attack-nearest",
        "attack-move",
        "focus-fire",
    ]
    rollouts: int = Field(2, ge=2, le=200)
    optimiser: Literal["adam", "rprop"] = "adam"
    epochs: int | None = Field(None, ge=1, le=100_000)
    patience: int = Field(10, ge=1)
    learning_rate: float = Field(0.005, gt=0, le=1)
    examples: int = Field(360, ge=NEIGHBOURS, le=MAX_EXAMPLES)
    opponents: Agents | None = None
    pairs: Pairs = 200
    registered_as: str | None = Field(None, pattern=r"^[\w.-]{1,100}$")
    seed: Seed = 0
    timeout: Timeout = USUAL_TIMEOUT
    runtime_env: RuntimeEnv = None

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        positions = self.matches * self.moments * self.variants * len(self.scenarios or range(3))
        if positions > MAX_POSITIONS:
            raise KeyedError(f"that makes {positions:,} positions, over the limit of {MAX_POSITIONS:,}.", "matches")
        return self

    def with_defaults(self) -> Self:
        name = self.registered_as or f"{self.game}-{self.kind}"
        return self.model_copy(update={"epochs": self.epochs or _USUAL_EPOCHS[self.optimiser], "registered_as": name})
