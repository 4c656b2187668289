from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...sim.errors import InputError, unknown
from ...sim.notation import format_call
from ..specs.settings import find_home
from ..store.run import read_run, run_folders

if TYPE_CHECKING:
    from ..play.games import AnyGame

type Rows = list[dict[str, Any]]


def _games(game: AnyGame) -> Iterator[dict[str, Any]]:
    yield {"summary": game.summary, "margin": game.margin, "rules_version": game.rules_version}


def _agents(game: AnyGame) -> Iterator[dict[str, Any]]:
    from ..play.games import agents_of

    for agent, summary, declared in agents_of(game):
        parameters = {}
        for one in declared:
            allowed = {"low": one.bounds[0], "high": one.bounds[1]} if one.bounds else {"choices": [*one.choices]}
            parameters[one.name] = {"default": one.default, **allowed, "description": one.description or ""}
        yield {"agent": agent, "summary": summary, "parameters": parameters}


def _scenarios(game: AnyGame) -> Iterator[dict[str, Any]]:
    from ..play.games import scenario_of

    for scenario in game.scenario_names:
        loaded = scenario_of(game, scenario).definition
        yield {"scenario": scenario, "summary": loaded.description, "values": loaded.overridable()}


def _studies(game: AnyGame) -> Iterator[dict[str, Any]]:
    from .studies import all_studies

    for name, study in all_studies().items():
        if study.game == game.name:
            settings = format_call("", study.settings().model_dump()).strip("()")
            yield {"study": name, "game": game.name, "summary": study.summary, "settings": settings}


def _runs(home: Path) -> Iterator[dict[str, Any]]:
    for folder in run_folders(home):
        try:
            run = read_run(folder)
        except InputError:
            yield {"run": folder.name, "job": "", "game": "", "created": "", "status": "unreadable"}
            continue
        yield {
            "run": run.name,
            "job": run.record.job,
            "game": run.record.spec.get("game", ""),
            "created": run.record.created.astimezone().strftime("%Y-%m-%d %H:%M:%S"),
            "status": "finished" if run.finished else "unfinished",
        }


_BY_GAME: Mapping[str, Any] = {"games": _games, "agents": _agents, "scenarios": _scenarios, "studies": _studies}


def list(what: str, *, game: str | None = None, home: str | Path | None = None) -> Rows:
    """Say what there is.

    Args:
        what: `games`, `agents`, `scenarios`, `studies` or `runs`.
        game: Only this game's.
        home: Where runs are kept.

    Returns:
        A dictionary for each.

    Raises:
        InputError: `what` or `game` is unknown.

    Example:
        >>> [row["scenario"] for row in list("scenarios", game="minirts")]
        ['fog', 'open']
    """
    if what == "runs":
        return sorted(
            (row for row in _runs(find_home(home)) if game in (None, row["game"])), key=lambda row: row["created"]
        )
    if what not in _BY_GAME:
        raise InputError(unknown("list", what, [*_BY_GAME, "runs"]))
    from ...agents.agent import GAMES
    from ...agents.loading import registered
    from ..play.games import find_game
    from ..play.own.process import Context, end_processes

    names = [game] if game else dict.fromkeys([*GAMES, *sorted(registered("games").names)])
    try:
        found = {name: find_game(name, Path(), Context(), None).game for name in names}
        return [{"game": name} | row for name, one in found.items() for row in _BY_GAME[what](one)]
    finally:
        end_processes()
