"""Blocks as one web page that loads nothing else."""

import base64
import io
import warnings
from collections.abc import Sequence
from typing import Any, Literal

from jinja2 import Environment, PackageLoader, StrictUndefined

from .blocks import Block, Plot

COLOURS = ("#1f66b0", "#d1622b", "#2e8b57", "#8a56ac", "#b8960c", "#c2456b", "#4aa3b5", "#6b7280")
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "tiltyard",
    "text.parse_math": False,  # a label may hold dollar signs
}


def render_page(title: str, subtitle: str, blocks: Sequence[Block]) -> str:
    return render("page.html.jinja", title=title, subtitle=subtitle, blocks=blocks, image=_image)


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)


def _image(plot: Plot) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture(plot, "svg")).decode()


def picture(plot: Plot, form: Literal["svg", "png"]) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure

    content = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, with its own fonts
        figure = Figure(figsize=plot.size, layout="constrained")
        plot.draw(figure)
        figure.savefig(content, format=form, metadata={"Date": None, "Creator": None})
    return content.getvalue()
