"""A skirmish for the replay viewer."""

from collections.abc import Iterator

from ...bits import members
from ..scene import GridScene
from ..state import ATTACK


class SkirmishScene(GridScene):
    ticks_per_second, ticks_per_picture = 30, 2

    def attacks(self, frame: int, side: int) -> Iterator[tuple[int, int]]:
        orders = self.recording.orders[frame, side]
        for unit in members(self.recording.states[frame].ready[side]):
            if orders["verb"][unit] == ATTACK:
                yield unit, int(orders["target"][unit])
