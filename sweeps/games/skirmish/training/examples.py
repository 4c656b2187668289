"""The stored positions as the inputs of a model, read a few parts at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .....agents.model_files import SavedModel
from .....agents.skirmish import threat
from .....agents.skirmish.inputs import army_sizes, margins, relational_inputs, threat_inputs
from .....agents.skirmish.own_inputs import OwnInputs
from .....agents.skirmish.raters import TILES
from .....agents.skirmish.relational_net import Floats
from .....sim.errors import InputError
from .....sim.kernel import Record
from ....store.watch import poll
from .position_log import TEST, TRAINING, VALIDATION, Integers, Labelled, part_paths, read_part

CHUNK_BYTES = 100 * 2**20  # of inputs that are shuffled together
KEPT_BYTES = 800 * 2**20  # of inputs that stay in memory from one pass to the next

# From states and their worlds to a row for each unit, and a number for each position, as in `Batch`.
type Describe = Callable[[Record, Record], tuple[Floats, Floats]]


def describer(kind: str, own: OwnInputs | None = None, is_relative: bool = True) -> Describe:
    if kind == "relational":
        return lambda states, worlds: relational_inputs(states, worlds, own, is_relative)
    return lambda states, worlds: (threat_inputs(states, worlds), margins(states).astype(np.float32))


def _runs(starts: Integers, lengths: Integers) -> Integers:
    """The numbers of several runs, one run after another."""
    offsets: Integers = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return offsets + np.arange(len(offsets))


@dataclass(frozen=True)
class Batch:
    units: Floats  # a row for each unit, by position and side
    sizes: Integers  # [position, side]
    extras: Floats  # by position: the scale of army size for a relational net, and otherwise the margin so far
    labels: Floats
    first_variant: Integers  # by position: where its moment's positions begin

    def matrices(self, dice: np.random.Generator | None) -> tuple[Integers, Floats, Floats]:
        """Threat matrices, as each unit's tile and value, and by position the sign of the viewing side.

        Given dice, each moment is seen by either side, in one of the square's eight symmetries.
        """
        lots = (
            dice.integers(16, size=len(self.labels))[self.first_variant] if dice else np.zeros_like(self.first_variant)
        )
        lot = np.repeat(lots, self.sizes.sum(axis=1))
        x, y, values = self.units[np.arange(len(lot)), lot & 1].T
        x, y = np.where(lot & 2, threat.SIZE - 1 - x, x), np.where(lot & 4, threat.SIZE - 1 - y, y)
        tiles = np.where(lot & 8, x * threat.SIZE + y, y * threat.SIZE + x)
        return tiles.astype(np.int64), np.ascontiguousarray(values), (1 - 2 * (lots & 1)).astype(np.float32)


class _Part(NamedTuple):
    units: Floats
    sizes: Integers
    extras: Floats
    labels: Floats
    variants: Integers  # by moment


class Chunk:
    """Positions in memory, to be drawn by moment."""

    def __init__(self, parts: Sequence[_Part]) -> None:
        self._all = _Part(*map(np.concatenate, zip(*parts, strict=True)))
        self._units_of = self._all.sizes.sum(axis=1)
        self._first_unit = np.cumsum(self._units_of) - self._units_of
        self._first_position = np.cumsum(self._all.variants) - self._all.variants
        self.units, self.moments = self._all.units, len(self._all.variants)

    def batch(self, moments: Integers) -> Batch:
        _, sizes, extras, labels, variants = self._all
        variants = variants[moments]
        positions = _runs(self._first_position[moments], variants)
        units = self.units[_runs(self._first_unit[positions], self._units_of[positions])]
        first_variant = np.repeat(np.cumsum(variants) - variants, variants)
        return Batch(units, sizes[positions], extras[positions], labels[positions], first_variant)


class Examples:
    """The positions for training and for validation. What is kept in memory changes the speed, and no result."""

    def __init__(self, folders: Sequence[Path], worlds: Mapping[str, Record], describe: Describe) -> None:
        """`worlds` are by their scenarios' labels."""
        self._describe, self._room = describe, KEPT_BYTES
        self._kept: dict[tuple[Path, int], _Part] = {}
        self._worlds: dict[Path, Record] = {}
        self.moments = 0  # for training
        for number, (label, world) in enumerate(worlds.items()):
            empty = {TRAINING, VALIDATION, TEST}
            for path in (path for folder in folders for path in part_paths(folder, number)):
                self._worlds[path], positions = world, read_part(path)
                empty -= set(positions.splits.tolist())
                self.moments += len(self._part(path, TRAINING, positions).variants)
            if empty:
                raise InputError(f"scenarios: the matches on {label} are over too soon to hold positions.")

    def chunks(self, split: int, dice: np.random.Generator | None = None) -> Iterator[Chunk]:
        """Given dice, the parts come in a shuffled order, which mixes the scenarios."""
        paths, waiting = [*self._worlds], list[_Part]()
        for place in dice.permutation(len(paths)) if dice else range(len(paths)):
            if len((part := self._part(paths[place], split)).labels):
                waiting.append(part)
            if sum(part.units.nbytes for part in waiting) >= CHUNK_BYTES:
                yield Chunk(waiting)
                waiting = []
        if waiting:
            yield Chunk(waiting)

    def _part(self, path: Path, split: int, positions: Labelled | None = None) -> _Part:
        poll()
        if part := self._kept.get((path, split)):
            return part
        some = (positions or read_part(path)).of(split)
        _, variants = np.unique(some.match << 16 | some.moment, return_counts=True)
        units, extras = self._describe(some.states, some.worlds(self._worlds[path]))
        part = _Part(units, army_sizes(some.states), extras, some.label, variants)
        if units.nbytes <= self._room:
            self._kept[path, split], self._room = part, self._room - units.nbytes
        return part


def choose_neighbours(examples: Examples, count: int, seed: int) -> SavedModel:
    """What `knn` stores: threat matrices of moments drawn by lot, with their labels."""
    dice, first = np.random.default_rng(seed), 0
    drawn = dice.choice(examples.moments, count, replace=count > examples.moments)
    matrices, labels = [], []
    for chunk in examples.chunks(TRAINING):
        batch = chunk.batch(drawn[(first <= drawn) & (drawn < first + chunk.moments)] - first)
        tiles, values, signs = batch.matrices(dice)
        found = np.zeros((len(signs), TILES), np.float32)
        np.add.at(found, (np.repeat(np.arange(len(signs)), batch.sizes.sum(axis=1)), tiles), values)
        chosen, first = np.unique(batch.first_variant), first + chunk.moments
        matrices.append(found[chosen])
        labels.append((signs * batch.labels)[chosen])
    return SavedModel("knn", {"matrices": np.concatenate(matrices), "labels": np.concatenate(labels)})
