"""Estimates as the cells of a table, and as parts of a sentence."""

from collections.abc import Sequence

from ..stats.intervals import Estimate
from .blocks import Cell

_MOST_DECIMALS = 6


def _interval(estimate: Estimate, form: str, scale: float = 1) -> str:
    """In the format `form`, but with more decimals where both ends would read the same or one would hide its sign."""
    if estimate.low is None or estimate.high is None:
        return ""
    start, _, rest = form.partition(".")
    for decimals in range(int(rest[:-1]), _MOST_DECIMALS + 1):
        low, high = (f"{scale * end:{start}.{decimals}{rest[-1]}}" for end in (estimate.low, estimate.high))
        ends = {low: estimate.low, high: estimate.high}
        hides_sign = any(end and not text.strip("+-0.%") for text, end in ends.items())
        if (low != high or estimate.low == estimate.high) and not (hides_sign and "+" in form):
            break
    return f"{low} to {high}"


def estimate_cell(estimate: Estimate, form: str) -> Cell:
    """A number in a format such as `+.2f`, with its interval."""
    return Cell(f"{estimate.value:{form}}", _interval(estimate, form), numbers=_numbers(estimate))


def score_cell(estimate: Estimate, shaded: bool = False) -> Cell:
    shade = estimate.value if shaded else None
    return Cell(f"{estimate.value:.1%}", _interval(estimate, ".1f", 100), shade, numbers=_numbers(estimate))


def _numbers(estimate: Estimate) -> tuple[float, float | None, float | None]:
    return estimate.value, estimate.low, estimate.high


def listed(names: Sequence[str], most: int = 5) -> str:
    """As in a sentence: `a, b and c`."""
    *others, last = [*names[:most], f"{len(names) - most} more"] if len(names) > most else names
    return f"{', '.join(others)} and {last}" if others else last


def number(value: float) -> str:
    """For a statistic, which may be of any size."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:z.4g}"
