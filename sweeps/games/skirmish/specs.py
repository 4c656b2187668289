"""The spec of `tiltyard train`."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field

from ....agents.skirmish.raters import MAX_EXAMPLES, NEIGHBOURS
from ....sim.documents import Model, matching
from ....sim.errors import InputError
from ....sim.kernel import Record
from ...specs.entries import USUAL_TIMEOUT, Agents, AgentsOption, OneOrMore, Pairs, ScenariosOption, Seed, Timeout
from ...specs.flags import Flag
from ...specs.runtime_env import RuntimeEnv

MAX_UNITS_HELD = 40_000_000  # in memory, at about 200 bytes each
USUAL_AGENTS = ("attack-nearest", "attack-move", "focus-fire", "tree", "stand-ground", "random")
USUAL_OPPONENTS = ("tree(rater=sum)", "attack-nearest", "attack-move", "focus-fire")
_USUAL_EPOCHS = {"adam": 20, "rprop": 200}

type Kind = Literal["relational", "paper", "knn"]
type Script = Literal["attack-nearest", "attack-move", "focus-fire", "stand-ground"]


class TrainSpec(Model):
    game: Annotated[Literal["skirmish"], Flag(str, "Only skirmish has rating nets.")] = "skirmish"
    kind: Annotated[Kind, Flag(str, "relational (default), paper for the 400-400-1 net, or knn.")] = "relational"
    scenarios: ScenariosOption = None
    agents: AgentsOption = None
    matches: Annotated[int, Flag(int, "Matches to learn from, for each scenario.")] = Field(5000, ge=10)
    moments: int = Field(8, ge=1, le=100)
    variants: int = Field(3, ge=1, le=20)
    scripts: Annotated[list[Script], OneOrMore, Field(min_length=1, max_length=10)] = [
        "attack-nearest",
        "attack-move",
        "focus-fire",
    ]
    rollouts: int = Field(2, ge=2, le=200)
    optimiser: Literal["adam", "rprop"] = "adam"
    epochs: Annotated[int | None, Flag(int, "The most passes over the positions.")] = Field(None, ge=1, le=100_000)
    patience: int = Field(10, ge=1)
    learning_rate: float = Field(0.005, gt=0, le=1)
    examples: int = Field(360, ge=NEIGHBOURS, le=MAX_EXAMPLES)
    opponents: Agents | None = None
    pairs: Annotated[Pairs, Flag(int, "Seeds for each opponent and scenario of the gauntlet.")] = 200
    registered_as: Annotated[str, matching(r"[\w.-]{1,100}", "up to 100 letters, digits, _, . or -")] | None = None
    seed: Seed = 0
    timeout: Timeout = USUAL_TIMEOUT
    runtime_env: RuntimeEnv = None

    def check_size(self, worlds: Iterable[Record]) -> None:
        armies = sum(int(world.army_size.sum() or 2 * world.max_units) for world in worlds)
        if (units := self.matches * self.moments * self.variants * armies) > MAX_UNITS_HELD:
            raise InputError(f"the positions would hold up to {units:,} units, over the limit of {MAX_UNITS_HELD:,}.")

    def with_defaults(self) -> Self:
        name = self.registered_as or f"{self.game}-{self.kind}"
        return self.model_copy(update={"epochs": self.epochs or _USUAL_EPOCHS[self.optimiser], "registered_as": name})
