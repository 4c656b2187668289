"""From the names of a game, a scenario and an opponent to the things themselves, all within this process."""

import hashlib
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from ..sim.documents import Document, read_bytes, read_document
from ..sim.encoding import MAX_UNITS, Sizes
from ..sim.errors import InputError, unknown
from ..sim.game import Game
from ..sim.kernel import Record
from ..sim.match import BoundAgent
from ..sim.notation import parse_call
from ..sim.scenario import Scenario
from .agent import GAMES, load_game
from .loading import registered
from .model_files import MAX_BYTES
from .own.binding import bind_compiled, compiled_kernel
from .own.declaration import Declaration
from .policy import with_policy

type GameName = str | Game
type ScenarioName = str | Path | Scenario | None
type OpponentName = str | Declaration | None


def find_compiled_game(game: GameName) -> Game:
    if isinstance(game, str):
        found = load_game(game) if game in GAMES else _users_object("game", game, GAMES)
    else:
        found = game
    if not isinstance(found, Game):
        raise InputError(f"{game} is not a Game. Only compiled games can be stepped.")
    return found


def find_game(game: GameName) -> Game:
    """One that has observations and actions."""
    found = find_compiled_game(game)
    if not found.encoding:
        raise InputError(f"{found.name} has no `encoding`, which would define its observations and actions.")
    return with_policy(found, found.name)


def find_scenario(game: Game, scenario: ScenarioName) -> Scenario:
    if isinstance(scenario, game.scenario):
        return scenario
    name, overrides = parse_call(written := str(scenario or game.default_scenarios[0]))
    if name.lower().endswith((".yaml", ".yml")):
        return game.scenario.read(read_document(Path(name).expanduser()), overrides)
    return game.load_scenario(written)


def find_sizes(game: Game, world: Record, friends: int | None = None, enemies: int | None = None) -> Sizes:
    assert game.encoding
    options = {name: value for name, value in (("friends", friends), ("enemies", enemies)) if value is not None}
    sizes = game.encoding.sizes(world)
    if options and not sizes.enemies:
        raise InputError(f"{next(iter(options))}: the observations of {game.name} list no units.")
    if not (sizes.features > 0 and sizes.actions > 0 and 0 < sizes.units <= MAX_UNITS):
        raise InputError(f"{game.name} needs a feature, an action and 1 to {MAX_UNITS} units, but has {sizes}.")
    return game.encoding.sizes(world, **options)


def bind_opponent(game: Game, scenario: Scenario, opponent: str | Declaration) -> BoundAgent:
    name, values = parse_call(opponent) if isinstance(opponent, str) else (opponent.function.__name__, {})
    if isinstance(opponent, str) and (agent := game.agents.get(name)):
        parameters = Document(values, name).validate(agent.parameters)
        if agent.check:
            agent.check(parameters, scenario)
        return agent.bind(parameters)
    own = _users_object("agent", name, [*game.agents]) if isinstance(opponent, str) else opponent
    if not (isinstance(own, Declaration) and own.compiled):
        raise InputError(f"{name} is not a compiled agent. To play against other code, step both sides: opponent=None.")
    if own.game != game.name:
        raise InputError(f"{name} plays {own.game}, not {game.name}.")
    parameters = Document(values, name).validate(own.parameters)
    return bind_compiled(own, game.rules, compiled_kernel(own, game.rules, None), parameters)


def _users_object(kind: str, name: str, built_in: list[str]) -> Any:
    """What `file.py:NAME` or an entry point stands for."""
    file, _, attribute = name.rpartition(":")
    if not file.endswith(".py"):
        offered = registered(f"{kind}s")
        if name not in offered.names:
            raise InputError(unknown(kind, name, [*built_in, *sorted(offered.names)]))
        return offered[name].load()
    found = vars(_import_file(Path(file).expanduser().resolve()))
    if attribute not in found:
        raise InputError(f"{file} has nothing named {attribute!r}.")
    return found[attribute]


def _import_file(path: Path) -> Any:
    """Once for each content of the file. It can import the modules beside it."""
    name = "tiltyard_file_" + hashlib.sha256(bytes(path) + read_bytes(path, MAX_BYTES)).hexdigest()[:12]
    if name not in sys.modules:
        spec = spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = module_from_spec(spec)
        sys.path.insert(0, str(path.parent))
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
        finally:
            sys.path.remove(str(path.parent))
    return sys.modules[name]
