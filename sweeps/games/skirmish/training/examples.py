"""The stored positions as the inputs of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .....agents.model_files import SavedModel
from .....agents.skirmish import threat
from .....agents.skirmish.inputs import army_sizes, relational_inputs, threat_inputs
from .....agents.skirmish.raters import TILES
from .....agents.skirmish.relational_net import Floats
from .....sim.errors import InputError
from .....sim.kernel import Record
from ....store.run import Run
from ..specs import Kind
from .position_log import TEST, TRAINING, VALIDATION, Integers, read_parts


def _runs(starts: Integers, lengths: Integers) -> Integers:
    """The numbers of several runs, one run after another."""
    offsets: Integers = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return offsets + np.arange(len(offsets))


@dataclass(frozen=True)
class Batch:
    units: Floats  # a row for each unit, by position and side
    sizes: Integers  # [position, side]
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


class Examples:
    """Positions in memory, to be drawn by moment."""

    def __init__(self, parts: Sequence[tuple[Floats, Integers, Floats, Integers]]) -> None:
        self.units, self._sizes, self.labels, self._variants = map(np.concatenate, zip(*parts, strict=True))
        self._units_of = self._sizes.sum(axis=1)
        self._first_unit = np.cumsum(self._units_of) - self._units_of
        self._first_position = np.cumsum(self._variants) - self._variants
        self.moments = len(self._variants)

    def batch(self, moments: Integers) -> Batch:
        variants = self._variants[moments]
        positions = _runs(self._first_position[moments], variants)
        units = self.units[_runs(self._first_unit[positions], self._units_of[positions])]
        first_variant = np.repeat(np.cumsum(variants) - variants, variants)
        return Batch(units, self._sizes[positions], self.labels[positions], first_variant)


def load_examples(run: Run, worlds: Mapping[str, Record], kind: Kind) -> tuple[Examples, Examples]:
    """For training and for validation. `worlds` are by their scenarios' labels."""
    describe = relational_inputs if kind == "relational" else threat_inputs
    splits: dict[int, list[tuple[Floats, Integers, Floats, Integers]]] = {TRAINING: [], VALIDATION: []}
    for number, (label, world) in enumerate(worlds.items()):
        empty = {TRAINING, VALIDATION, TEST}
        for part in read_parts(run, number):
            empty -= set(part.splits.tolist())
            for split, found in splits.items():
                some = part.of(split)
                _, variants = np.unique(some.match << 16 | some.moment, return_counts=True)
                found.append((describe(some.states, world), army_sizes(some.states), some.label, variants))
        if empty:
            raise InputError(f"scenarios: the matches on {label} are over too soon to hold positions.")
    return Examples(splits[TRAINING]), Examples(splits[VALIDATION])


def choose_neighbours(training: Examples, count: int, seed: int) -> SavedModel:
    """What `knn` stores: threat matrices of moments drawn by lot, with their labels."""
    dice = np.random.default_rng(seed)
    batch = training.batch(dice.choice(training.moments, count, replace=count > training.moments))
    tiles, values, signs = batch.matrices(dice)
    matrices = np.zeros((len(signs), TILES), np.float32)
    np.add.at(matrices, (np.repeat(np.arange(len(signs)), batch.sizes.sum(axis=1)), tiles), values)
    chosen = np.unique(batch.first_variant)
    return SavedModel("knn", {"matrices": matrices[chosen], "labels": (signs * batch.labels)[chosen]})
