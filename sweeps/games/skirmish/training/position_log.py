"""Labelled positions as Parquet: a row for each, with a column for each field of the state."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from .....sim.grid.setup import draw_world
from .....sim.grid.state import SCRATCH, STATE, WORLD
from .....sim.kernel import Record
from .....sim.match import new_record
from ....store.parts import read_parquet

TRAINING, VALIDATION, TEST = range(3)
_EIGHT_DIGITS = "[0-9]" * 8  # and nothing more, as in the name of a sync tool's copy
_FOLD = 10  # of so many matches, one is for validation and one for the test

type Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Labelled:
    match: Integers
    seed: Integers  # the match's
    moment: Integers  # variants of one moment are rivals in a search
    states: Record
    label: NDArray[np.float32]  # side 0's mean margin over the rollouts
    noise: NDArray[np.float32]  # the label's standard error, or NaN if it comes from one rollout

    @property
    def splits(self) -> Integers:
        """Positions of one match are alike, so they all go to one split."""
        return np.maximum(self.match % _FOLD - (_FOLD - 1 - TEST), TRAINING)

    def of(self, split: int) -> Labelled:
        wanted = self.splits == split
        return Labelled(*(getattr(self, field.name)[wanted] for field in fields(self)))

    def worlds(self, world: Record) -> Record:
        """From the scenario's world, each position's if the matches draw their own."""
        if not world["drawn"]:
            return world
        seeds, match_of = np.unique(self.seed, return_inverse=True)
        worlds = np.full(len(seeds), np.array(world, WORLD))
        for own, seed in zip(worlds, seeds.tolist(), strict=True):
            draw_world(own, _scratch(), seed)
        return worlds[match_of]


@cache
def _scratch() -> Record:
    return new_record(SCRATCH)


def part_path(folder: Path, scenario: int, first_match: int) -> Path:
    return folder / f"part-{scenario:03}-{first_match:08}.parquet"


def part_paths(folder: Path, scenario: int) -> list[Path]:
    return sorted(folder.glob(f"part-{scenario:03}-{_EIGHT_DIGITS}.parquet"))


def encode(positions: Labelled, scenario: str) -> bytes:
    columns = {"scenario": pa.repeat(scenario, len(positions.seed)), "seed": positions.seed}
    columns |= {name: values for name, values in vars(positions).items() if name != "states"}
    for name in STATE.names or ():
        flat, size = positions.states[name].ravel(), int(np.prod(STATE[name].shape))
        columns[name] = pa.FixedSizeListArray.from_arrays(flat, size) if STATE[name].shape else flat
    sink = pa.BufferOutputStream()
    pq.write_table(
        pa.table(columns),
        sink,
        compression="zstd",
        use_dictionary=False,
        write_statistics=False,
        write_page_checksum=True,
    )
    return bytes(sink.getvalue())


def read_part(path: Path) -> Labelled:
    table = read_parquet(path).combine_chunks()
    states = np.zeros(len(table), STATE)
    for name in STATE.names or ():
        column = table[name].combine_chunks()
        states[name] = (column.flatten() if STATE[name].shape else column).to_numpy().reshape(states[name].shape)
    match, seed, moment, label, noise = (table[key].to_numpy() for key in ("match", "seed", "moment", "label", "noise"))
    return Labelled(match, seed, moment, states, label, noise)


def count_positions(run_folder: Path) -> int:
    return sum(
        pq.read_metadata(path).num_rows for path in run_folder.glob(f"**/positions/part-???-{_EIGHT_DIGITS}.parquet")
    )
