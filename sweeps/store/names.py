"""Names that must differ."""

from collections.abc import Iterable
from itertools import chain, count


def distinct(names: Iterable[str], joint: str) -> list[str]:
    """A name that comes again gets a number."""
    taken: dict[str, None] = {}
    for name in names:
        taken[next(one for one in chain([name], (f"{name}{joint}{n}" for n in count(2))) if one not in taken)] = None
    return [*taken]
