"""The specs of `plan` and `balance`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ....sim.documents import Model
from ....sim.economy.scenario import RACE_FILES, Army, Bases, Income, Objective, Order, Seconds, Walk
from ...specs.dimension import WrittenDimension
from ...specs.entries import AgentEntry, ScenarioEntry, Scenarios, Seed, WrittenAgent, WrittenScenario
from ...specs.flags import Flag
from ...specs.runtime_env import RuntimeEnv

_RACE = "terran, protoss, zerg or a file, with overrides: terran(marine.minerals=60)."

Runs = Annotated[int, Field(ge=1, le=10_000)]
Deadlines = Annotated[
    list[Seconds],
    BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value),
    Field(min_length=1, max_length=100),
]


class Conditions(Model):
    """The scenario values that a spec or a flag may set for whichever races it names."""

    income: Annotated[Income | None, Flag(str, "saturating (the default) or linear.")] = None
    objective: Annotated[Objective | None, Flag(str, "What strength is: attack (the default), dps or mix.")] = None
    bases: Annotated[Bases | None, Flag(int, "Allow expansions, up to this many bases. Default: 1.")] = None
    walk: Annotated[Walk | None, Flag(int, "Frames that a builder walks to its site. Default: 0.")] = None

    def overrides(self) -> dict[str, Any]:
        return self.model_dump(include=set(Conditions.model_fields), exclude_none=True)


class PlanSpec(Conditions):
    game: Literal["economy"] = "economy"
    race: Annotated[WrittenScenario, Flag(str, f"{_RACE} Default: terran.", "--race", names_scenario=True)] = (
        ScenarioEntry(scenario="terran")
    )
    seconds: Annotated[Seconds | None, Flag(int, "The deadline. Default: 450, or with --army 1800.")] = None
    army: Annotated[Army | None, Flag(str, 'Find the quickest way to this army: "6 dragoon 2 zealot".')] = None
    order: Annotated[Order | None, Flag(str, 'Time this order in place of searching: "4 probe pylon".')] = None
    draft: Annotated[Order | None, Flag(str, "Search from this order.")] = None
    agent: Annotated[WrittenAgent, Flag(str, "annealer (the default) or paper-annealer, with any parameters.")] = (
        AgentEntry(agent="annealer")
    )
    restarts: Annotated[Runs, Flag(int, "Searches, of which the best is shown. Default: 4.")] = 4
    seed: Seed = 0


class BalanceSpec(Conditions):
    game: Literal["economy"] = "economy"
    races: Annotated[
        Scenarios, Flag(list[str], f"{_RACE} Repeatable. Default: all three.", "--race", names_scenario=True)
    ] = [ScenarioEntry(scenario=race) for race in RACE_FILES]
    seconds: Annotated[Deadlines, Flag(list[int], "A deadline. Repeatable. Default: 300, 450, 600, 800.")] = [
        300,
        450,
        600,
        800,
    ]
    agent: Annotated[
        WrittenAgent, Flag(str, "An annealer, or your own bot.py:name. Default: annealer(evaluations=100000).")
    ] = AgentEntry(agent="annealer(evaluations=100000)")
    runs: Annotated[Runs, Flag(int, "Searches for each race and deadline. Default: 10.")] = 10
    free: dict[str, dict[str, WrittenDimension]] = {}
    tolerance: float = Field(0.05, ge=0, le=1)
    trials: Annotated[Runs, Flag(int, "Trials of the values that a spec frees. Default: 40.")] = 40
    trial_runs: Runs = 2
    seed: Seed = 0
    runtime_env: RuntimeEnv = None
