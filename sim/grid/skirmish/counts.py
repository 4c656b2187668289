"""Changing how many units of a type stand on a text map, as in `7v7(side0.melee.count=6)`."""

from collections.abc import Iterator, Mapping
from statistics import mean

from ...documents import KeyedError
from ..armies import GROUND, ROCK

type Tile = tuple[int, int]


def with_counts(text: str, counts: Mapping[str, int]) -> str:
    """The map with that many of each symbol.

    A type keeps the units nearest to its middle. New ones take the free tiles that are the fewest steps from its units
    or, if the map has none of the type, from those of its army. Mirrored armies stay mirrored.
    """
    lines = text.split()
    before = {(x, y): symbol for y, line in enumerate(lines) for x, symbol in enumerate(line) if symbol != ROCK}
    after, added = dict(before), {}
    for symbol, count in counts.items():
        own = [tile for tile in before if before[tile] == symbol]
        army, enemy = (_army(before, is_upper) for is_upper in (symbol.isupper(), symbol.islower()))
        nearest = [*_outwards(before, own or army, enemy)]
        after |= dict.fromkeys([tile for tile in nearest if tile in own][count:], GROUND)
        added[symbol] = nearest, max(count - len(own), 0)
    for symbol, (nearest, more) in added.items():
        free = [tile for tile in nearest if after[tile] == GROUND]
        if len(free) < more:
            raise KeyedError(f"there is room for only {len(free)} more of {symbol!r}, not {more}.", "map")
        after |= dict.fromkeys(free[:more], symbol)
    return "\n".join("".join(after.get((x, y), ROCK) for x in range(len(line))) for y, line in enumerate(lines))


def _army(tiles: Mapping[Tile, str], is_upper: bool) -> list[Tile]:
    return [tile for tile, symbol in tiles.items() if symbol.isalpha() and symbol.isupper() == is_upper]


def _outwards(tiles: Mapping[Tile, str], start: list[Tile], enemy: list[Tile]) -> Iterator[Tile]:
    """Ring by ring from the start. Within a ring, those near its middle come first, and then those at the rear."""
    middle, front = ([mean(axis) for axis in zip(*group, strict=True)] for group in (start, enemy))

    def order(tile: Tile) -> tuple[float, ...]:
        near, far = (round((tile[0] - x) ** 2 + (tile[1] - y) ** 2, 6) for x, y in (middle, front))
        return near, -far, tile[1], tile[0]

    ring, seen = set(start), set(start)
    while ring:
        yield from sorted(ring, key=order)
        ring = {(x + dx, y + dy) for x, y in ring for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))}
        ring = (ring & tiles.keys()) - seen
        seen |= ring
