"""From an agent as a user writes it to an entrant: a built-in one, a model, a file, a package's, or a best.yaml."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...agents.agent import GAMES, Player, find_agent, load_game, player, with_params
from ...agents.loading import registered
from ...agents.model_files import FILE_NAME, MAX_BYTES
from ...sim.documents import read_document
from ...sim.errors import InputError, quoted, unknown
from ...sim.game import Game
from ...sim.kernel import cache_root
from ...sim.match import BoundAgent
from ...sim.notation import format_call
from ...sim.scenario import Scenario
from ..specs.entries import USUAL_TIMEOUT, AgentEntry, AgentFile, default_label, is_yaml
from ..specs.settings import user_path
from ..store.files import PINNED_FOLDER, PinnedFiles, read_users_file
from .external.game import ExternalGame
from .fixture import Entrant
from .own.agent import OwnAgent, OwnPlayer, describe, is_uri
from .own.pinning import pin, pin_any_model, unpack
from .own.process import Context


@dataclass(frozen=True)
class _PlayerWithPinnedModel(Player):
    """Its parameter `model` names a file of the run, which each machine has at another path."""

    def check(self, scenario: Scenario) -> None:
        self._with_path().check(scenario)

    def bind(self) -> BoundAgent:
        return self._with_path().bind()

    def _with_path(self) -> Player:
        path = cache_root() / self.parameters.model_dump()["model"]
        return Player(self.game, self.agent, self.parameters.model_copy(update={"model": str(path)}))


@dataclass
class AgentFinder:
    context: Context = field(default_factory=Context)
    timeout: float = USUAL_TIMEOUT
    download: Callable[[str], AbstractContextManager[Path]] | None = None  # from an MLflow URI to a file or folder
    _described: dict[str, OwnAgent] = field(default_factory=dict)

    def entrant(self, game: Game | ExternalGame, entry: AgentEntry | str, folder: Path = Path()) -> Entrant:
        """Paths are relative to `folder`."""
        entry = AgentEntry(agent=entry) if isinstance(entry, str) else entry
        name, params = with_params(entry.agent, entry.params)
        label = entry.name or default_label(format_call(name, params) if entry.params else entry.agent)
        folders, shown = dict.fromkeys(params, folder), game.name.rpartition("/")[2]
        if is_yaml(name) and (isinstance(game, Game) or _is_saved_agent(folder / user_path(name))):
            path = folder / user_path(name)
            document = read_document(path)
            saved = document.validate(AgentFile)
            # A user's game gets another name with each edit.
            if saved.game not in (None, game.name) and {saved.game, game.name} & {*GAMES}:
                raise document.error(f"this agent plays {saved.game}, not {shown}.", "game")
            folders = dict.fromkeys(saved.params, path.parent) | folders
            name, params, folder = saved.agent, saved.params | params, path.parent
        if isinstance(game, ExternalGame):
            return Entrant(label, *game.player(name, params, folder))
        if name in game.agents:
            return self._built_in(label, player(game.name, name, params), params, folders)
        if not (found := self.own_agent(name, folder, game.name)):
            raise InputError(unknown(f"{shown} agent", name, [*game.agents, *sorted(registered().names)]))
        own, files = found
        if own.game != game.name:
            raise InputError(f"{own.short_name} plays {own.game}, not {shown}.")
        beside = (folder / user_path(name.rpartition(":")[0])).parent  # where a default model lies
        chosen, models = self._with_models(OwnPlayer.of(own, params), folders, beside)
        return Entrant(label, chosen, files, models)

    def own_agent(
        self, name: str, folder: Path = Path(), game: str | None = None
    ) -> tuple[OwnAgent, PinnedFiles | None] | None:
        """None if the name is neither `path/bot.py:function` nor one that a package offers."""
        path, _, function = name.rpartition(":")
        if name.endswith(".py"):
            raise InputError(f"name the function too: {name}:NAME.")
        files = pin(folder / user_path(path)) if path.endswith(".py") else None
        if files:
            name = files.written(f"{Path(path).name}:{function}")
        elif name not in registered().names:
            return None
        if name not in self._described:
            self._described[name] = describe(name, self.context, self.timeout, game)
        return self._described[name], files

    def pin_model(self, written: str, folder: Path) -> PinnedFiles:
        """Also puts it in this machine's cache, from which alone the model is loaded."""
        with self._located(written, folder) as path:
            content = read_users_file(path / FILE_NAME if path.is_dir() else path, MAX_BYTES)
        unpack(files := PinnedFiles(((FILE_NAME, content),)))
        return files

    def _located(self, written: str, folder: Path) -> AbstractContextManager[Path]:
        return self.download(written) if self.download and is_uri(written) else nullcontext(folder / user_path(written))

    def _with_models(
        self, chosen: OwnPlayer, folders: dict[str, Path], usual_folder: Path
    ) -> tuple[OwnPlayer, tuple[PinnedFiles, ...]]:
        """Pin what a user's agent's parameters name: any MLflow URI, and the file or folder of each ModelFile."""
        models, values = [], {}
        for key, value in chosen.parameters:
            is_of_a_run = isinstance(value, str) and PINNED_FOLDER.search(value) and key in folders
            if is_uri(value) or is_of_a_run or (value and key in chosen.own.model_files):
                try:
                    with self._located(value, folders.get(key, usual_folder)) as path:
                        files, values[key] = pin_any_model(path)
                except InputError as error:
                    raise InputError(f"{chosen.own.short_name}: {key} {quoted(value)}: {error}") from None
                models.append(files)
        (chosen := chosen.with_values(values)).load_data()
        return chosen, tuple(models)

    def _built_in(self, label: str, chosen: Player, params: dict[str, Any], folders: dict[str, Path]) -> Entrant:
        """A model that the user names is loaded now, so that a bad one is refused before play."""
        shipped, model, inputs = find_agent(chosen.game, chosen.agent).models, params.get("model"), params.get("inputs")
        if not (shipped and (model or inputs)):
            return Entrant(label, chosen)
        files, code = None, None
        try:
            if inputs:
                code, written = pin_function(inputs, folders["inputs"])
                chosen = replace(chosen, parameters=chosen.parameters.model_copy(update={"inputs": written}))
            if model and model not in shipped:
                files = self.pin_model(model, folders["model"])
                parameters = chosen.parameters.model_copy(update={"model": files.written(FILE_NAME)})
                chosen = _PlayerWithPinnedModel(chosen.game, chosen.agent, parameters)
            chosen.bind()
        except InputError as error:
            raise InputError(f"{chosen.agent}: {f'model {quoted(model)}: ' if model else ''}{error}") from None
        return Entrant(label, chosen, files, (code,) if code else ())


def pin_function(written: str, folder: Path) -> tuple[PinnedFiles, str]:
    """The files of `path/file.py:function`, and how a run's spec names it."""
    path, _, function = written.rpartition(":")
    if not path.endswith(".py"):
        raise InputError(f"write the function as FILE.py:NAME, not {quoted(written)}.")
    files = pin(folder / user_path(path))
    return files, files.written(f"{Path(path).name}:{function}")


def _is_saved_agent(path: Path) -> bool:
    """Any other YAML file is an external game's own business."""
    try:
        return {"agent", "params"} <= set(read_document(path).values) <= set(AgentFile.model_fields)
    except InputError:
        return False


def entrant(game: str, entry: AgentEntry | str, folder: Path = Path()) -> Entrant:
    """For agents that a job chooses itself."""
    return AgentFinder().entrant(load_game(game), entry, folder)
