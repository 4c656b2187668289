from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from ...sim.errors import InputError, unknown
from ...sim.notation import format_call
from ..specs.settings import find_home
from ..store.run import read_run, run_folders

Rows: TypeAlias = list[dict[str, Any]]


def _games(name: str) -> Iterator[dict[str, Any]]:
    from ...agents.agent import load_game

    game = load_game(name)
    yield {"game": name, "summary": game.summary, "margin": game.margin, "rules_version": game.rules_version}


def _agents(name: str) -> Iterator[dict[str, Any]]:
    from ...agents.agent import load_game
    from ...agents.own.loading import registered
    from ..play.own.agent import describe, stand_in_parameters
    from ..play.own.process import Context
    from ..specs.entries import USUAL_TIMEOUT

    agents = [(agent.name, agent.summary, agent.parameters) for agent in load_game(name).agents.values()]
    for offered in sorted(registered().names):
        if (own := describe(offered, Context(), USUAL_TIMEOUT, must_compile=False)).game == name:
            agents.append((offered, own.summary, stand_in_parameters(own.parameters)))
    for agent, summary, declared in agents:
        parameters = {}
        for key, field in declared.model_fields.items():
            bounds = declared.bounds(key)
            allowed = {"low": bounds[0], "high": bounds[1]} if bounds else {"choices": [*declared.choices(key)]}
            parameters[key] = {"default": field.default, **allowed, "description": field.description or ""}
        yield {"game": name, "agent": agent, "summary": summary, "parameters": parameters}


def _scenarios(name: str) -> Iterator[dict[str, Any]]:
    from ...agents.agent import load_game

    game = load_game(name)
    for scenario in game.scenario_files:
        loaded = game.load_scenario(scenario)
        yield {"game": name, "scenario": scenario, "summary": loaded.description, "values": loaded.overridable()}


def _studies(game: str) -> Iterator[dict[str, Any]]:
    from .studies import all_studies

    for name, study in all_studies().items():
        if study.game == game:
            settings = format_call("", study.settings().model_dump()).strip("()")
            yield {"study": name, "game": game, "summary": study.summary, "settings": settings}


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

    return [row for name in ([game] if game else GAMES) for row in _BY_GAME[what](name)]
