"""What may change when a run is continued, and how a forbidden change is worded."""

from collections.abc import Callable, Mapping
from typing import Any

from ...sim.errors import quoted
from .files import PINNED_FOLDER

# Given a run's resolved spec and a new one, says what has changed that may not.
type Change = Callable[[Mapping[str, Any], Mapping[str, Any]], str | None]


def only_growing(*growing: str) -> Change:
    """A comparison of resolved specs in which the numbers under `growing` may rise and nothing else may change."""

    def change(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
        for key in {**old, **new}:
            before, after = old.get(key), new.get(key)
            if before != after and not (key in growing and before and after and after > before):
                return f"{key}: {_difference(before, after)}"
        return None

    return change


def more_entries(*keys: str) -> Change:
    """A comparison in which `pairs` may rise, and the lists under `keys` may gain entries and change their order."""

    def change(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
        for key in keys:
            before, after = ({entry["name"]: entry for entry in spec[key]} for spec in (old, new))
            if missing := before.keys() - after.keys():
                return f"{key}: {min(missing)!r} is missing"
            old, new = {**old, key: before}, {**new, key: {label: after[label] for label in before}}
        return only_growing("pairs")(old, new)

    return change


def _difference(before: Any, after: Any) -> str:
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        return _difference(*next((old, new) for old, new in zip(before, after, strict=True) if old != new))
    if isinstance(before, dict) and isinstance(after, dict):
        return only_growing()(before, after) or ""
    if (pinned := PINNED_FOLDER.match(str(before))) and not str(after).startswith(pinned[0]):
        return f"the file, or one that it imports or lists, differs from the run's copy, {before}"
    return f"{quoted(before)} has become {quoted(after)}"
