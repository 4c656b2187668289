"""One key of a search space: a range or a list of choices."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ModelWrapValidatorHandler, model_validator

from ...sim.documents import KeyedError, Model
from ...sim.numerals import PLAIN_NUMBERS, has_thousands_point, whole_number


class Dimension(Model):
    low: float | None = None
    high: float | None = None
    step: float | None = Field(default=None, gt=0)
    log: bool = False
    choices: list[Any] | None = Field(default=None, min_length=1, max_length=1000)
    _doubtful: str | None = None  # a number such as 3.000, which only a float parameter may have

    @model_validator(mode="wrap")
    @classmethod
    def _keep_doubtful(cls, values: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        dimension = validate(values)
        if isinstance(values, Mapping):
            dimension._doubtful = next(filter(has_thousands_point, values.values()), None)
        return dimension

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.choices is not None:
            if self.model_fields_set != {"choices"}:
                raise KeyedError("give either a list of choices or a range.")
        elif self.low is None or self.high is None:
            raise KeyedError("give a list of choices, or both `low` and `high`.")
        elif self.low > self.high:
            hint = f" {PLAIN_NUMBERS}" if self._doubtful else ""
            raise KeyedError(f"{self.low:g} is above high, {self.high:g}.{hint}", "low")
        elif self.log and (self.low <= 0 or self.step):
            raise KeyedError("a logarithmic range needs `low` above 0, and no `step`.", "log")
        return self

    def check_whole_numbers(self) -> None:
        whole_number(self._doubtful)


def _as_dimension(value: Any) -> Any:
    return value if isinstance(value, Mapping) else {"choices": value if isinstance(value, list | tuple) else [value]}


WrittenDimension = Annotated[Dimension, BeforeValidator(_as_dimension)]
