"""Labelled positions as Parquet: a row for each, with a column for each field of the state."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from .....sim.grid.state import STATE
from .....sim.kernel import Record
from ....store.parts import read_parquet
from ....store.run import Run

TRAINING, VALIDATION, TEST = range(3)
_EIGHT_DIGITS = "[0-9]" * 8  # and nothing more, as in the name of a sync tool's copy
_FOLD = 10  # of so many matches, one is for validation and one for the test

type Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Labelled:
    match: Integers
    moment: Integers  # variants of one moment are rivals in a search
    states: Record
    label: NDArray[np.float32]  # side 0's mean margin over the rollouts
    noise: NDArray[np.float32]  # the label's standard error

    @property
    def splits(self) -> Integers:
        """Positions of one match are alike, so they all go to one split."""
        return np.maximum(self.match % _FOLD - (_FOLD - 1 - TEST), TRAINING)

    def of(self, split: int) -> Labelled:
        wanted = self.splits == split
        return Labelled(*(getattr(self, field.name)[wanted] for field in fields(self)))


def part_path(run: Run, scenario: int, first_match: int) -> Path:
    return run.folder / "positions" / f"part-{scenario:03}-{first_match:08}.parquet"


def encode(positions: Labelled, scenario: str, seeds: Integers) -> bytes:
    columns = {"scenario": pa.repeat(scenario, len(seeds)), "seed": seeds}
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


def read_parts(run: Run, scenario: int) -> Iterator[Labelled]:
    for path in sorted(run.folder.glob(f"positions/part-{scenario:03}-{_EIGHT_DIGITS}.parquet")):
        table = read_parquet(path).combine_chunks()
        states = np.zeros(len(table), STATE)
        for name in STATE.names or ():
            column = table[name].combine_chunks()
            states[name] = (column.flatten() if STATE[name].shape else column).to_numpy().reshape(states[name].shape)
        match, moment, label, noise = (table[name].to_numpy() for name in ("match", "moment", "label", "noise"))
        yield Labelled(match, moment, states, label, noise)
