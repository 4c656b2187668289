"""An animation as a page that works offline, or as a GIF."""

import base64
import gzip
import io
import json
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from ....sim.scene import GROUND, PALETTE
from ..page import render
from .pictures import BOX, DISC, FOG_OPACITY, ICON_PIXELS, LINE, Animation, Shape
from .stored import StoredMatch

_SHRINK = 3  # painting large and then shrinking smooths the edges
_GIF_SECONDS = 0.08  # for a picture
_GIF_SPEED = 2
_LAST_MILLISECONDS = 1500


def replay_page(match: StoredMatch, animation: Animation, report: str = "") -> str:
    """`report` is the link back to it."""
    content = json.dumps(animation, default=vars, separators=(",", ":")).encode()
    packed = base64.b64encode(gzip.compress(content, compresslevel=4, mtime=0)).decode()
    return render(
        "replay.html.jinja",
        match=match,
        animation=animation,
        packed=packed,
        report=report,
        has_plans=any(picture.overlay for picture in animation.pictures),
        has_fog=any(any(picture.fog) for picture in animation.pictures),
        palette=PALETTE,
        ground=GROUND,
        fog_opacity=FOG_OPACITY,
        icon_pixels=ICON_PIXELS,
    )


def replay_gif(animation: Animation) -> bytes:
    """At twice the page's speed."""
    backdrop = Image.new("RGB", (animation.width, animation.height), PALETTE[GROUND])
    _paint(backdrop, animation.backdrop)
    stride = max(round(_GIF_SECONDS * _GIF_SPEED / animation.seconds_per_picture), 1)
    frames = []
    for picture in [*animation.pictures[:-1:stride], animation.pictures[-1]]:
        image = backdrop.copy()
        for fog in filter(None, picture.fog):
            shaded = image.copy()
            _paint(shaded, fog)
            image = Image.blend(image, shaded, FOG_OPACITY)
        _paint(image, picture.overlay + picture.shapes)
        frames.append(image.reduce(_SHRINK).quantize(48, Image.Quantize.FASTOCTREE))
    durations = [round(1000 * stride * animation.seconds_per_picture / _GIF_SPEED)] * (len(frames) - 1) + [
        _LAST_MILLISECONDS
    ]
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()


def _paint(image: Image.Image, shapes: list[Shape]) -> None:
    pen = ImageDraw.Draw(image)
    for kind, colour, *values in shapes:
        if kind == DISC:
            pen.ellipse(values[:4], PALETTE[colour])
        elif kind == BOX:
            pen.rectangle(values[:4], PALETTE[colour])
        elif kind == LINE:
            pen.line(values, PALETTE[colour], width=3)
        else:
            pen.text((values[0], values[1]), values[3], PALETTE[colour], _font(values[2]), anchor="mm")


_font = cache(ImageFont.load_default)
