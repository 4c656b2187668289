"""The spec of `tiltyard train`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ....agents.skirmish.raters import MAX_EXAMPLES, NEIGHBOURS
from ....agents.skirmish.relational_net import MAX_DEPTH, MAX_WIDTH
from ....sim.documents import KeyedError, Model, matching
from ...specs.entries import USUAL_TIMEOUT, Agents, AgentsOption, Pairs, ScenariosOption, Seed, Timeout
from ...specs.flags import Flag
from ...specs.runtime_env import RuntimeEnv

USUAL_AGENTS = ("attack-nearest", "attack-move", "focus-fire", "tactics", "kite", "tree", "stand-ground", "random")
RELATIONAL_SCENARIOS = ("7v7", "random", "menagerie", "menagerie(rocks=0)")
USUAL_SCRIPTS = ("focus-fire", "tactics")
USUAL_OPPONENTS = ("tree(rater=sum)", "attack-nearest", "attack-move", "focus-fire")
USUAL_UNIT_LAYERS, USUAL_ARMY_LAYERS = (32, 32), (32,)
_USUAL_EPOCHS = {"adam": 12, "rprop": 200}

type Kind = Literal["relational", "paper", "paper-margin", "knn"]
Epochs = Annotated[int, Field(ge=1, le=100_000)]
Matches = Annotated[int, Field(ge=10, lt=10**8)]
Layers = Annotated[
    list[Annotated[int, Field(ge=1, le=MAX_WIDTH)]],
    BeforeValidator(lambda value: [value] if isinstance(value, int | str) else value),
    Field(min_length=1, max_length=MAX_DEPTH),
]


class SelfPlay(Model):
    """How each generation after the first is made."""

    rules: str = "none"
    matches: Matches = 800
    moments: int = Field(default=16, ge=1, le=100)
    horizon: int = Field(default=50, ge=1, le=1_000_000)
    epochs: Epochs = 6
    learning_rate: float = Field(default=0.0025, gt=0, le=1)
    test_pairs: int = Field(default=1000, ge=1, le=10_000_000)
    exploiter_matches: int = Field(default=600, ge=0, le=1_000_000)


class TrainSpec(Model):
    game: Annotated[Literal["skirmish"], Flag(str, "Only skirmish has rating nets.")] = "skirmish"
    kind: Annotated[Kind, Flag(str, "relational (default), paper for the 400-400-1 net, paper-margin or knn.")] = (
        "relational"
    )
    unit_layers: Layers | None = None
    army_layers: Layers | None = None
    inputs: Annotated[str | None, Flag(str, "FILE.py:NAME of a function that tells the net more about a unit.")] = None
    start_from: Annotated[str | None, Flag(str, "A model to go on from: a shipped one, a file or an MLflow URI.")] = (
        None
    )
    scenarios: ScenariosOption = None
    agents: AgentsOption = None
    matches: Annotated[Matches, Flag(int, "Matches to learn from, for each scenario. Default: 5000.")] = 5000
    moments: int = Field(8, ge=1, le=100)
    variants: int = Field(3, ge=1, le=20)
    scripts: Annotated[Agents, Field(max_length=10)] | None = None
    rollouts: int = Field(2, ge=2, le=200)
    optimiser: Literal["adam", "rprop"] = "adam"
    epochs: Annotated[Epochs | None, Flag(int, "The most passes over the positions.")] = None
    patience: int = Field(10, ge=1)
    learning_rate: float = Field(0.005, gt=0, le=1)
    examples: int = Field(360, ge=NEIGHBOURS, le=MAX_EXAMPLES)
    generations: Annotated[int | None, Flag(int, "Go on by self-play, until there are this many nets.")] = Field(
        None, ge=1, le=1000
    )
    self_play: SelfPlay | None = None
    opponents: Agents | None = None
    pairs: Annotated[Pairs | None, Flag(int, "Seeds for each opponent and scenario of the gauntlet.")] = None
    registered_as: Annotated[str, matching(r"[\w.-]{1,100}", "up to 100 letters, digits, _, . or -")] | None = None
    seed: Seed = 0
    timeout: Timeout = USUAL_TIMEOUT
    runtime_env: RuntimeEnv = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("unit_layers", "army_layers", "inputs"):
            if getattr(self, key) and self.kind != "relational":
                raise KeyedError(f"only a relational net has this, and the kind is {self.kind}.", key)
        for key in ("start_from", "generations"):
            if getattr(self, key) and self.kind == "knn":
                raise KeyedError("knn stores examples, and has no weights to improve.", key)
        if self.self_play and not self.generations:
            raise KeyedError("give `generations` too.", "self_play")
        return self

    def with_defaults(self) -> Self:
        return self.model_copy(
            update={
                "epochs": self.epochs or _USUAL_EPOCHS[self.optimiser],
                "pairs": self.pairs or (50 if self.generations else 200),
                "registered_as": self.registered_as or f"{self.game}-{self.kind}",
                "self_play": (self.self_play or SelfPlay()) if self.generations else None,
            }
        )
