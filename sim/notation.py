"""The way agents and scenarios are written: `name` or `name(key=value, …)`."""

import json
import re
from collections.abc import Mapping
from typing import Any

from .documents import parse_value
from .errors import InputError, quoted
from .numerals import comma_advice

MAX_LENGTH = 2000

# A folder's name may hold brackets too, so the arguments start at the first bracket before `key=`.
_CALL = re.compile(r"(?P<name>.+?)\s*\((?P<arguments>\s*(?:[\w.-]+\s*=.*)?)\)", re.DOTALL)
_ARGUMENT = re.compile(r"""\s*([\w.-]+)\s*=\s*("(?:[^"\\]|\\.)*"|'[^']*'|\[[^\]]*\]|[^,=]+?)\s*(?:,\s*|\Z)""")
_BARE_WORD = re.compile(r"[\w./:+-]+")


def parse_call(text: str) -> tuple[str, dict[str, Any]]:
    """The name and the arguments, whose values are text or lists of text."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"{quoted(text)} is longer than the limit of {MAX_LENGTH:,} characters.")
    text = text.strip()
    malformed = InputError(f"cannot read {quoted(text)}: write name or name(key=value, key=value).")
    call = _CALL.fullmatch(text)
    if call is None:
        if text.count("(") > text.count(")"):
            raise InputError(f"{quoted(text)} has no closing bracket. Within [ ] or {{ }} in YAML, put it in quotes.")
        if not text or text.endswith(")"):
            raise malformed
        return text, {}
    arguments: dict[str, Any] = {}
    rest = call["arguments"].strip()
    while rest:
        argument = _ARGUMENT.match(rest)
        if argument is None:
            stray = rest.partition(",")[0]
            if not arguments or "=" in stray:
                raise malformed
            cut_value = [*arguments.values()][-1]
            raise InputError(f"{malformed} {comma_advice(f'{cut_value},{stray}')}")
        key, value = argument.groups()
        if key in arguments:
            raise InputError(f"{quoted(text)}: {key!r} is given twice.")
        arguments[key] = parse_value(value, text).values if value[0] in "\"'[" else value
        rest = rest[argument.end() :]
    return call["name"], arguments


def format_call(name: str, arguments: Mapping[str, Any]) -> str:
    written = ", ".join(f"{key}={format_value(value)}" for key, value in arguments.items())
    return f"{name}({written})" if arguments else name


def format_value(value: Any) -> str:
    return value if isinstance(value, str) and _BARE_WORD.fullmatch(value) else json.dumps(value, ensure_ascii=False)
