"""Scenarios of any game: a YAML file, and overrides of its values."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self

from .documents import Document, Model, read_document
from .kernel import Record


class Scenario(Model):
    description: str = ""

    @abstractmethod
    def world(self) -> Record:
        """A new WORLD record of the game's rules."""

    def overridable(self) -> dict[str, Any]:
        """The single values that an override can replace, by their dotted keys."""
        return dict(dotted(self.model_dump(exclude={"description"}, exclude_none=True)))

    def value_of(self, key: str) -> Any:
        """What the override `key` would replace; None if there is no such single value."""
        values = self.model_dump()
        return dict(dotted(values)).get(".".join(self.locate(key, values)))

    @classmethod
    def locate(cls, key: str, values: Mapping[str, Any]) -> list[str]:
        """Where in a file's `values` an override's dotted key points."""
        return key.split(".")

    @classmethod
    def read(cls, document: Document, overrides: Mapping[str, Any]) -> Self:
        for key, value in overrides.items():
            top, *below = cls.locate(key, document.values)
            document = document.updated({top: _replaced(document.values.get(top), below, value)})
        return document.validate(cls)


@cache
def standard_values(path: Path) -> dict[str, Any]:
    """A shipped file that scenarios inherit from. All callers share the result."""
    return dict(read_document(path).values)


def merged(values: Any, changes: Any) -> Any:
    """`changes` laid over `values`. What is not a mapping is passed on, for validation to refuse."""
    if not (isinstance(values, dict) and isinstance(changes, dict)):
        return changes
    return values | {key: merged(values.get(key), value) for key, value in changes.items()}


def dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")
        elif isinstance(value, int | float | str) and "\n" not in str(value):
            yield prefix + key, value


def _replaced(old: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    mapping = old if isinstance(old, dict) else {}
    return {**mapping, path[0]: _replaced(mapping.get(path[0]), path[1:], value)}
