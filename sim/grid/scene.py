"""Tile combat for the replay viewer. Units glide through their steps, although they hold the new tile at once."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from ..bits import members
from ..kernel import Record
from ..match import Recording
from ..scenario import Scenario
from ..scene import NEUTRAL, Piece, Scene, Shot
from .state import distance


class GridScene(Scene):
    radius = 0.36

    def __init__(self, recording: Recording, scenario: Scenario | None = None) -> None:
        super().__init__(recording, scenario)
        states = recording.states
        self._types = np.take_along_axis(np.asarray(self.world.types), states[0].kind.astype(int), axis=1)
        names = [*getattr(scenario, "units", ())]
        self._kinds = {
            (side, unit): _describe(self._types[side, unit], names[kind] if kind < len(names) else "")
            for (side, unit), kind in np.ndenumerate(states[0].kind)
        }
        self._places = np.stack([states.x, states.y], axis=-1) + 0.5
        self._hp = states.hp
        # For each frame and unit: where its latest step began, and when.
        self._origins, self._departures = self._places.copy(), np.zeros(states.x.shape)
        for frame, tick in enumerate(states.tick[:-1], 1):
            stepped = (self._places[frame] != self._places[frame - 1]).any(axis=-1)
            self._origins[frame] = np.where(stepped[..., None], self._places[frame - 1], self._origins[frame - 1])
            self._departures[frame] = np.where(stepped, tick, self._departures[frame - 1])

    def size(self) -> tuple[float, float]:
        return int(self.world.width), int(self.world.height)

    def backdrop(self) -> Iterator[Piece]:
        for y in range(self.world.height):
            for x in set(range(self.world.width)) - set(members(self.world.ground[y + 1])):
                yield Piece(NEUTRAL, x + 0.5, y + 0.5, 0.5, is_tile=True, name="rock")

    def pieces(self, frame: int, tick: float) -> Iterator[Piece]:
        progress = np.minimum((tick - self._departures[frame]) / self._types["step_cycles"], 1)[..., None]
        places = self._origins[frame] + progress * (self._places[frame] - self._origins[frame])
        places, hps = places.tolist(), self._hp[frame].tolist()
        for side, unit in np.argwhere(self._hp[frame]).tolist():
            hp, (name, symbol, full_hp, values) = hps[side][unit], self._kinds[side, unit]
            details = f"{hp} of {full_hp} hit points, {values}"
            x, y = places[side][unit]
            yield Piece(side, x, y, self.radius, hp / full_hp, symbol, name=name, details=details)

    def shots(self, frame: int) -> Iterator[Shot]:
        state = self.recording.states[frame]
        for side in range(2):
            for unit, enemy in self.attacks(frame, side):
                if distance(state, side, unit, enemy) <= self._types[side, unit]["range"]:
                    yield Shot(side, *self._places[frame, side, unit], *self._places[frame, 1 - side, enemy])

    @abstractmethod
    def attacks(self, frame: int, side: int) -> Iterator[tuple[int, int]]:
        """The units that strike or approach an enemy in this frame, each with that enemy."""


def _describe(kind: Record, name: str) -> tuple[str, str, int, str]:
    """A unit type's name, symbol, hit points and other values."""
    values = ", ".join(f"{key} {kind[key]}" for key in ("damage", "piercing", "range", "armour") if kind[key])
    return name, chr(kind["symbol"]), int(kind["hp"]), values
