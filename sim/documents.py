"""Users' YAML, read as plain text values with their line numbers and then typed by a pydantic model.

Scalars stay text until a model asks for a number, so that a label such as `007` or `no` is never converted.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from .errors import AS_LIST, InputError, quoted, unknown
from .numerals import comma_advice, refuse_split_number, whole_number

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 50_000

type Location = tuple[str | int, ...]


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
    def _read_mapping(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        fields, read = cls.model_fields, {}
        for key, value in values.items():
            if key not in fields:
                raise KeyedError(unknown("key", str(key), fields), key)
            read[key] = _whole_numbers(value, key) if _holds_int(fields[key].annotation) else value
        return read


def _holds_int(annotation: Any) -> bool:
    return annotation is int or any(map(_holds_int, get_args(annotation)))


def _whole_numbers(value: Any, *location: str | int) -> Any:
    """Left alone, pydantic takes `3.000` for three."""
    if isinstance(value, Mapping):
        return {key: _whole_numbers(item, *location, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(item, *location, index) for index, item in enumerate(value)]
    try:
        return whole_number(value)
    except InputError as error:
        raise KeyedError(str(error), *location) from None


def matching(pattern: str, rule: str) -> AfterValidator:
    """A constraint on text whose message gives the `rule` in words."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {rule}, not {quoted(text)}.")
        return text

    return AfterValidator(check)


@dataclass(frozen=True)
class Document:
    values: Any
    source: str = ""
    lines: Mapping[Location, int] = field(default_factory=dict)

    def updated(self, values: Mapping[str, Any]) -> Document:
        """With top-level keys replaced. The new values come from no line of the file."""
        lines = {location: line for location, line in self.lines.items() if not values.keys() & location[:1]}
        return Document({**self.values, **values}, self.source, lines)

    def validate[AnyModel: Model](self, model: type[AnyModel]) -> AnyModel:
        try:
            return model.model_validate(self.values)
        except ValidationError as error:
            fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error")
        if isinstance(cause, KeyedError):
            raise self.error(str(cause), *fault["loc"], *cause.location, line_offset=cause.line_offset)
        if fault["type"] == "missing":
            raise self.error("this key is required.", *fault["loc"])
        message = str(cause or f"{fault['msg']}, not {quoted(fault['input'])}.")
        if not cause and isinstance(text := fault["input"], str) and "," in text:
            message += f" {comma_advice(text)}"
        raise self.error(message, *(part for part in fault["loc"] if part != "[key]"))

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


@lru_cache(maxsize=16)  # a search over a scenario's values reads its file for each trial
def _compose(content: bytes | str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH
    return yaml.compose(content)


def parse_value(content: bytes | str, source: str) -> Document:
    lines: dict[Location, int] = {}
    try:
        root = _compose(content)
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
        if node.flow_style:
            refuse_split_number(_runs(node), f"{source}, line {line}")
        return [_plain(item, (*location, index), lines, source) for index, item in enumerate(node.value)]
    if not isinstance(node, MappingNode):
        return node.value
    mapping = {}
    for index, (key, value) in enumerate(node.value):
        line = key.start_mark.line + 1
        if not isinstance(key.value, str):
            raise InputError(f"{source}, line {line}: a key must be plain text.")
        if node.flow_style and _lacks_colon(key, value):
            raise InputError(f"{source}, line {line}: {_stray_fault(key, node.value[:index])}")
        if first := lines.get((*location, key.value)):
            raise InputError(f"{source}, line {line}: duplicate key {quoted(key.value)}, first given on line {first}.")
        lines[*location, key.value] = line
        if value.tag != "tag:yaml.org,2002:null":
            mapping[key.value] = _plain(value, (*location, key.value), lines, source)
    return mapping


def _between(first: Node, second: Node) -> str:
    return str(first.end_mark.buffer[first.end_mark.pointer : second.start_mark.pointer])


def _runs(items: SequenceNode) -> list[str]:
    """A list's unquoted items, joined again where only a comma parts them."""
    texts = [item.value if isinstance(item, ScalarNode) and not item.style else "-" for item in items.value]
    runs = [[text] for text in texts[:1]]
    for neighbours, text in zip(pairwise(items.value), texts[1:], strict=True):
        if _between(*neighbours) == ",":
            runs[-1].append(text)
        else:
            runs.append([text])
    return [",".join(run) for run in runs]


def _lacks_colon(key: Node, value: Node) -> bool:
    """YAML reads `{hp:5}` as the key `hp:5`, and `{hp: 1,200}` as having a key `200`. Both are left empty."""
    empty = value.value == "" and value.start_mark.pointer >= key.end_mark.pointer  # an alias lies elsewhere
    return empty and not key.value.endswith(":") and ":" not in _between(key, value)


def _stray_fault(key: Node, earlier: list[tuple[Node, Node]]) -> str:
    if ":" in key.value:
        return f"{quoted(key.value)} needs a space after its colon."
    if not earlier or not isinstance(before := earlier[-1][1].value, str):
        return f"{quoted(key.value)} has no value. Within {{ }}, write `key: value`."
    name, whole = earlier[-1][0].value, f"{before},{key.value}"
    advice = comma_advice(whole, f"{AS_LIST} Put other text in quotes.")
    return f"{name[:80]}: within {{ }} a comma ends the value, which cuts off {quoted(key.value)}. {advice}"
