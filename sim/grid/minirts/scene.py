"""A match of `minirts` for the replay viewer, with the lanes' posts and each side's fog."""

from collections.abc import Iterator

import numpy as np

from ...bits import has, members
from ...match import TIME
from ...scene import Patch, Piece
from ..scene import GridScene
from .fog import light
from .state import CYCLES_PER_SECOND, NOBODY, facing


class MiniScene(GridScene):
    ticks_per_second, ticks_per_picture = 3 * CYCLES_PER_SECOND, 0.5  # three times as fast as life
    radius = 0.45

    def backdrop(self) -> Iterator[Piece]:
        for side in range(2):
            base = self.world.bases[side]
            yield Piece(side, base["x"] + 0.5, base["y"] + 0.5, 1.0, is_tile=True, name="base")
            for x, y in self.world.lanes["post"][: self.world.lane_count].tolist():
                yield Piece(
                    side,
                    facing(self.world, side, x) + 0.5,
                    y + 0.5,
                    0.5,
                    is_tile=True,
                    name="post, where defenders wait",
                )

    def attacks(self, frame: int, side: int) -> Iterator[tuple[int, int]]:
        before, after = self.recording.states[frame], self.recording.states[frame + 1]
        # An order wakes a holding unit, which then acts although it was not ready.
        rested = before.ready[side] | before.holding[side] * (before.tick == before.next_decision)
        for unit in members(rested):
            if (enemy := int(after.target[side, unit])) != NOBODY:
                yield unit, enemy

    def fog(self, frame: int, side: int) -> Iterator[Patch]:
        visible = np.zeros_like(self.world.ground)
        light(self.recording.states[frame], self.world, side, visible)
        for y, hidden in enumerate((self.world.ground & ~visible)[1:].tolist()):
            edges = zip(members(hidden & ~(hidden << 1)), members(hidden & ~(hidden >> 1)), strict=True)
            yield from (Patch(first, y, last + 1, y + 1) for first, last in edges)

    def ending(self, winner: int | None) -> str:
        last = self.recording.states[-1]
        if winner is None:
            return (
                "time ran out before either side fell"
                if self.recording.final["ended"] == TIME
                else "both sides fell together"
            )
        if has(last.alive[1 - winner], last.headquarters[1 - winner]):
            return "it destroyed the enemy's whole army"
        return "it destroyed the enemy's headquarters, which wins however many units are left"
