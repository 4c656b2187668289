"""`label_all` on a GPU, a rollout a thread."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...sim.gpu.threads import Threads, upload
from ...sim.kernel import Record, kernel
from .positions import label_one
from .relational_net import Floats
from .rollouts import arena_dtype, prepare


def label_all_on_gpu(
    worlds: Record,
    keys: NDArray[np.int64],
    match_of: NDArray[np.int64],
    states: Record,
    scripts: NDArray[np.int64],
    margins: Floats,
) -> None:
    found = upload(margins)
    _threads().run(margins.size, _threads().blank(), *map(upload, (worlds, keys, match_of, states, scripts)), found)
    margins[:] = found.copy_to_host()[: len(margins)]


@cache
def _threads() -> Threads:
    # Each match may have a map of its own, so a thread floods its routes and keeps no chart.
    return Threads("label_positions", _label, arena_dtype(1))


@kernel
def _label(index: int, arena: Record, arrays: Any) -> None:
    worlds, keys, match_of, states, scripts, margins = arrays
    position, rollout = divmod(index, len(scripts))
    match = match_of[position]
    prepare(arena, worlds[match])
    margins[position, rollout] = label_one(arena, states[position], keys[match], scripts, rollout)
