"""Resolving a spec: from the names that a user wrote to a game, entrants and scenarios, and what they depend on."""

import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import Any

from ...agents.agent import GAMES, load_game
from ...sim.documents import Model
from ...sim.errors import InputError
from ...sim.game import Game
from ...sim.notation import parse_call
from ..play.compiled import CompiledEngine
from ..play.engine import Engine
from ..play.entrants import AgentFinder
from ..play.fixture import Entrant, NamedScenario
from ..play.games import AnyGame, find_game, scenario_of
from ..play.own.agent import OwnPlayer
from ..play.own.process import Context
from ..specs.entries import USUAL_GAME, USUAL_TIMEOUT, AgentEntry, ScenarioEntry
from ..specs.flags import flags_of
from ..specs.settings import find_home
from ..specs.source import GivenSpec, SpecSource
from ..store.files import PinnedFiles
from ..store.run import Run
from ..tracking.models import downloaded


class SpecReader(GivenSpec):
    """`given` is the spec as its model has checked it. Each method also notes what a run of it needs to keep."""

    def __init__(
        self,
        model: type[Model],
        source: SpecSource,
        flags: Mapping[str, Any] | None = None,
        home: Path | None = None,
        folder: Path = Path(),
        earlier: Run | None = None,
        inherits: Collection[str] = (),
    ) -> None:
        """`earlier` is the stored run that a job adds to. It supplies those keys of `inherits` that are not given."""
        super().__init__(source, flags, folder)
        self._model, self.earlier, self.home = model, earlier, find_home(home)
        if earlier:
            self.inherit({key: value for key, value in earlier.record.spec.items() if key in inherits}, earlier.folder)
        self.given: Any = self._validated()
        runtime_env = getattr(self.given, "runtime_env", None)
        context = Context(uuid.uuid4().hex, tuple(runtime_env.env_vars.items()) if runtime_env else ())
        timeout = getattr(self.given, "timeout", None) or USUAL_TIMEOUT
        self.finder = AgentFinder(context, timeout, partial(downloaded, self.home))
        self.played_game: AnyGame | None = None
        self.engine: Engine = CompiledEngine(timeout, context)
        self.pinned: dict[PinnedFiles, None] = {}
        self.depends_on: dict[str, str] = {}
        self._entrants: list[tuple[str, int, Entrant]] = []
        self._scenarios: list[NamedScenario] = []

    def game(self, name: str, players: int | None = None) -> AnyGame:
        """Find the game, and make its engine the job's."""
        with self.blaming("game"):
            found = find_game(name, self.folder("game"), self.finder.context, getattr(self.given, "timeout", None))
            game, self.engine, self.finder.timeout = found.game, found.engine, found.timeout
            if players and game.players not in (None, players):
                raise InputError(f"this job needs a game for {players} players, and {name} is for {game.players}.")
        self.played_game = game
        self.pin(found.files)
        self.depends_on |= found.depends_on
        return game

    def built_in_game(self, name: str) -> Game:
        """For a job that belongs to one game."""
        self.played_game = game = load_game(name)
        return game

    def entrants(
        self, game: AnyGame, key: str, entries: Sequence[AgentEntry | str], folder: Path | None = None
    ) -> list[Entrant]:
        entrants = []
        for index, entry in enumerate(entries):
            with self.blaming(key, index), self._suggesting_game(game, partial(_has_agent, entry=entry)):
                entrants.append(entrant := self.finder.entrant(game, entry, folder or self.folder(key)))
            for files in (entrant.files, *entrant.models):
                self.pin(files)
            if isinstance(entrant.player, OwnPlayer):
                self.depends_on |= entrant.player.own.depends_on()
            elif entrant.player.built_in:
                self.use_agents(load_game(game.name), [entrant.player.agent])
                self.depends_on |= entrant.player.depends_on()
        self.refuse_repeats(key, [entrant.label for entrant in entrants])
        self._check_meetings([(key, index, entrant) for index, entrant in enumerate(entrants)], [])
        return entrants

    def scenario(
        self, game: AnyGame, entry: ScenarioEntry | str, *location: str | int, folder: Path | None = None
    ) -> NamedScenario:
        """`location` starts with the spec's key."""
        load = partial(scenario_of, entry=entry, folder=folder or self.folder(str(location[0])))
        with self.blaming(*location), self._suggesting_game(game, load):
            scenario = load(game)
        self.pin(scenario.files)
        return scenario

    def scenarios(
        self,
        game: AnyGame,
        entries: Sequence[ScenarioEntry | str] | None,
        shared_seeds: str = "",
        folder: Path | None = None,
    ) -> list[NamedScenario]:
        entries = entries or game.default_scenarios
        scenarios = [
            self.scenario(game, entry, "scenarios", index, folder=folder) for index, entry in enumerate(entries)
        ]
        if shared_seeds:
            scenarios = [replace(scenario, seeds_name=shared_seeds) for scenario in scenarios]
        else:
            self.refuse_repeats("scenarios", [one.seeds_name for one in scenarios], "Both would get the same seeds.")
        self.refuse_repeats("scenarios", [scenario.label for scenario in scenarios])
        self._check_meetings([], scenarios)
        return scenarios

    def resolved(self, **values: Any) -> dict[str, Any]:
        """The given spec with these values in place of its own. Entrants and scenarios name the run's own files."""

        def plain(value: Any) -> Any:
            if isinstance(value, list):
                return [*map(plain, value)]
            return value.resolved() if isinstance(value, Entrant | NamedScenario) else value

        own = self.given.model_dump(mode="json", exclude=values.keys())
        if self.played_game and "game" in own:
            own |= {"game": self.played_game.name, "timeout": self.finder.timeout}
        complete = own | {key: plain(value) for key, value in values.items()}
        return {key: complete[key] for key in self._model.model_fields if complete.get(key) is not None}

    def pin(self, files: PinnedFiles | None) -> None:
        if files:
            self.pinned[files] = None

    def use_agents(self, game: Game, names: Iterable[str]) -> None:
        """For built-in agents that a job plays although its spec does not name them."""
        self.depends_on |= {f"the agent {name}": str(game.agents[name].version) for name in names}

    def _check_meetings(self, entrants: list[tuple[str, int, Entrant]], scenarios: list[NamedScenario]) -> None:
        """Ask each agent whether it can play each scenario."""
        meetings = chain(product(entrants, self._scenarios), product(self._entrants, scenarios))
        for (key, index, entrant), scenario in meetings:
            with self.blaming(key, index):
                entrant.player.check(scenario.definition)
        self._entrants += entrants
        self._scenarios += scenarios

    def _validated(self) -> Model:
        try:
            return self.document.validate(self._model)
        except InputError:
            if self.written.source and self.written.values.keys() - self._model.model_fields.keys():
                self._refuse_scenario_file()
            raise

    def _refuse_scenario_file(self) -> None:
        path, flags = self.written.source, flags_of(self._model)
        if game := next(_games_that(lambda game: game.scenario.read(self.written, {})), None):
            usual = getattr(self._model.model_fields.get("game"), "default", USUAL_GAME)
            is_other_game = self.document.values.get("game", usual) != game.name
            spelling = next((flag.spelling for flag in flags.values() if flag.names_scenario), None)
            advice = ""
            if spelling and not is_other_game:
                advice = f" Give it as {spelling} {path}"
            elif spelling and "game" in flags:
                advice = f" Give it as --game {game.name} {spelling} {path}"
            raise InputError(f"{path}: this is a scenario of {game.name}, not a spec.{advice}") from None

    @contextmanager
    def _suggesting_game(self, game: AnyGame, accept: Callable[[Game], object]) -> Iterator[None]:
        """Add to an error that another game would `accept` the input."""
        try:
            yield
        except InputError as error:
            fitting = _games_that(accept) if "game" in flags_of(self._model) and game.name in GAMES else ()
            names = [other.name for other in fitting if other.players == game.players]
            if not names or game.name in names:
                raise
            raise InputError(f"{error} It belongs to another game: give --game {' or '.join(names)}.") from None


def _games_that(accept: Callable[[Game], object]) -> Iterator[Game]:
    """The games that `accept` neither denies nor refuses. This imports them all, so it is for wording errors."""
    for game in map(load_game, GAMES):
        with suppress(InputError):
            if accept(game):
                yield game


def _has_agent(game: Game, entry: AgentEntry | str) -> bool:
    return parse_call(entry if isinstance(entry, str) else entry.agent)[0] in game.agents
