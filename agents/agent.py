"""The built-in games with their agents, and how `name(key=value)` becomes a player."""

import pkgutil
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from ..sim.agent import Agent, Parameters, Range
from ..sim.documents import Document
from ..sim.errors import InputError, unknown
from ..sim.game import Game
from ..sim.match import BoundAgent
from ..sim.notation import format_call, parse_call
from ..sim.scenario import Scenario
from .loading import game_object, registered
from .policy import with_policy

# Each package here but `envs` and `own` defines GAME: one of the games in sim/, with its agents.
GAMES = [
    found.name
    for found in pkgutil.iter_modules([str(Path(__file__).parent)])
    if found.ispkg and found.name not in ("envs", "own")
]


def load_game(name: str) -> Game:
    """A built-in game, or a user's compiled rules under the name that a run's spec gives them."""
    if name in GAMES:
        game: Game = import_module(f".{name}", __package__).GAME
        return game
    return _load_own_game(name)


@cache
def _load_own_game(name: str) -> Game:
    if not (name.startswith("files/") or name in registered("games").names):
        raise InputError(unknown("game", name, [*GAMES, *sorted(registered("games").names)]))
    with redirect_stdout(sys.stderr):  # standard output may be JSON
        own: Game = game_object(name)
    return with_policy(replace(own, name=name), own.name)


def find_agent(game: str, name: str) -> Agent:
    agents = load_game(game).agents
    if name not in agents:
        raise InputError(unknown(f"{game} agent", name, agents))
    return agents[name]


@dataclass(frozen=True)
class Player:
    """An agent with every parameter set. It is small, hashable and picklable, so it can be sent to workers."""

    game: str
    agent: str
    parameters: Parameters

    def __str__(self) -> str:
        return format_call(self.agent, self.parameters.written())

    @property
    def built_in(self) -> bool:
        return self.game in GAMES

    @property
    def declaration(self) -> Agent | None:
        """Its entry among the agents of a compiled game, if it has one."""
        return find_agent(self.game, self.agent)

    @property
    def values(self) -> dict[str, Any]:
        return self.parameters.model_dump(mode="json")

    @property
    def ranges(self) -> dict[str, Range]:
        """The default search space: what it declares, but for parameters that were given with its name."""
        parameters, ranges = self.parameters, dict[str, Range]()
        for name in (name for name in type(parameters).model_fields if name not in parameters.model_fields_set):
            if found := parameters.bounds(name) or [*parameters.choices(name)]:
                ranges[name] = found
        return ranges

    @property
    def slow(self) -> bool:
        return find_agent(self.game, self.agent).slow

    def depends_on(self) -> dict[str, str]:
        net_version = find_agent(self.game, self.agent).net_version
        version = net_version(self.parameters) if net_version else None
        return {f"the shipped net of {self.agent}": str(version)} if version else {}

    def varied(self, params: Mapping[str, Any]) -> Self:
        """The same agent with some other values. Raises InputError if it refuses them."""
        models = find_agent(self.game, self.agent).models
        if models and params.get("model") not in (None, self.parameters.model_dump()["model"], *models):
            raise InputError(f"a search can choose only among {', '.join(models)}. Compare others in a tournament.")
        parameters = Document(self.parameters.model_dump() | dict(params), self.agent).validate(type(self.parameters))
        return replace(self, parameters=parameters)

    def check(self, scenario: Scenario) -> None:
        """Raises InputError if it cannot play the scenario."""
        if check := find_agent(self.game, self.agent).check:
            check(self.parameters, scenario)

    def bind(self) -> BoundAgent:
        """A new instance for the match loop, with memory of its own."""
        return find_agent(self.game, self.agent).bind(self.parameters)


def with_params(text: str, params: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The name in `name(key=value, …)`, and its arguments together with further `params`."""
    name, arguments = parse_call(text)
    if twice := sorted(arguments.keys() & params.keys()):
        raise InputError(f"{text}: {twice[0]!r} is given twice.")
    return name, arguments | dict(params)


def player(game: str, text: str, params: Mapping[str, Any] | None = None) -> Player:
    """Look up a built-in agent, and check its parameters.

    Args:
        game: The game's name.
        text: The agent, as `name` or `name(key=value, …)`.
        params: Further parameters.

    Returns:
        The agent with every parameter set.

    Raises:
        InputError: The game, the agent or a parameter is unknown, or a value is not allowed.

    Example:
        >>> player("skirmish", "attack-move(period=9)").parameters.period
        9
    """
    name, values = with_params(text, params or {})
    return Player(game, name, Document(values, name).validate(find_agent(game, name).parameters))
