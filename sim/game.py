"""What a game declares: its rules, scenarios, agents and scene."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from .agent import Agent
from .documents import Document, read_document
from .encoding import Encoding
from .errors import InputError, unknown
from .foresight import Foresight
from .kernel import Record
from .match import MatchRunner, Rules, new_record
from .notation import parse_call
from .scenario import Scenario
from .scene import Scene

DEFAULT = "default"


@dataclass(frozen=True)
class SharedScratch:
    """Fields of a game's SCRATCH that follow from the world alone. A GPU's threads share one copy of them."""

    fields: tuple[str, ...]
    fill: Callable[[Record, Record], None]  # fill(world, scratch); after it, no match writes to those fields


@dataclass(frozen=True, eq=False, kw_only=True)
class Game:
    """A game whose rules are compiled. docs/guides/compiled-games.md explains how to write one."""

    name: str
    rules: Rules
    scenario: type[Scenario]
    # worst_margin(world, side) is what a forfeit counts as: no honest loss of that side is heavier.
    worst_margin: Callable[[Record, int], float]
    summary: str = ""
    rules_version: int = 1  # goes up with any change to the rules or the built-in scenarios that changes a match
    scenario_folder: Path | None = None  # without one there is only `default`, which has the class's own values
    margin: str = "the game's own"  # what the margin of a match measures
    default_scenarios: tuple[str, ...] = (DEFAULT,)
    default_agents: tuple[str, ...] = ()  # `with_agents` makes it all of them, unless it is given
    default_pairs: int = 1000
    players: int = 2  # in a one-player game, side 1 is never to move and the margin is what the player achieved
    scene: type[Scene] | None = None  # what replays draw
    # describe_illegal(rules, state, world, orders, side) says what is wrong with orders that the rules have refused.
    describe_illegal: Callable[[Rules, Record, Record, Record, int], str] | None = None
    shared_scratch: SharedScratch | None = None
    encoding: Encoding | None = None  # its observations and actions, for environments and policies
    foresight: Foresight | None = None  # what a look-ahead needs, if copies of the state and the world are not enough
    agents: Mapping[str, Agent] = field(default_factory=dict)

    def with_agents(self, agents: Iterable[Agent]) -> Self:
        named = {agent.name: agent for agent in agents}
        return replace(self, agents=named, default_agents=self.default_agents or tuple(named))

    @property
    def scenario_names(self) -> list[str]:
        return [*self.scenario_files] or [DEFAULT]

    @property
    def statistics(self) -> tuple[str, ...]:
        return np.dtype(getattr(self.rules, "STATISTICS", [])).names or ()

    @property
    def scenario_files(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.scenario_folder.glob("*.yaml"))} if self.scenario_folder else {}

    def takes_any_parameter(self, kind: str, name: str) -> bool:
        """A compiled game declares all the parameters of its `agents` and `scenarios`."""
        return False

    def load_scenario(self, text: str) -> Scenario:
        """A built-in scenario, written `name` or `name(key=value, …)`."""
        name, overrides = parse_call(text)
        if name not in self.scenario_names:
            raise InputError(unknown(f"{self.name.rpartition('/')[2]} scenario", name, self.scenario_names))
        values = read_document(self.scenario_files[name]).values if self.scenario_files else {}
        return self.scenario.read(Document(values, text), overrides)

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
