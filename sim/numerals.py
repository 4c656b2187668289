"""Numbers as people type them: with a thousands point, a decimal comma or an exponent.

Every rule for what is ambiguous stands here.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from .errors import AS_LIST, InputError, quoted

PLAIN_NUMBERS = "Write numbers with a decimal point and no thousands separator."

_THOUSANDS_POINT = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+")
_THOUSANDS_OR_DECIMAL_COMMA = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_EXPONENT = re.compile(r"[+-]?\d{1,20}(\.\d{1,20})?[eE]\+?\d\d?")
_PLAIN_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_COMMA_NUMBER = re.compile(r"[+-]?(\d+,\d+|\d{1,3}(,\d{3})+(\.\d+)?|\d{1,3}(\.\d{3})+,\d+)")
_PADDED_AFTER_COMMA = re.compile(r"[+-]?(0|[1-9]\d*)(,\d+)*,0\d")


def has_thousands_point(text: Any) -> bool:
    """Whether this is text such as `3.000`, which is fine for a float and doubtful for a whole number."""
    return isinstance(text, str) and bool(_THOUSANDS_POINT.fullmatch(text.strip()))


def whole_number(text: Any) -> Any:
    """Text as pydantic should get it for an `int`. By itself it takes `3.000` for three, and refuses `1e6`."""
    if has_thousands_point(text):
        advice = f"Write a whole number without one, as in {text.replace('.', '')}."
        raise InputError(f"{text!r} seems to have a thousands point. {advice}")
    return f"{Decimal(text):f}" if isinstance(text, str) and _EXPONENT.fullmatch(text) else text


def comma_advice(text: str, otherwise: str = AS_LIST) -> str:
    """What to tell someone whose value has a comma where none is allowed."""
    return PLAIN_NUMBERS if _COMMA_NUMBER.fullmatch(text) else otherwise


def refuse_split_number(runs: Sequence[str], place: str) -> None:
    """Refuse a list whose commas may have cut a number in two. A run is items with only a comma between them.

    `[1,2,3]` is one run, and is clear. `[10,5, 20,5]` and `[1,000]` are not.
    """
    joined = [run for run in runs if "," in run]
    are_all_numbers = len(runs) > 1 and all(map(_COMMA_NUMBER.fullmatch, joined))
    for run in joined:
        if are_all_numbers or _PADDED_AFTER_COMMA.match(run):
            advice = f"{PLAIN_NUMBERS} Put a space after a list's commas."
            raise InputError(f"{place}: {quoted(run)} may be one number or several. {advice}")


def cell_number(text: str, allowed: str = "a number") -> float:
    """A table's cell, with a decimal point or comma. A comma before exactly three digits could also mark thousands."""
    if _THOUSANDS_OR_DECIMAL_COMMA.fullmatch(text):
        raise InputError(f"{text} can be read in two ways. Use a decimal point, and no thousands separator.")
    with suppress(ValueError):
        if math.isfinite(number := float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))):
            return number
    raise InputError(f"expected {allowed}, not {quoted(text)}.")


def cell_count(text: str) -> float:
    """A table's cell that counts matches. 1.000 is refused, since it is one in some places and a thousand in others."""
    is_whole_power = re.fullmatch(r"\d([.,]\d+)?[Ee]\+?0?\d", text) and cell_number(text).is_integer()
    if not (is_whole_power or re.fullmatch(r"\d{1,12}([.,]0{1,2})?", text)):
        raise InputError(f"expected a whole number from 0 up, without separators, not {quoted(text)}.")
    return cell_number(text)


def typed(value: Any) -> Any:
    """For a value whose type nobody has declared: numbers, `true` and `false` stop being text. `007` stays text."""
    if isinstance(value, list | tuple):
        return [*map(typed, value)]
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    if isinstance(value, str) and _PLAIN_NUMBER.fullmatch(value) and math.isfinite(float(value)):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    return value
