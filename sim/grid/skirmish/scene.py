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

    def ending(self, winner: int | None) -> str:
        left = self.recording.final["alive0"], self.recording.final["alive1"]
        if winner is not None:
            return f"it destroyed all of the enemy's units, and had {left[winner]} left"
        return (
            "time ran out with units left on both sides" if any(left) else "the last units of both sides fell together"
        )
