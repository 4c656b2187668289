"""An external game with its agents and scenarios, as the rest of the service knows them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, NoReturn, Self

from ....agents.agent import Player
from ....sim.agent import Parameters, Range
from ....sim.errors import InputError, unknown
from ....sim.game import DEFAULT
from ....sim.notation import format_call, parse_call
from ....sim.scenario import Scenario
from ...specs.entries import is_yaml
from ...specs.settings import user_path
from ...store.files import PinnedFiles
from ..fixture import NamedScenario
from ..own.libraries import Libraries
from ..own.pinning import pin, pin_all
from .declarations import Declarations, Parameter, open_ranges, read_values
from .program import Program


@dataclass(frozen=True)
class ExternalPlayer(Player):
    """Only the game knows what its name and values mean."""

    values_as_json: str  # which can be hashed, and tells 1 from 1.0
    declared: dict[str, Parameter] | None = field(compare=False)
    given: frozenset[str] = field(compare=False)

    def __str__(self) -> str:
        defaults = {key: parameter.default for key, parameter in (self.declared or {}).items()}
        return format_call(self.agent, {key: value for key, value in self.values.items() if defaults.get(key) != value})

    @property
    def declaration(self) -> None:
        return None

    @property
    def slow(self) -> bool:
        return False

    @property
    def values(self) -> dict[str, Any]:
        return dict(json.loads(self.values_as_json))

    @property
    def ranges(self) -> dict[str, Range]:
        return open_ranges(self.declared, self.given)

    def varied(self, params: Mapping[str, Any]) -> Self:
        values = read_values(self.agent, self.declared, self.values | dict(params))
        return replace(self, values_as_json=_as_json(values))

    def check(self, scenario: Scenario) -> None:
        pass


class ScenarioValues(Scenario):
    name: str
    params: dict[str, Any]

    def world(self) -> NoReturn:
        raise TypeError("an external game has no records")

    def overridable(self) -> dict[str, Any]:
        return self.params

    def value_of(self, key: str) -> Any:
        return self.params.get(key)


@dataclass(frozen=True)
class ExternalScenario(NamedScenario):
    declared: dict[str, Parameter] | None = field(default=None, compare=False)
    seed_bits: ClassVar[int] = 31  # which every engine accepts

    @property
    def ranges(self) -> dict[str, Range]:
        return open_ranges(self.declared, frozenset(parse_call(self.written)[1]))

    def _defined(self, name: str, overrides: Mapping[str, Any]) -> Scenario:
        return ScenarioValues(name=name, params=read_values(name, self.declared, overrides))


@dataclass(frozen=True, eq=False)
class ExternalGame:
    name: str  # as a run's spec names it: a pinned file, or a package's game
    declared: Declarations
    program: Program | None = None  # None for a function
    libraries: Libraries = field(default_factory=Libraries)
    rules_version: ClassVar[int] = 1  # the name holds a hash of the files
    statistics: ClassVar[None] = None  # unknown until it is played

    @property
    def players(self) -> int | None:
        return self.declared.players

    @property
    def summary(self) -> str:
        return self.declared.summary

    @property
    def scenario_names(self) -> list[str]:
        return [*self.default_scenarios]

    @property
    def margin(self) -> str:
        return self.declared.margin

    @property
    def default_agents(self) -> tuple[str, ...]:
        return tuple(self.declared.agents or [DEFAULT])

    @property
    def default_scenarios(self) -> tuple[str, ...]:
        return tuple(self.declared.scenarios or [DEFAULT])

    @property
    def default_pairs(self) -> int:
        return self.declared.pairs

    def takes_any_parameter(self, kind: str, name: str) -> bool:
        """For one of its `agents` or `scenarios`. A sweep's best.yaml has its values already."""
        return name not in (getattr(self.declared, kind) or ()) and not (kind == "agents" and is_yaml(name))

    def player(self, name: str, params: Mapping[str, Any], folder: Path) -> tuple[ExternalPlayer, PinnedFiles | None]:
        name, declared, files = _look_up("agent", name, self.declared.agents, folder)
        values = _as_json(read_values(name, declared, params))
        return ExternalPlayer(self.name, name, Parameters(), values, declared, frozenset(params)), files

    def named_scenario(self, label: str, name: str, overrides: Mapping[str, Any], folder: Path) -> ExternalScenario:
        name, declared, files = _look_up("scenario", name, self.declared.scenarios, folder)
        definition = ScenarioValues(name=name, params=read_values(name, declared, overrides))
        seeds_name = format_call(Path(name).name if files else name, overrides)
        return ExternalScenario(label, self.name, format_call(name, overrides), seeds_name, definition, files, declared)


def _look_up(
    kind: str, name: str, catalogue: Mapping[str, dict[str, Parameter]] | None, folder: Path
) -> tuple[str, dict[str, Parameter] | None, PinnedFiles | None]:
    """The name that a run gives it, its declared parameters, and its files if it is one."""
    if catalogue and name in catalogue:
        return name, catalogue[name], None
    # A plain word is never a path, or an agent would change because a file of its name happens to lie around.
    if {".", "/"} & set(name) and len(Path(name).name.encode()) < 256 and (path := folder / user_path(name)).is_file():
        files = _pin_file(path)
        return files.written(path.name), None, files
    if catalogue:
        raise InputError(unknown(kind, name, catalogue))
    if "/" in name and Path(name).suffix:
        raise InputError(f"{folder / name}: there is no such file.")
    return name, None, None


def _pin_file(path: Path) -> PinnedFiles:
    if path.suffix == ".py":
        with suppress(InputError):  # whether a bot is broken is for the game to say
            return pin(path)
    return pin_all([path], path.parent)


def _as_json(values: Mapping[str, Any]) -> str:
    try:
        return json.dumps(values, allow_nan=False)
    except TypeError, ValueError:
        raise InputError("a parameter must be a finite number, true, false, text or a list of those.") from None
