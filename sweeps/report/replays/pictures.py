"""A recording as pictures made of four kinds of shape, which the page and the animation both only paint."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....agents.agent import GAMES, load_game
from ....sim.errors import ReplayError
from ....sim.match import Recording
from ....sim.scene import DARK, HEALTH, NEUTRAL, PALE, WHITE, Patch, Piece, Scene, Shot
from ...play.fixture import Matchup
from ...play.own.child import describe_failure

# A kind, an index into PALETTE, and in pixels two corners, or for a text its centre and size before its content.
# A piece's shape goes on with its index in the key, and its details.
type Shape = list[Any]
DISC, BOX, LINE, TEXT = range(4)
FOG_OPACITY = 0.09  # of each side's, while both sides are shown

ICON_PIXELS = 60
_WIDTH, _HEIGHT = 1920, 1280
_MOST_PICTURES = 450
_SHOT_SECONDS = 0.15
_MARK_PIXELS = 12  # a halo round a marine that stands on its mark


@dataclass(frozen=True)
class Picture:
    tick: int
    margin: float
    shapes: list[Shape]
    overlay: list[Shape]
    fog: list[list[Shape]]  # by side


@dataclass(frozen=True)
class KeyEntry:
    side: int
    name: str
    icon: list[Shape]
    is_unit: bool = False  # and so is counted
    opacity: float = 1


@dataclass(frozen=True)
class Animation:
    width: int
    height: int
    seconds_per_picture: float
    backdrop: list[Shape]
    pictures: list[Picture]
    key: list[KeyEntry]
    ending: str  # why the match ended as it did
    margin: str  # what it measures


def animate(recording: Recording, matchup: Matchup) -> Animation:
    scene_type = load_game(matchup.scenario.game).scene
    if not scene_type:
        raise ReplayError("this game has no `scene`, so there is nothing to draw. `tiltyard match` repeats a match.")
    try:
        return _animate(scene_type(recording, matchup.scenario.definition), recording, matchup)
    except Exception as error:
        if matchup.scenario.game in GAMES:
            raise
        raise ReplayError(f"the game's `scene` fails:\n{describe_failure(error).reason}") from None


def _animate(scene: Scene, recording: Recording, matchup: Matchup) -> Animation:
    width, height = scene.size()
    scale = min(_WIDTH / width, _HEIGHT / height)
    ticks, last = recording.results["ticks"], len(recording.results) - 1
    step = scene.ticks_per_picture
    if ticks[-1] > step * _MOST_PICTURES:
        step = math.ceil(ticks[-1] / _MOST_PICTURES)
    shots = [[_shot(shot, scale) for shot in scene.shots(frame)] for frame in range(last)]
    overlays = [
        (side, overlay, player.parameters.pack())
        for side, player in enumerate(matchup.players)
        if player.declaration and (overlay := player.declaration.overlay)
    ]
    pictures, key = [], _Key()
    for tick in np.arange(0, ticks[-1] + 1 + step, step).tolist():
        frame, oldest = np.searchsorted(
            ticks[:-1], [tick, tick - max(step, _SHOT_SECONDS * scene.ticks_per_second)]
        ).tolist()
        shapes = [shape for piece in scene.pieces(frame, tick) for shape in key.shapes(piece, scale)]
        if tick <= ticks[-1]:
            shapes += [shot for fired in shots[oldest:frame] for shot in fired]
        marks = [
            shape
            for side, overlay, params in (overlays if frame < last else ())
            for mark in overlay(recording.states[frame], recording.world, side, params, recording.memories[frame, side])
            for shape in _mark(mark, side, scale)
        ]
        fog = [[_fog(patch, scale) for patch in scene.fog(frame, side)] for side in range(2)]
        margin = round(float(recording.results["margin"][frame]), 3)
        pictures.append(Picture(int(min(tick, ticks[-1])), margin, shapes, marks, fog))
    backdrop = [shape for piece in scene.backdrop() for shape in key.shapes(piece, scale)]
    score = recording.final["score"]
    return Animation(
        round(width * scale),
        round(height * scale),
        step / scene.ticks_per_second,
        backdrop,
        pictures,
        [*key.entries, *_other_entries(pictures, key.has_health)],
        scene.ending(None if score == 0.5 else int(score < 0.5)),
        load_game(matchup.scenario.game).margin,
    )


class _Key:
    """Each kind of piece that has been drawn."""

    def __init__(self) -> None:
        self.entries: list[KeyEntry] = []
        self.has_health = False
        self._numbers: dict[tuple[int, str, bool], int] = {}

    def shapes(self, piece: Piece, scale: float) -> list[Shape]:
        if (kind := (piece.side, piece.name, piece.is_tile)) not in self._numbers:
            self._numbers[kind] = len(self.entries)
            icon = [*_piece(piece._replace(x=0.5, y=0.5, radius=0.45, health=None), ICON_PIXELS)]
            name = piece.name or ("ground" if piece.is_tile else "unit")
            self.entries.append(KeyEntry(piece.side, name, icon, is_unit=not piece.is_tile and piece.side != NEUTRAL))
        self.has_health |= piece.health is not None
        body, *others = _piece(piece, scale)
        return [[*body, self._numbers[kind], piece.details], *others]


def _other_entries(pictures: list[Picture], has_health: bool) -> Iterator[KeyEntry]:
    if has_health:
        yield KeyEntry(NEUTRAL, "hit points left", [[BOX, DARK, 5, 24, 55, 36], [BOX, HEALTH, 5, 24, 40, 36]])
    if any(shape[0] == LINE for picture in pictures for shape in picture.shapes):
        yield KeyEntry(
            NEUTRAL,
            "an attack, in the attacker's colour",
            [[LINE, side, 5, 35 + 15 * side, 55, 10 + 15 * side] for side in range(2)],
        )
    if any(picture.overlay for picture in pictures):
        yield KeyEntry(NEUTRAL, "an agent's plan, such as where it wants a unit", [[DISC, PALE, 10, 10, 50, 50]])
    if any(any(picture.fog) for picture in pictures):
        yield KeyEntry(
            NEUTRAL, "fog: ground that a side does not see", [[BOX, DARK, 0, 0, ICON_PIXELS, ICON_PIXELS]], opacity=0.2
        )


def _corners(x: float, y: float, radius: float, scale: float) -> list[int]:
    return [round(scale * value) for value in (x - radius, y - radius, x + radius, y + radius)]


def _piece(piece: Piece, scale: float) -> Iterator[Shape]:
    left, top, right, bottom = corners = _corners(piece.x, piece.y, piece.radius, scale)
    yield [BOX, PALE + piece.side, *corners] if piece.is_tile else [DISC, piece.side, *corners]
    if piece.text:
        size = round(min(0.6, 1.6 / len(piece.text)) * (right - left))
        yield [TEXT, DARK if piece.is_tile else WHITE, (left + right) // 2, (top + bottom) // 2, size, piece.text]
    if piece.health is not None:
        thickness = max((right - left) // 9, 3)
        yield [BOX, DARK, left, top - thickness - 1, right, top - 1]
        yield [BOX, HEALTH, left, top - thickness - 1, left + math.ceil(piece.health * (right - left)), top - 1]


def _shot(shot: Shot, scale: float) -> Shape:
    return [LINE, shot.side, *(round(scale * float(value)) for value in shot[1:])]


def _mark(mark: Piece | tuple[float, float], side: int, scale: float) -> Iterator[Shape]:
    if isinstance(mark, Piece):
        yield from _piece(mark, scale)
    else:
        yield [DISC, PALE + side, *_corners(*mark, _MARK_PIXELS / scale, scale)]


def _fog(patch: Patch, scale: float) -> Shape:
    return [BOX, DARK, *(round(scale * value) for value in patch)]
