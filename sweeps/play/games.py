"""From `--game` to a game and its engine. Nothing above this floor asks which kind of game it has."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ...agents.agent import GAMES, load_game
from ...agents.loading import game_object, registered
from ...sim.documents import Document
from ...sim.errors import InputError
from ...sim.game import Game
from ...sim.match import compile_agent, compile_loop, result_type
from ...sim.notation import parse_call
from ..specs.entries import USUAL_TIMEOUT, ScenarioEntry, default_label, is_yaml
from ..specs.settings import user_path
from ..store.files import PinnedFiles
from ..store.parts import COLUMNS
from . import fixture
from .compiled import CompiledEngine
from .engine import Engine
from .external.declarations import Declarations
from .external.engine import ExternalEngine
from .external.game import ExternalGame
from .external.program import read_program
from .own.agent import Parameter, compile_or_refuse, describe, loading_limit, new_process_for, parameters_of
from .own.conformance import faults_of_rules
from .own.libraries import Libraries
from .own.pinning import pin
from .own.process import LOADING_SECONDS, Context, supervisor

type AnyGame = Game | ExternalGame


class FoundGame(NamedTuple):
    game: AnyGame
    engine: Engine
    timeout: float  # the one that was given, or else the game's own
    files: PinnedFiles | None = None
    depends_on: Mapping[str, str] = {}


def find_game(written: str, folder: Path, context: Context, timeout: float | None) -> FoundGame:
    """A built-in game, `file.py:NAME`, a program's YAML file, or a game that a package offers."""
    path, _, attribute = written.rpartition(":")
    if is_yaml(written):
        return _program(folder / user_path(written), context, timeout)
    if written.endswith(".py"):
        raise InputError(f"name the function or the Game too: {written}:NAME.")
    files = pin(folder / user_path(path)) if path.endswith(".py") else None
    name = files.written(f"{Path(path).name}:{attribute}") if files else written
    described, libraries = None, Libraries()
    if files or (name not in GAMES and name in registered("games").names):
        described, libraries = _import_apart(name, context, timeout or USUAL_TIMEOUT)
    if isinstance(described, Path):
        return _program(described, context, timeout)
    depends_on = libraries.depends_on("the game")
    if isinstance(described, Declarations):
        game, timeout = ExternalGame(name, described, None, libraries), timeout or described.timeout
        return FoundGame(game, ExternalEngine(game, timeout, context), timeout, files, depends_on)
    timeout = timeout or USUAL_TIMEOUT
    return FoundGame(load_game(name), CompiledEngine(timeout, context), timeout, files, depends_on)


def scenario_of(game: AnyGame, entry: ScenarioEntry | str, folder: Path = Path()) -> fixture.NamedScenario:
    """One of the game's scenarios or, relative to `folder`, a file."""
    if isinstance(game, Game):
        return fixture.named_scenario(game, entry, folder)
    entry = ScenarioEntry(scenario=entry) if isinstance(entry, str) else entry
    name, overrides = parse_call(entry.scenario)
    return game.named_scenario(
        entry.name or default_label(entry.scenario), name, dict(sorted(overrides.items())), folder
    )


def agents_of(game: AnyGame) -> Iterator[tuple[str, str, Sequence[Parameter]]]:
    """The name, summary and parameters of each that the game declares, or that a package offers for it."""
    if isinstance(game, ExternalGame):
        for name, declared in (game.declared.agents or {}).items():
            yield (
                name,
                "",
                [
                    Parameter(key, type(one.default), one.default, one.bounds, tuple(one.choices), one.description)
                    for key, one in declared.items()
                ],
            )
        return
    yield from ((agent.name, agent.summary, parameters_of(agent.parameters)) for agent in game.agents.values())
    for offered in sorted(registered().names):
        if (own := describe(offered, Context(), USUAL_TIMEOUT, game.name, must_compile=False)).game == game.name:
            yield offered, own.summary, own.parameters


def faults_of(game: AnyGame, scenarios: Sequence[fixture.NamedScenario], context: Context) -> list[str]:
    """What can be found wrong with a user's game by looking inside it, which only compiled rules allow."""
    return faults_of_rules(scenarios, context) if isinstance(game, Game) and game.name not in GAMES else []


def short_name(game: AnyGame) -> str:
    return game.name.rpartition("/")[2]


def _program(path: Path, context: Context, timeout: float | None) -> FoundGame:
    declared, program, files = read_program(path)
    game, timeout = ExternalGame(files.written(path.name), declared, program), timeout or declared.timeout
    return FoundGame(game, ExternalEngine(game, timeout, context), timeout, files)


def _import_apart(name: str, context: Context, timeout: float) -> tuple[Declarations | Path | None, Libraries]:
    """In a process of its own, since it may hang or crash. None stands for compiled rules."""
    limit = loading_limit(timeout + LOADING_SECONDS)
    with new_process_for(name, context) as process:
        described: tuple[Any, Libraries] = process.call(partial(_describe, name), limit)
        if described[0] is None:
            process.call(partial(_compile, name))
            supervisor(context).keep(name, process)
        else:
            process.end()
    return described


# The rest runs in the game's process. A refusal is returned, since an exception there is the game's failure.


def _describe(name: str) -> tuple[Declarations | Path | None, Libraries] | InputError:
    before, shown = set(sys.modules), name.rpartition("/")[2]
    found = game_object(name)
    libraries = Libraries.used_by(name, "games", before)
    if isinstance(found, Game):
        return _fault_of_rules(found, shown) or (None, libraries)
    if isinstance(found, Path | str) and is_yaml(str(found)):
        return Path(found), libraries
    if not callable(found):
        return InputError(f"{shown}: there is no function or Game of that name.")
    try:
        declared = getattr(sys.modules.get(getattr(found, "__module__", "")), "TILTYARD", {})
        return Document(declared, f"{shown.partition(':')[0]}: TILTYARD").validate(Declarations), libraries
    except InputError as error:
        return error


def _fault_of_rules(game: Game, shown: str) -> InputError | None:
    parts = ("STATE", "WORLD", "ORDERS", "SCRATCH", "begin", "to_move", "shown", "legal", "advance", "over", "judge")
    if game.players not in (1, 2):
        return InputError(f"{shown}: Tiltyard plays games of one or two players, not {game.players}.")
    if missing := [part for part in parts if not hasattr(game.rules, part)]:
        return InputError(f"{shown}: its rules lack {', '.join(missing)}.")
    if taken := [name for name in game.statistics if name in COLUMNS]:
        return InputError(
            f"{shown}: its statistic {taken[0]!r} needs another name, as the match log has such a column."
        )
    if arrays := [name for name in game.statistics if result_type(game.rules)[name].shape]:
        return InputError(f"{shown}: a statistic is one number. For one a side, write {arrays[0]}0 and {arrays[0]}1.")
    return None if game.agents else InputError(f"{shown}: it has no agent. Add at least one with `with_agents`.")


def _compile(name: str) -> InputError | None:
    game = load_game(name)
    steps = {short_name(game): partial(compile_loop, game.rules)}
    steps |= {
        f"the agent {agent.name}": partial(compile_agent, game.rules, agent.decide) for agent in game.agents.values()
    }
    return next(filter(None, (compile_or_refuse(*step) for step in steps.items())), None)
