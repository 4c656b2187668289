from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from ...sim.errors import InputError, unknown
from ...sim.notation import format_call
from ..options import find_home
from ..run import read_run, run_folders

Rows: TypeAlias = list[dict[str, Any]]


def _games(name: str) -> Iterator[dict[str, Any]]:
    from ...sim.game import load_game

    game = load_game(name)
    yield {"game": name, "summary": game.summary, "margin": game.margin, "rules_version": game.rules_version}


def _agents(game: str) -> Iterator[dict[str, Any]]:
    from ...agents.agent import agents_of, find_agent, registered
    from ...agents.own.loading import load_own

    offered = [name for name in sorted(registered().names) if load_own(name).declaration.game == game]
    for agent in (find_agent(game, name) for name in [*agents_of(game), *offered]):
        parameters = {}
        for name, field in agent.parameters.model_fields.items():
            bounds, choices = agent.parameters.bounds(name), agent.parameters.choices(name)
            allowed = {"low": bounds[0], "high": bounds[1]} if bounds else {"choices": [*choices]}
            parameters[name] = {"default": field.default, **allowed, "description": field.description or ""}
        yield {"game": game, "agent": agent.name, "summary": agent.summary, "parameters": parameters}


def _scenarios(name: str) -> Iterator[dict[str, Any]]:
    from ...sim.game import load_game

    game = load_game(name)
    for scenario in game.scenario_files:
        loaded = game.load_scenario(scenario)
        yield {"game": name, "scenario": scenario, "summary": loaded.description, "values": loaded.overridable()}


def _studies(game: str) -> Iterator[dict[str, Any]]:
    from ..studies import STUDIES, load_study

    for name in STUDIES:
        if (study := load_study(name)).game == game:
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
    """The `games`, `agents`, `scenarios`, `studies` or `runs` that there are, for one game or all."""
    if what == "runs":
        return sorted(
            (row for row in _runs(find_home(home)) if game in (None, row["game"])), key=lambda row: row["created"]
        )
    if what not in _BY_GAME:
        raise InputError(unknown("list", what, [*_BY_GAME, "runs"]))
    from ...sim.game import GAMES

    return [row for name in ([game] if game else GAMES) for row in _BY_GAME[what](name)]
