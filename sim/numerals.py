"""Numbers as people type them: with a thousands point, a decimal comma or an exponent."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

PLAIN_NUMBERS = "Write numbers with a decimal point and no thousands separator."

_THOUSANDS_POINT = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+")
_EXPONENT = re.compile(r"[+-]?\d{1,20}(\.\d{1,20})?[eE]\+?\d\d?")
_COMMA_NUMBER = re.compile(r"[+-]?(\d+,\d+|\d{1,3}(,\d{3})+(\.\d+)?|\d{1,3}(\.\d{3})+,\d+)")
_PADDED_AFTER_COMMA = re.compile(r"[+-]?(0|[1-9]\d*)(,\d+)*,0\d")


def has_thousands_point(text: Any) -> bool:
    return isinstance(text, str) and bool(_THOUSANDS_POINT.fullmatch(text.strip()))


def has_comma(text: str) -> bool:
    """Whether this could be one number with a decimal or a thousands comma."""
    return bool(_COMMA_NUMBER.fullmatch(text))


def thousands_fault(text: str) -> str:
    return f"{text!r} seems to have a thousands point. Write a whole number without one, as in {text.replace('.', '')}."


def without_exponent(text: Any) -> Any:
    """pydantic reads `1e6` only as a float."""
    return f"{Decimal(text):f}" if isinstance(text, str) and _EXPONENT.fullmatch(text) else text


def split_number(runs: Sequence[str]) -> str | None:
    """A number that a list's commas may have cut in two. A run is items with only a comma between them.

    `[1,2,3]` is one run, and is clear. `[10,5, 20,5]` and `[1,000]` are not.
    """
    joined = [run for run in runs if "," in run]
    if len(runs) > 1 and joined and all(map(has_comma, joined)):
        return joined[0]
    return next(filter(_PADDED_AFTER_COMMA.match, joined), None)
