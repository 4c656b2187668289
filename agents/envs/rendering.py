"""A match as it stands, drawn from its game's scene."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ...sim.game import Game
from ...sim.kernel import Record
from ...sim.match import Recording
from ...sim.scene import DARK, GROUND, HEALTH, PALE, PALETTE, WHITE, Piece

_WIDTH, _HEIGHT = 768, 576
_FOG = PALETTE[DARK] + "30"  # with its opacity


def picture(game: Game, match: Record, viewers: Sequence[int]) -> NDArray[np.uint8]:
    """Shaped [height, width, 3]. It shows every unit, and shades the ground that each viewer does not see."""
    assert game.scene
    own = np.array([match]).view(np.recarray)
    game.rules.judge(own.state[0], own.world[0], own.result[0])
    memories = np.zeros((1, 2, 0), np.uint8)
    scene = game.scene(Recording(own.world[0], own.state, own.orders, memories, own.result[0], game.rules.__name__))
    width, height = scene.size()
    scale = min(_WIDTH / width, _HEIGHT / height)
    image = Image.new("RGB", (round(width * scale), round(height * scale)), PALETTE[GROUND])
    pen = ImageDraw.Draw(image, "RGBA")
    for piece in scene.backdrop():
        _draw(pen, piece, scale)
    for patch in (patch for side in viewers for patch in scene.fog(0, side)):
        left, top, right, bottom = (round(scale * edge) for edge in patch)
        pen.rectangle((left, top, max(right - 1, left), max(bottom - 1, top)), _FOG)
    for piece in scene.pieces(0, int(own.result[0].ticks)):
        _draw(pen, piece, scale)
    return np.array(image)


def _draw(pen: ImageDraw.ImageDraw, piece: Piece, scale: float) -> None:
    x, y, radius = (scale * float(value) for value in (piece.x, piece.y, piece.radius))
    left, top, right, bottom = x - radius, y - radius, x + radius, y + radius
    if piece.is_tile:
        pen.rectangle((left, top, right, bottom), PALETTE[PALE + piece.side])
    else:
        pen.ellipse((left, top, right, bottom), PALETTE[piece.side])
    if piece.text:
        colour = PALETTE[DARK if piece.is_tile else WHITE]
        pen.text((x, y), piece.text, colour, anchor="mm", font_size=max(1.2 * radius, 1))
    if piece.health is not None:
        pen.rectangle((left, top - 3, right, top - 2), PALETTE[DARK])
        pen.rectangle((left, top - 3, left + 2 * radius * max(piece.health, 0), top - 2), PALETTE[HEALTH])
