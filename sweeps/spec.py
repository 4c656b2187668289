"""What specs share: reading them, laying flags over them, and resolving the agents and scenarios that they name."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, Field

from ..agents.agent import Player, agents_of, find_agent, player, with_params
from ..agents.model_files import FILE_NAME
from ..sim.documents import MAX_BYTES, AnyModel, Document, Model, parse_document, read_bytes, read_document
from ..sim.errors import InputError, quoted
from ..sim.game import GAMES, Game, load_game
from ..sim.notation import format_call, parse_call
from ..sim.scenario import Scenario
from .agent_files import compile_now, pin
from .files import Copy, user_path
from .model_sources import pin_model
from .options import MAX_LABEL, Label, find_home

MAX_AGENTS = 500
MAX_SCENARIOS = 100
USUAL_TIMEOUT = 10.0

SpecSource: TypeAlias = str | Path | Mapping[str, Any] | None
Seed = Annotated[int, Field(ge=0, lt=2**63)]
Pairs = Annotated[int, Field(ge=1, le=10**9)]
Timeout = Annotated[float, Field(gt=0)]  # seconds that a user's agent may take for one decision
# A lone value where a list belongs means a list of one.
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class AgentEntry(Model):
    name: Label | None = None
    agent: str
    params: dict[str, Any] = {}


class ScenarioEntry(Model):
    name: Label | None = None
    scenario: str


class _AgentFile(Model):
    """The form of a sweep's best.yaml."""

    game: str | None = None
    scenarios: list[str] = []  # where the sweep searched their values too
    agent: str
    params: dict[str, Any] = {}


WrittenAgent = Annotated[
    AgentEntry, BeforeValidator(lambda value: {"agent": value} if isinstance(value, str) else value)
]
WrittenScenario = Annotated[
    ScenarioEntry, BeforeValidator(lambda value: {"scenario": value} if isinstance(value, str) else value)
]
Agents = Annotated[list[WrittenAgent], OneOrMore, Field(min_length=1, max_length=MAX_AGENTS)]
Scenarios = Annotated[list[WrittenScenario], OneOrMore, Field(min_length=1, max_length=MAX_SCENARIOS)]


@dataclass(frozen=True)
class Entrant:
    """A player under the label that its results carry."""

    label: str
    player: Player
    copy: Copy | None = field(default=None, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        # The files, which may hold a model, go to each worker once and not with every batch.
        return Entrant, (self.label, self.player)

    def resolved(self) -> dict[str, Any]:
        params = self.player.parameters.model_dump(mode="json")
        return {"name": self.label, "agent": self.player.agent} | ({"params": params} if params else {})


@dataclass(frozen=True)
class Venue:
    """A scenario under the label that its results carry."""

    label: str
    game: str
    written: str  # as the run's own spec names it
    seeds_name: str  # what its seeds derive from: the same wherever its file lies and however it is spaced
    scenario: Scenario = field(compare=False)
    copy: Copy | None = field(default=None, compare=False)

    def resolved(self) -> dict[str, str]:
        return {"name": self.label, "scenario": self.written}

    def varied(self, overrides: Mapping[str, Any]) -> "Venue":
        """With more overrides, on the same seeds."""
        if not overrides:
            return self
        game, (name, own) = load_game(self.game), parse_call(self.written)
        merged = own | {key: str(value) for key, value in overrides.items()}
        written = format_call(name, merged)
        if self.copy:
            scenario = game.scenario.read(parse_document(self.copy.files[0][1], self.copy.files[0][0]), merged)
        else:
            scenario = game.load_scenario(written)
        stem, shown = self.label, dict[str, Any]()
        with suppress(InputError):  # a label is free text
            stem, shown = parse_call(self.label)
        label = format_call(stem, shown | dict(overrides))
        return replace(self, label=label, written=written, scenario=scenario)


def is_yaml(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def entrant(game: str, entry: AgentEntry | str, folder: Path = Path(), home: str | Path | None = None) -> Entrant:
    """Paths are relative to `folder`, and MLflow URIs belong to `home`."""
    entry = AgentEntry(agent=entry) if isinstance(entry, str) else entry
    name, params = with_params(entry.agent, entry.params)
    label = entry.name or _default_label(format_call(name, params) if entry.params else entry.agent)
    model_folder = folder
    if is_yaml(name):
        path = folder / user_path(name)
        document = read_document(path)
        saved = document.validate(_AgentFile)
        if saved.game not in (None, game):
            raise document.error(f"this agent plays {saved.game}, not {game}.", "game")
        model_folder = folder if "model" in params else path.parent
        name, params, folder = saved.agent, saved.params | params, path.parent
    name, copy = pinned_name(name, folder)
    chosen = player(game, name, params)
    if not chosen.built_in:
        compile_now(chosen)
    elif find_agent(game, name).models and params.get("model"):
        chosen, copy = _with_pinned_model(chosen, params["model"], model_folder, home)
    return Entrant(label, chosen, copy)


def _with_pinned_model(chosen: Player, model: str, folder: Path, home: str | Path | None) -> tuple[Player, Copy | None]:
    """A shipped model needs no copy. Either kind is loaded now, so that a bad one is refused before play."""
    copy = None
    try:
        if model not in find_agent(chosen.game, chosen.agent).models:
            copy = pin_model(model, folder, find_home(home))
            params = chosen.parameters.model_dump(exclude_unset=True) | {"model": f"{copy.folder}/{FILE_NAME}"}
            chosen = player(chosen.game, chosen.agent, params)
        chosen.seat()
    except InputError as error:
        raise InputError(f"{chosen.agent}: model {quoted(model)}: {error}") from None
    return chosen, copy


def pinned_name(name: str, folder: Path = Path()) -> tuple[str, Copy | None]:
    """For `path/bot.py:function`, its name among a run's files, and those files."""
    path, _, function = name.rpartition(":")
    if name.endswith(".py"):
        raise InputError(f"name the function too: {name}:NAME.")
    if not path.endswith(".py"):
        return name, None
    copy = pin(folder / user_path(path))
    return f"{copy.folder}/{Path(path).name}:{function}", copy


def venue(game: Game, entry: ScenarioEntry | str, folder: Path = Path()) -> Venue:
    entry = ScenarioEntry(scenario=entry) if isinstance(entry, str) else entry
    label = entry.name or _default_label(entry.scenario)
    name, overrides = parse_call(entry.scenario)
    overrides = dict(sorted(overrides.items()))
    if not is_yaml(name):
        written = format_call(name, overrides)
        return Venue(label, game.name, written, written, game.load_scenario(entry.scenario))
    path = folder / user_path(name)
    content = read_bytes(path, MAX_BYTES)
    scenario = game.scenario.read(parse_document(content, str(path)), overrides)
    copy = Copy(((path.name, content),))
    written = format_call(f"{copy.folder}/{path.name}", overrides)
    return Venue(label, game.name, written, format_call(path.name, overrides), scenario, copy)


def _default_label(written: str) -> str:
    label = " ".join(written.split())
    if len(label) > MAX_LABEL or not label.isprintable():
        raise InputError(f"{quoted(label)} is not fit to be a label. Give it a `name` in a spec.")
    return label


def _games_that(accept: Callable[[Game], object]) -> Iterator[Game]:
    """The games that `accept` neither denies nor refuses. This imports them all, so it is for wording errors."""
    for game in map(load_game, GAMES):
        with suppress(InputError):
            if accept(game):
                yield game


def _has_agent(game: Game, entry: AgentEntry | str) -> bool:
    return parse_call(entry if isinstance(entry, str) else entry.agent)[0] in agents_of(game.name)


class Spec:
    """A spec file or mapping, with flags laid over it. Errors name the file, line and key."""

    def __init__(self, source: SpecSource, home: str | Path | None = None, **flags: Any) -> None:
        self._home = home
        if isinstance(source, str | Path):
            document, self._folder = read_document(Path(source)), Path(source).parent
        else:
            document, self._folder = Document(dict(source or {})), Path()
        self._written, self._offered = document, set(flags)
        self._flags = {key: value for key, value in flags.items() if value is not None}
        self.document = document.updated(self._flags)
        self.copies: list[Copy | None] = []  # the user's files behind the entrants and venues made so far
        self._entrants: list[tuple[str, int, Entrant]] = []
        self._venues: list[Venue] = []

    def validate(self, model: type[AnyModel]) -> AnyModel:
        try:
            return self.document.validate(model)
        except InputError:
            if self._written.source and self._written.values.keys() - model.model_fields.keys():
                self._refuse_scenario_file()
            raise

    def _refuse_scenario_file(self) -> None:
        path = self._written.source
        if game := next(_games_that(lambda game: game.scenario.read(self._written, {})), None):
            advice = ""
            if game.players == 1 and self._offered & {"race", "races"}:
                advice = f" Give it as --race {path}"
            elif "scenarios" in self._offered:
                named = "game" in self._offered and self.document.values.get("game", "skirmish") != game.name
                advice = f" Give it as {f'--game {game.name} ' * named}--scenario {path}"
            raise InputError(f"{path}: this is a scenario of {game.name}, not a spec.{advice}") from None

    @contextmanager
    def _suggesting_game(self, game: Game, accept: Callable[[Game], object]) -> Iterator[None]:
        """Add to an error that another game would `accept` the input."""
        try:
            yield
        except InputError as error:
            fitting = _games_that(accept) if "game" in self._offered else ()
            names = [other.name for other in fitting if other.players == game.players]
            if not names or game.name in names:
                raise
            raise InputError(f"{error} It belongs to another game: give --game {' or '.join(names)}.") from None

    def folder(self, key: str) -> Path:
        """What paths under this key are relative to: the spec's folder or, in a flag, the working one."""
        return Path() if key in self._flags else self._folder

    @contextmanager
    def blaming(self, *location: str | int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.document.error(str(error), *location) from None

    def game(self, name: str, players: int | None = None) -> Game:
        with self.blaming("game"):
            game = load_game(name)
            if players not in (None, game.players):
                raise InputError(f"this job needs a game for {players} players, and {name} is for {game.players}.")
        return game

    def entrants(self, game: Game, key: str, entries: Sequence[AgentEntry | str]) -> list[Entrant]:
        entrants = []
        for index, entry in enumerate(entries):
            with self.blaming(key, index), self._suggesting_game(game, partial(_has_agent, entry=entry)):
                entrants.append(entrant(game.name, entry, self.folder(key), self._home))
        self.refuse_repeats(key, [entrant.label for entrant in entrants])
        self._admit([(key, index, entrant) for index, entrant in enumerate(entrants)], [])
        return entrants

    def venues(self, game: Game, entries: Sequence[ScenarioEntry | str] | None, shared_seeds: str = "") -> list[Venue]:
        venues = []
        for index, entry in enumerate(entries or game.default_scenarios):
            load = partial(venue, entry=entry, folder=self.folder("scenarios"))
            with self.blaming("scenarios", index), self._suggesting_game(game, load):
                venues.append(load(game))
        if shared_seeds:
            venues = [replace(venue, seeds_name=shared_seeds) for venue in venues]
        else:
            self.refuse_repeats("scenarios", [venue.seeds_name for venue in venues], "Both would get the same seeds.")
        self.refuse_repeats("scenarios", [venue.label for venue in venues])
        self._admit([], venues)
        return venues

    def _admit(self, entrants: list[tuple[str, int, Entrant]], venues: list[Venue]) -> None:
        """Keep their files, and ask each agent whether it can play each scenario."""
        self.copies += [entrant.copy for *_, entrant in entrants] + [venue.copy for venue in venues]
        meetings = chain(product(entrants, self._venues), product(self._entrants, venues))
        for (key, index, entrant), place in meetings:
            with self.blaming(key, index):
                entrant.player.check(place.scenario)
        self._entrants += entrants
        self._venues += venues

    def refuse_repeats(self, key: str, names: list[str], advice: str = "Give each its own `name`.") -> None:
        name, times = max(Counter(names).items(), key=lambda item: item[1], default=("", 0))
        if times > 1:
            second = names.index(name, names.index(name) + 1)
            raise self.document.error(f"{quoted(name)} is given twice. {advice}", key, second)
