"""One key of a search space: a range or a list of choices."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ModelWrapValidatorHandler, model_validator

from ...sim.documents import KeyedError, Model
from ...sim.numerals import PLAIN_NUMBERS, has_thousands_point, typed, whole_number


class Dimension(Model):
    low: float | None = None
    high: float | None = None
    step: float | None = Field(default=None, gt=0)
    log: bool = False
    choices: list[Any] | None = Field(default=None, min_length=1, max_length=1000)
    _doubtful: str | None = None  # a number such as 3.000, which only a float parameter may have
    _has_fractions: bool = False  # whether an end or the step is written with a decimal point

    @model_validator(mode="wrap")
    @classmethod
    def _keep_doubtful(cls, values: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        dimension = validate(values)
        if isinstance(values, Mapping):
            dimension._doubtful = next(filter(has_thousands_point, values.values()), None)
            dimension._has_fractions = any(isinstance(typed(value), float) for value in values.values())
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

    def start_of_undeclared(self, given: Any) -> Any:
        """The value that a search starts from, for a parameter whose type is not declared. `given` may be None.

        That is the given value or else the middle. It is a whole number if all that is written is, except from 0 to 1.
        """
        if self.low is None or self.high is None:
            return (self.choices or [None])[0] if given is None else given
        is_whole = not self._has_fractions and (bool(self.step) or (self.low, self.high) != (0, 1))
        if (given := typed(given)) is not None:
            return float(given) if type(given) is int and not is_whole else given
        middle = math.sqrt(self.low * self.high) if self.log else (self.low + self.high) / 2
        if self.step:
            middle = self.low + self.step * round((middle - self.low) / self.step)
        return round(middle) if is_whole else float(f"{middle:.6g}")

    def check_whole_numbers(self) -> None:
        whole_number(self._doubtful)


def _as_dimension(value: Any) -> Any:
    return value if isinstance(value, Mapping) else {"choices": value if isinstance(value, list | tuple) else [value]}


WrittenDimension = Annotated[Dimension, BeforeValidator(_as_dimension)]
