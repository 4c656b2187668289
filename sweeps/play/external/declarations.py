"""What an external game may say about itself: in its YAML file, or in a Python file's TILTYARD."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from ....sim.agent import Range
from ....sim.documents import KeyedError, Model
from ....sim.errors import InputError, quoted, unknown
from ....sim.notation import format_value
from ....sim.numerals import comma_advice, typed, whole_number
from ...specs.entries import Pairs


class Parameter(Model):
    """Written as a default, as a list of choices whose first is the default, or in full."""

    default: Any = None
    low: float | None = None
    high: float | None = None
    choices: list[Any] = []
    description: str = ""

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, written: Any) -> Any:
        if not isinstance(written, Mapping):
            written = {"choices": written} if isinstance(written, list | tuple) else {"default": written}
        values = {key: value if key == "description" else typed(value) for key, value in written.items()}
        if isinstance(values.get("choices"), list) and values["choices"]:
            values.setdefault("default", values["choices"][0])
        if type(values.get("default")) is int and float in (type(values.get("low")), type(values.get("high"))):
            values["default"] = float(values["default"])
        return values

    @model_validator(mode="after")
    def _check(self) -> Self:
        if type(self.default) not in (bool, int, float, str):
            raise KeyedError("give a default: a number, true, false or text.")
        if (self.low, self.high) != (None, None) and (self.choices or type(self.default) not in (int, float)):
            raise KeyedError("only a number without `choices` can have `low` and `high`.")
        self.read(self.default)
        return self

    @property
    def bounds(self) -> tuple[float, float] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)

    @property
    def range(self) -> Range | None:
        return self.bounds or self.choices or ([False, True] if isinstance(self.default, bool) else None)

    def read(self, given: Any) -> Any:
        """A user's value, as the type of the default. Raises InputError if it is not allowed."""
        kind = type(self.default)
        value = typed(whole_number(given) if kind is int else given)
        if self.choices:
            if value not in self.choices:
                raise InputError(unknown("choice", str(given), map(format_value, self.choices)))
            return self.choices[self.choices.index(value)]
        if kind is str:
            return given if isinstance(given, str) else format_value(given)
        is_number = type(value) in (int, float) and math.isfinite(value)
        if not (isinstance(value, bool) if kind is bool else is_number and (kind is float or value % 1 == 0)):
            wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
            raise InputError(f"expected {wanted}, not {quoted(given)}. {comma_advice(str(given), '')}".strip())
        if self.low is not None and value < self.low:
            raise InputError(f"{value:g} is below the lowest allowed, {self.low:g}.")
        if self.high is not None and value > self.high:
            raise InputError(f"{value:g} is above the highest allowed, {self.high:g}.")
        return kind(value)


def _by_name(written: Any) -> Any:
    """A list of names will do where nothing has parameters."""
    if isinstance(written, list | tuple | str):
        return {str(name): {} for name in ([written] if isinstance(written, str) else written)}
    return {name: parameters or {} for name, parameters in written.items()} if isinstance(written, Mapping) else written


type Parameters = dict[str, Parameter]
Catalogue = Annotated[dict[str, Parameters], BeforeValidator(_by_name), Field(min_length=1)]


class Declarations(Model):
    summary: str = ""
    players: int | None = None
    agents: Catalogue | None = None
    scenarios: Catalogue | None = None
    cores: int = Field(1, ge=1, le=1024)
    timeout: float = Field(60, gt=0)
    pairs: Pairs = 100
    margin: str = "the game's own"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.players not in (None, 1, 2):
            raise KeyedError(f"Tiltyard plays games of one or two players, not {self.players}.", "players")
        for key in ("agents", "scenarios"):
            for name in (name for own in (getattr(self, key) or {}).values() for name in own):
                if not re.fullmatch(r"[\w.-]+", name):
                    raise KeyedError(f"{quoted(name)} cannot be typed as a parameter's name.", key)
        return self


def read_values(name: str, declared: Parameters | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """All the parameters of an agent or a scenario. Where nothing is declared, any are allowed."""
    if declared is None:
        return {key: typed(value) for key, value in given.items()}
    values = {key: parameter.default for key, parameter in declared.items()}
    for key, value in given.items():
        if key not in declared:
            raise InputError(f"{name}: {unknown('parameter', key, declared)}")
        try:
            values[key] = declared[key].read(value)
        except InputError as error:
            raise InputError(f"{name}: {key}: {error}") from None
    return values


def open_ranges(declared: Parameters | None, given: frozenset[str]) -> dict[str, Range]:
    return {key: one.range for key, one in (declared or {}).items() if one.range and key not in given}
