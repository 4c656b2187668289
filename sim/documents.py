"""Users' YAML, read as plain text values with their line numbers and then typed by a pydantic model.

Scalars stay text until a model asks for a number, so that a label such as `007` or `no` is never converted.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from .errors import InputError, quoted, unknown

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 50_000

Location: TypeAlias = tuple[str | int, ...]


class KeyedError(ValueError):
    """Raised by a validator to blame one key of its model, or a line of the text under that key."""

    def __init__(self, message: str, *location: str | int, line_offset: int = 0) -> None:
        super().__init__(message)
        self.location, self.line_offset = location, line_offset


class Model(BaseModel):
    """A mapping that users write. An unknown key is an error that suggests the near match."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                raise KeyedError(unknown("key", str(key), cls.model_fields), key)
        return values


AnyModel = TypeVar("AnyModel", bound=Model)


@dataclass(frozen=True)
class Document:
    values: Any
    source: str = ""
    lines: Mapping[Location, int] = field(default_factory=dict)

    def updated(self, values: Mapping[str, Any]) -> "Document":
        """With top-level keys replaced. The new values come from no line of the file."""
        lines = {location: line for location, line in self.lines.items() if not values.keys() & location[:1]}
        return Document({**self.values, **values}, self.source, lines)

    def validate(self, model: type[AnyModel]) -> AnyModel:
        try:
            return model.model_validate(self.values)
        except ValidationError as error:
            fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error")
        if isinstance(cause, KeyedError):
            raise self.error(str(cause), *fault["loc"], *cause.location, line_offset=cause.line_offset)
        if fault["type"] == "missing":
            raise self.error("this key is required.", *fault["loc"])
        raise self.error(str(cause or f"{fault['msg']}, not {quoted(fault['input'])}."), *fault["loc"])

    def error(self, message: str, *location: str | int, line_offset: int = 0) -> InputError:
        """An error that names the file, the line and the key."""
        prefixes = (location[:length] for length in range(len(location), 0, -1))
        line = next((self.lines[prefix] for prefix in prefixes if prefix in self.lines), None)
        place = self.source if line is None else f"{self.source}, line {line + line_offset}"
        key = ".".join(part for part in location if isinstance(part, str))
        return InputError(": ".join(part for part in (place, key[:80], message) if part))


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(content) > limit:
        raise InputError(f"{path}: larger than the limit of {limit:,} bytes.")
    return content


def read_document(path: Path) -> Document:
    return parse_document(read_bytes(path, MAX_BYTES), str(path))


def parse_document(content: bytes, source: str) -> Document:
    """A file that holds one mapping."""
    document = parse_value(content, source)
    if not isinstance(document.values, dict):
        raise InputError(f"{source}: expected lines of the form `key: value`.")
    return document


def parse_value(content: bytes | str, source: str) -> Document:
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH
    lines: dict[Location, int] = {}
    try:
        root = yaml.compose(content)
    except MaxDepthExceededError:
        raise InputError(f"{source}: nested deeper than the limit of {MAX_DEPTH} levels.") from None
    except YAMLError as error:
        if mark := getattr(error, "problem_mark", None):
            problem = getattr(error, "problem", "")
            if ":\N{NO-BREAK SPACE}".encode() in (content.encode() if isinstance(content, str) else content):
                problem += "; a colon is followed by a non-breaking space, which must be a plain one"
            raise InputError(f"{source}, line {mark.line + 1}: not valid YAML: {problem}.") from None
        raise InputError(f"{source}: not UTF-8 text: {str(error).splitlines()[0]}.") from None
    return Document(root and _plain(root, (), lines, source), source, lines)


def _plain(node: Node, location: Location, lines: dict[Location, int], source: str) -> Any:
    line = lines.setdefault(location, node.start_mark.line + 1)
    # Aliases can make a small file deep or huge.
    if len(location) > MAX_DEPTH or len(lines) > MAX_VALUES:
        raise InputError(f"{source}, line {line}: over the limit of {MAX_DEPTH} levels or {MAX_VALUES:,} values.")
    if isinstance(node, SequenceNode):
        return [_plain(item, (*location, index), lines, source) for index, item in enumerate(node.value)]
    if not isinstance(node, MappingNode):
        return node.value
    mapping = {}
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key.value, str):
            raise InputError(f"{source}, line {line}: a key must be plain text.")
        if first := lines.get((*location, key.value)):
            raise InputError(f"{source}, line {line}: duplicate key {quoted(key.value)}, first given on line {first}.")
        lines[*location, key.value] = line
        if value.tag != "tag:yaml.org,2002:null":
            mapping[key.value] = _plain(value, (*location, key.value), lines, source)
    return mapping
