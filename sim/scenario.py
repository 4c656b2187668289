"""Scenarios of any game: a YAML file, and overrides of its values."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Self

from .documents import Document, Model
from .kernel import Record


class Scenario(Model):
    description: str = ""

    @abstractmethod
    def world(self) -> Record:
        """A new WORLD record of the game's rules."""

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


def _replaced(old: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    mapping = old if isinstance(old, dict) else {}
    return {**mapping, path[0]: _replaced(mapping.get(path[0]), path[1:], value)}
