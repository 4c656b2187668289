"""The parts that specs share: agents and scenarios as users write them, and the usual options."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ...sim.documents import Model
from ...sim.errors import InputError, quoted
from .declared import as_written, is_declared, name_of
from .flags import Flag
from .settings import MAX_LABEL, Label

MAX_AGENTS = 500
MAX_SCENARIOS = 100
USUAL_GAME = "skirmish"
USUAL_TIMEOUT = 10.0

# A lone value where a list belongs means a list of one.
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str | Path) or is_declared(value) else value)


class AgentEntry(Model):
    name: Label | None = None
    agent: Annotated[str, BeforeValidator(lambda value: as_written(value) if is_declared(value) else value)]
    params: dict[str, Any] = {}


class ScenarioEntry(Model):
    name: Label | None = None
    scenario: str


class AgentFile(Model):
    """The form of a sweep's best.yaml."""

    game: str | None = None
    scenarios: list[str] = []  # where the sweep searched their values too
    agent: str
    params: dict[str, Any] = {}


def _as_entry(value: Any) -> Any:
    if is_declared(value):
        return {"name": name_of(value), "agent": value}
    if callable(value):
        raise ValueError("mark the function with @python_agent(GAME) or @compiled_agent(GAME).")
    return {"agent": value} if isinstance(value, str) else value


WrittenAgent = Annotated[AgentEntry, BeforeValidator(_as_entry)]
WrittenScenario = Annotated[
    ScenarioEntry, BeforeValidator(lambda value: {"scenario": value} if isinstance(value, str) else value)
]
Agents = Annotated[list[WrittenAgent], OneOrMore, Field(min_length=1, max_length=MAX_AGENTS)]
Scenarios = Annotated[list[WrittenScenario], OneOrMore, Field(min_length=1, max_length=MAX_SCENARIOS)]
Pairs = Annotated[int, Field(ge=1, le=10**9)]

Seed = Annotated[int, Field(ge=0, lt=2**63), Flag(int, "The seed from which all others derive. Default: 0.")]
GameOption = Annotated[str, Flag(str, f"A built-in game, game.py:NAME or referee.yaml. Default: {USUAL_GAME}.")]
AgentsOption = Annotated[
    Agents | None, Flag(list[str], "name, name(key=value, …), bot.py:name or a best.yaml. Repeatable.", "--agent")
]
ScenariosOption = Annotated[
    Scenarios | None,
    Flag(list[str], "A name or a file, with overrides. Repeatable.", "--scenario", names_scenario=True),
]
Timeout = Annotated[
    Annotated[float, Field(gt=0)] | None,
    Flag(
        float,
        f"Seconds for a decision of your own agent (default: {USUAL_TIMEOUT:g}, after 20 s in all for loading), "
        "or for a match of a function or program (default: 60).",
    ),
]


class Seeded(Model):
    """Every job takes a seed, even one that draws nothing."""

    seed: Seed = 0


def is_yaml(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def default_label(written: str) -> str:
    label = " ".join(written.split())
    if len(label) > MAX_LABEL or not label.isprintable():
        raise InputError(f"{quoted(label)} is not fit to be a label. Give it a `name` in a spec.")
    return label
