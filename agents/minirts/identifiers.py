"""The three identifiers behind one kernel, for `counter` and the study."""

from typing import Literal

import numpy as np
from pydantic import Field

from ...sim.grid.state import MAX_SIZE
from ...sim.kernel import Record, kernel
from ...sim.match import Bytes
from .experience import Experience
from .grid_model import GRID_MEMORY, GridShape, fit_grid, identify_by_grid
from .motion_filter import FILTER_MEMORY, Tuning, fit_filter, identify_by_filter
from .naive import identify_by_zones

_FILTER, _GRID, _NAIVE = range(3)
_HEAD = np.dtype([("kind", "i8"), ("radius", "i8")], align=True)
_HEAD_BYTES = _HEAD.itemsize
IDENTIFIER_MEMORY = np.dtype([("grid", GRID_MEMORY, (1,)), ("filter", FILTER_MEMORY, (1,))], align=True)


class Identifier(GridShape):
    identifier: Literal["filter", "grid", "naive"] = "filter"
    """Ours, the paper's grid model, or its six zones."""
    zone_radius: int = Field(default=6, ge=1, le=MAX_SIZE // 4)
    """For `naive`: the radius of a defence zone."""

    def fit(self, experience: Experience) -> bytes:
        """The data that `identify` reads."""
        kind, world = self.choices("identifier").index(self.identifier), experience.scenario.world()
        head = np.array((kind, self.zone_radius), _HEAD).tobytes()
        if kind == _GRID:
            return head + fit_grid(self, world, **vars(experience.sightings))
        return head + fit_filter(world, experience.moves, Tuning()) if kind == _FILTER else head


@kernel
def identify(view: Record, world: Record, side: int, data: Bytes, memory: Record) -> int:
    """What the enemy of `side` is doing. Call it once for each look, with memory that was zeroed for the match."""
    head: Record = data[:_HEAD_BYTES].view(_HEAD)[0]
    if head.kind == _FILTER:
        return identify_by_filter(view, world, 1 - side, data[_HEAD_BYTES:], memory.filter[0])
    if head.kind == _GRID:
        return identify_by_grid(view, world, 1 - side, data[_HEAD_BYTES:], memory.grid[0])
    return identify_by_zones(view, world, 1 - side, head.radius)
