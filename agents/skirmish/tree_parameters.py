"""The settings of `tree`, and the bytes as which its kernel reads its rules and its rater."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ...sim.agent import Parameters
from ...sim.documents import KeyedError
from ...sim.errors import unknown
from ...sim.match import Bytes
from .pruning import RULES, SEQUENCES
from .raters import KINDS, RELATIONAL_VERSION, SHIPPED, rater_bytes

MAX_RULES = 32
CHILDREN, AVERAGE, MINIMUM = range(3)
NO_RULES = "none"
_JOIN = "+"


class TreeParameters(Parameters):
    rater: Literal["sum", "knn", "net"] = "sum"
    """What rates a node: the sum of the threat matrix, its nearest stored examples, or a net."""
    model: str = ""
    """For knn and net: a shipped model, a file or an MLflow URI."""
    rules: str = "attack-k-nearest"
    """A sequence of pruning rules, a list of rules, or none. Plain tree(rater=net) has none."""
    backup: Literal["children", "average", "minimum"] = "children"
    """Rate the root's children, or rate the leaves and pass up their average or minimum."""
    lookahead: int = Field(32, ge=1, le=300)
    """Cycles to look ahead, where leaves are rated."""
    nodes: int = Field(256, ge=1, lt=100_000)  # `le` would put it in a sweep's default space
    """The most nodes to rate for a decision."""
    k: int = Field(2, ge=1, le=8)
    """Enemies kept by the rules with k in their name."""
    decay: float = Field(0.5, ge=0, le=1)
    """The share of a cell's influence that reaches the next cell."""
    inputs: str = ""
    """For a net with inputs of your own: their function, as FILE.py:NAME."""

    @classmethod
    def choices(cls, name: str) -> tuple[Any, ...]:
        return tuple(SEQUENCES) if name == "rules" else super().choices(name)

    @field_validator("rules", mode="before")
    @classmethod
    def _join_rules(cls, rules: Any) -> Any:
        return _JOIN.join(map(str, rules)) if isinstance(rules, list | tuple) else rules

    @model_validator(mode="after")
    def _check(self) -> Self:
        for rule in self.sequence():
            if rule not in RULES:
                raise KeyedError(unknown("sequence or rule", rule, [*SEQUENCES, *RULES]), "rules")
        if len(self.sequence()) > MAX_RULES:
            raise KeyedError(f"over the limit of {MAX_RULES} rules.", "rules")
        if self.model and self.rater == "sum":
            raise KeyedError("the rater `sum` takes no model. Add rater=net or rater=knn.", "model")
        if self.model in SHIPPED and self.model not in KINDS[self.rater]:
            raise KeyedError(unknown(f"{self.rater} model", self.model, KINDS[self.rater]), "model")
        return self if "rules" in self.model_fields_set else self._with_usual_rules()

    def _with_usual_rules(self) -> Self:
        """The shipped net has learned to choose among all actions. Settings of the pruned tree ask for that tree."""
        is_plain = self.model_dump(exclude_defaults=True).keys() <= {"rater", "model", "rules"}
        rules = NO_RULES if is_plain and self.net_version() else type(self).model_fields["rules"].default
        return self if rules == self.rules else self.model_copy(update={"rules": rules})

    def written(self) -> dict[str, Any]:
        keys = (
            super().written().keys() - {"rules"} if self._with_usual_rules() is self else {*super().written(), "rules"}
        )
        return {key: value for key, value in self if key in keys}

    def sequence(self) -> list[str]:
        names = [name.strip() for name in self.rules.split(_JOIN)]
        return [rule for name in names if name != NO_RULES for rule in SEQUENCES.get(name, (name,))]

    def net_version(self) -> int | None:
        return RELATIONAL_VERSION if self.rater == "net" and self.model in ("", "relational") else None

    def data(self) -> bytes:
        rules = bytes(RULES.index(rule) + 1 for rule in self.sequence())
        return rules.ljust(MAX_RULES, b"\0") + rater_bytes(self.rater, self.model, self.inputs)


def rater_of(data: Bytes) -> bytes:
    """The rater within the data of a `tree`."""
    return data[MAX_RULES:].tobytes()
