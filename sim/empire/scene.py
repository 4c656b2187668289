"""A game of empire for the replay viewer. A piece shows its strength."""

from collections.abc import Iterator

from ..bits import has, members
from ..match import TIME
from ..scene import NEUTRAL, Piece, Scene, Shot
from .state import SIZE, destination, side_at

_RADIUS = 0.34
_PIECE, _FREE_CITY = "piece, with its strength", "free city, which strengthens its taker's pieces"


def _centre(square: int) -> tuple[float, float]:
    return int(square) % SIZE + 0.5, int(square) // SIZE + 0.5


class EmpireScene(Scene):
    ticks_per_second, ticks_per_picture = 2, 1

    def size(self) -> tuple[float, float]:
        return SIZE, SIZE

    def pieces(self, frame: int, tick: float) -> Iterator[Piece]:
        state = self.recording.states[frame]
        for city in range(self.world.city_count):
            owner = next((side for side in range(2) if has(state.cities[side], city)), NEUTRAL)
            yield Piece(
                owner,
                *_centre(self.world.city_square[city]),
                0.5,
                is_tile=True,
                name=_FREE_CITY if owner == NEUTRAL else "city",
            )
        for side in range(2):
            for piece in members(state.alive[side]):
                strength = str(state.strength[side, piece])
                yield Piece(
                    side, *_centre(state.square[side, piece]), _RADIUS, text=strength, name=_PIECE, details=strength
                )

    def shots(self, frame: int) -> Iterator[Shot]:
        state = self.recording.states[frame]
        side = int(state.turn) % 2
        for piece in members(state.alive[side]):
            here = int(state.square[side, piece])
            there = destination(here, int(self.recording.orders[frame, side]["move"][piece]))
            if side_at(state, there) == 1 - side:
                yield Shot(side, *_centre(here), *_centre(there))

    def ending(self, winner: int | None) -> str:
        weaker, stronger = sorted(self.recording.final[["hp0", "hp1"]].tolist())
        if winner is None:
            return f"both sides ended with a total strength of {stronger}"
        if self.recording.final["ended"] == TIME:
            return f"its pieces were stronger when the turns ran out, {stronger} against {weaker} in all"
        return "the enemy lost all of its pieces"
