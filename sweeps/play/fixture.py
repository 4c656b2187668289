"""Who plays whom, where, and on which seeds."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ...agents.agent import Player, load_game
from ...sim.agent import Range
from ...sim.dice import match_seeds, seed_stream
from ...sim.documents import MAX_BYTES, parse_document
from ...sim.errors import InputError
from ...sim.game import Game
from ...sim.notation import format_call, parse_call
from ...sim.scenario import Scenario
from ..specs.entries import ScenarioEntry, default_label, is_yaml
from ..specs.settings import user_path
from ..store.files import PinnedFiles, read_users_file
from ..store.layout import PartMetadata, Series


@dataclass(frozen=True)
class Entrant:
    """A player under the label that its results carry."""

    label: str
    player: Player
    files: PinnedFiles | None = field(default=None, compare=False)
    models: tuple[PinnedFiles, ...] = field(default=(), compare=False)  # other files that its parameters name

    def __reduce__(self) -> tuple[Any, ...]:
        # The files, which may hold a model, go to each worker once and not with every batch.
        return Entrant, (self.label, self.player)

    def resolved(self) -> dict[str, Any]:
        params = self.player.values
        return {"name": self.label, "agent": self.player.agent} | ({"params": params} if params else {})


@dataclass(frozen=True)
class NamedScenario:
    """A scenario under the label that its results carry."""

    label: str
    game: str
    written: str  # as the run's own spec names it
    seeds_name: str  # what its seeds derive from: the same wherever its file lies and however it is spaced
    definition: Scenario = field(compare=False)
    files: PinnedFiles | None = field(default=None, compare=False)
    seed_bits: ClassVar[int] = 63

    def resolved(self) -> dict[str, str]:
        return {"name": self.label, "scenario": self.written}

    def varied(self, overrides: Mapping[str, Any]) -> NamedScenario:
        """With more overrides, on the same seeds."""
        if not overrides:
            return self
        name, own = parse_call(self.written)
        merged = own | {key: str(value) for key, value in overrides.items()}
        written, definition = format_call(name, merged), self._defined(name, merged)
        stem, shown = self.label, dict[str, Any]()
        with suppress(InputError):  # a label is free text
            stem, shown = parse_call(self.label)
        return replace(self, label=format_call(stem, shown | dict(overrides)), written=written, definition=definition)

    @property
    def ranges(self) -> dict[str, Range]:
        """Of its values, for a search for fairness that names no space."""
        return {}

    def _defined(self, name: str, overrides: Mapping[str, Any]) -> Scenario:
        if not self.files:
            return load_game(self.game).load_scenario(format_call(name, overrides))
        ((file_name, content),) = self.files.contents
        return load_game(self.game).scenario.read(parse_document(content, file_name), overrides)


def named_scenario(game: Game, entry: ScenarioEntry | str, folder: Path = Path()) -> NamedScenario:
    """A built-in scenario or, relative to `folder`, a file."""
    entry = ScenarioEntry(scenario=entry) if isinstance(entry, str) else entry
    label = entry.name or default_label(entry.scenario)
    name, overrides = parse_call(entry.scenario)
    overrides = dict(sorted(overrides.items()))
    if not is_yaml(name):
        written = format_call(name, overrides)
        return NamedScenario(label, game.name, written, written, game.load_scenario(entry.scenario))
    path = folder / user_path(name)
    content = read_users_file(path, MAX_BYTES)
    definition = game.scenario.read(parse_document(content, str(path)), overrides)
    files = PinnedFiles(((path.name, content),))
    written = format_call(files.written(path.name), overrides)
    return NamedScenario(label, game.name, written, format_call(path.name, overrides), definition, files)


@dataclass(frozen=True)
class Matchup:
    """What an engine plays. In a one-player game, both players are the same."""

    scenario: NamedScenario
    players: tuple[Player, Player]  # by side
    is_solo: bool = False


@dataclass(frozen=True)
class Fixture:
    """Two entrants on a scenario, with seeds for one purpose."""

    scenario: NamedScenario
    first: Entrant
    second: Entrant | None  # None in a one-player game
    seed: int
    purpose: str
    swap_sides: bool = True
    has_own_seeds: bool = False  # and not those that all pairings share

    @cached_property
    def series(self) -> Series:
        sides = 2 if self.second and self.swap_sides else 1
        second = self.second.label if self.second else None
        return Series(self.purpose, self.scenario.label, self.first.label, second, sides)

    @property
    def players(self) -> tuple[Player, Player]:
        return self.first.player, (self.second or self.first).player

    @property
    def matchups(self) -> list[Matchup]:
        """One for each row of a pair."""
        return [Matchup(self.scenario, players, self.second is None) for players in self.series.by_side(*self.players)]

    def seeds(self, pairs: range) -> NDArray[np.int64]:
        purpose = f"{self.purpose} {self.series.first} {self.series.second}" if self.has_own_seeds else self.purpose
        seeds = match_seeds(seed_stream(self.seed, purpose, self.scenario.seeds_name), pairs)
        return seeds >> (NamedScenario.seed_bits - self.scenario.seed_bits)


def metadata_of(fixtures: Sequence[Fixture]) -> PartMetadata:
    entrants = {one.label: one for fixture in fixtures for one in (fixture.first, fixture.second) if one}
    players = {label: str(entrant.player) for label, entrant in entrants.items()}
    scenarios = {fixture.scenario.label: fixture.scenario.written for fixture in fixtures}
    return PartMetadata(fixtures[0].scenario.game, players, scenarios)
