"""An option is declared once, as a field of a spec. With a `Flag`, it is also an argument and a command-line flag."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel


@dataclass(frozen=True)
class Flag:
    kind: Any  # the type that the command line reads; a list makes the flag repeatable
    help: str
    spelling: str = ""  # where it differs from the field's name, as --agent does from `agents`
    names_scenario: bool = False  # a scenario file that is given as a spec is then pointed here


def flags_of(model: type[BaseModel]) -> dict[str, Flag]:
    fields = model.model_fields.items()
    return {name: marker for name, field in fields for marker in field.metadata if isinstance(marker, Flag)}
