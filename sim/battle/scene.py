"""A battle for the replay viewer."""

from collections.abc import Iterator

import numpy as np

from ..bits import members
from ..scene import NEUTRAL, Piece, Scene, Shot
from .state import NOBODY, SHEEP, in_range


class BattleScene(Scene):
    # Four times the game's own eight ticks a second, at which the armies take a minute to meet.
    ticks_per_second, ticks_per_picture = 32, 1

    def size(self) -> tuple[float, float]:
        return int(self.world.width), int(self.world.height)

    def pieces(self, frame: int, tick: float) -> Iterator[Piece]:
        state, radius = self.recording.states[frame], int(self.world.radius)
        x, y, hp = state.x.tolist(), state.y.tolist(), state.hp.tolist()
        for sheep in members(state.alive[SHEEP]):
            yield Piece(NEUTRAL, x[SHEEP][sheep], y[SHEEP][sheep], 0.6 * radius, name="sheep, only in the way")
        for side, full_hp in enumerate(self.world.army_hp.tolist()):
            for unit in members(state.alive[side]):
                health, details = hp[side][unit] / full_hp, f"{hp[side][unit]} of {full_hp} hit points"
                yield Piece(side, x[side][unit], y[side][unit], radius, health, name="marine", details=details)

    def shots(self, frame: int) -> Iterator[Shot]:
        state = self.recording.states[frame]
        x, y = state.x, state.y
        for side in range(2):
            targets = self.recording.orders[frame, side]["target"]
            for unit in np.flatnonzero((targets != NOBODY) & (state.reload[side] == 0) & (state.hp[side] > 0)).tolist():
                if in_range(state, self.world, side, unit, enemy := int(targets[unit])):
                    yield Shot(side, x[side, unit], y[side, unit], x[1 - side, enemy], y[1 - side, enemy])

    def ending(self, winner: int | None) -> str:
        fewer, more = sorted(self.recording.final[["alive0", "alive1"]].tolist())
        if winner is None:
            return (
                f"time ran out with {more} marines on each side"
                if more
                else "the last marines of both sides fell together"
            )
        if fewer:
            return f"it had more marines when time ran out, {more} against {fewer}"
        return f"it killed all of the enemy's marines, and had {more} left"
