"""What a game declares: its rules, scenarios, agents and scene."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from .agent import Agent
from .documents import Document, read_document
from .errors import InputError, unknown
from .kernel import Record
from .match import MatchRunner, Rules, new_record
from .notation import parse_call
from .scenario import Scenario
from .scene import Scene


@dataclass(frozen=True)
class SharedScratch:
    """Fields of a game's SCRATCH that follow from the world alone. A GPU's threads share one copy of them."""

    fields: tuple[str, ...]
    fill: Callable[[Record, Record], None]  # fill(world, scratch); after it, no match writes to those fields


@dataclass(frozen=True, eq=False)
class Game:
    name: str
    summary: str
    rules: Rules
    rules_version: int  # goes up with any change to the rules or the built-in scenarios that changes a match
    scenario: type[Scenario]
    scenario_folder: Path
    margin: str  # what the margin of a match measures
    worst_margin: Callable[[Record, int], float]  # worst_margin(world, side): no honest loss of that side is heavier
    default_scenarios: tuple[str, ...]
    default_agents: tuple[str, ...]
    default_pairs: int
    players: int = 2  # in a one-player game, side 1 is never to move and the margin is what the player achieved
    scene: type[Scene] | None = None  # what replays draw
    # describe_illegal(rules, state, world, orders, side) says what is wrong with orders that the rules have refused.
    describe_illegal: Callable[[Rules, Record, Record, Record, int], str] | None = None
    shared_scratch: SharedScratch | None = None
    agents: Mapping[str, Agent] = field(default_factory=dict)

    def with_agents(self, agents: Iterable[Agent]) -> Self:
        return replace(self, agents={agent.name: agent for agent in agents})

    @property
    def scenario_files(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.scenario_folder.glob("*.yaml"))}

    def load_scenario(self, text: str) -> Scenario:
        """A built-in scenario, written `name` or `name(key=value, …)`."""
        name, overrides = parse_call(text)
        if name not in self.scenario_files:
            raise InputError(unknown(f"{self.name} scenario", name, self.scenario_files))
        return self.scenario.read(Document(read_document(self.scenario_files[name]).values, text), overrides)

    def runner(self, scenario: str | Scenario) -> MatchRunner:
        definition = self.load_scenario(scenario) if isinstance(scenario, str) else scenario
        return MatchRunner(self.rules, definition.world())


def first_illegal_unit(rules: Rules, state: Record, world: Record, orders: Record, side: int) -> str:
    """`describe_illegal` for a game in which each field of ORDERS has an entry for each unit."""
    fields = orders.dtype.names
    # The rules judge a side's orders as a whole, so try each unit's alone.
    for unit in range(len(orders[fields[0]])):
        alone = new_record(orders.dtype)
        for name in fields:
            alone[name][unit] = orders[name][unit]
        if not rules.legal(state, world, alone, side):
            return f"unit {unit} got " + ", ".join(f"{name}={orders[name][unit]}" for name in fields)
    return ""
