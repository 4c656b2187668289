"""Whether a stored run can go on as it began, and if not, what has changed."""

import json
from collections.abc import Mapping
from typing import Any

from ...sim.game import Game
from ..play.games import AnyGame
from ..store.changes import Change
from ..store.run import RunRecord


def what_has_changed(old: RunRecord, new: RunRecord, game: AnyGame | None, change: Change) -> str | None:
    if old.job != new.job:
        return f"it is a {old.job}, not a {new.job}"
    if old.spec.get("game") == new.spec.get("game") and (fault := changed_code(old, game, new.depends_on)):
        return fault
    return change(*(_comparable(record.spec, game) for record in (old, new)))


def changed_code(record: RunRecord, game: AnyGame | None, depends_on: Mapping[str, str]) -> str | None:
    """Names the rules, the agent or the library that is not as the run had it."""
    if game and record.rules_version != game.rules_version:
        return (
            f"it was played under version {record.rules_version} of the rules, and this is version {game.rules_version}"
        )
    for name, version in depends_on.items():
        if record.depends_on.get(name, _in_format_1(record, name) or version) != version:
            return f"{name} has changed since it was played"
    return None


def _in_format_1(record: RunRecord, name: str) -> str | None:
    """That format lists nothing. Built-in agents and studies were at version 1; users' libraries are unknown."""
    if record.format > 1 or not name.startswith(("the agent ", "the study ", "the shipped net ")):
        return None
    is_newcomer = "agents" in record.spec and f'"agent": "{name.split()[-1]}"' not in json.dumps(record.spec)
    return None if is_newcomer and record.job != "train" else "1"


def _comparable(spec: Mapping[str, Any], game: AnyGame | None) -> Any:
    # The packages of the runtime environment may change, as a missing one is a reason to run a job again.
    # So may the timeout of an external game, since no result depends on it.
    spec = spec if game is None or isinstance(game, Game) else {**spec, "timeout": None}
    return _with_defaults({**spec, "runtime_env": spec.get("runtime_env", {}).get("env_vars", {})}, game)


def _with_defaults(value: Any, game: AnyGame | None) -> Any:
    """A built-in agent may have gained a parameter. At the same version, it plays as before at that one's default."""
    if isinstance(value, list):
        return [_with_defaults(item, game) for item in value]
    if not isinstance(value, dict):
        return value
    if isinstance(game, Game) and isinstance(value.get("agent"), str) and value["agent"] in game.agents:
        defaults = game.agents[value["agent"]].parameters().model_dump(mode="json")
        return value | {"params": defaults | value.get("params", {})}
    return {key: _with_defaults(item, game) for key, item in value.items()}
