"""What a game declares, and how games are found."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from .documents import Document, read_document
from .errors import InputError, unknown
from .kernel import Record
from .match import Film, Rules, Table
from .notation import parse_call
from .scenario import Scenario
from .scene import Scene

_ROOT = Path(__file__).parent
# A game is a package that has a `scenarios` folder and defines GAME. Its agents are in agents/, under the same name.
GAMES = dict(sorted((folder.parent.name, folder.parent) for folder in _ROOT.glob("**/scenarios")))


@dataclass(frozen=True)
class Atlas:
    """Fields of a game's SCRATCH that follow from the world alone. A GPU's threads share one copy of them."""

    fields: tuple[str, ...]
    fill: Callable[[Record, Record], None]  # fill(world, scratch); after it, no match writes to those fields


@dataclass(frozen=True)
class Game:
    name: str
    summary: str
    rules: Rules
    rules_version: int  # goes up with any change to the rules, scenarios or built-in agents that changes a match
    scenario: type[Scenario]
    margin: str  # what the margin of a match measures
    default_scenarios: tuple[str, ...]
    default_agents: tuple[str, ...]
    default_pairs: int
    players: int = 2  # in a one-player game, side 1 is never to move and the margin is what the player achieved
    atlas: Atlas | None = None

    @property
    def scenario_files(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(GAMES[self.name].glob("scenarios/*.yaml"))}

    def load_scenario(self, text: str) -> Scenario:
        """A built-in scenario, written `name` or `name(key=value, …)`."""
        name, overrides = parse_call(text)
        if name not in self.scenario_files:
            raise InputError(unknown(f"{self.name} scenario", name, self.scenario_files))
        return self.scenario.read(Document(read_document(self.scenario_files[name]).values, text), overrides)

    def scene(self, film: Film) -> Scene:
        scene: Scene = import_module(".scene", _package(self.name)).SCENE(film)
        return scene

    def table(self, scenario: str | Scenario) -> Table:
        return Table(self.rules, (self.load_scenario(scenario) if isinstance(scenario, str) else scenario).world())


def _package(game: str) -> str:
    return ".".join([__package__, *GAMES[game].relative_to(_ROOT).parts])


def load_game(name: str) -> Game:
    if name not in GAMES:
        raise InputError(unknown("game", name, GAMES))
    game: Game = import_module(_package(name)).GAME
    return game
