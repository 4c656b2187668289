"""Drawing a plot with Matplotlib, at its own size or at a phone's width."""

import io
import math
import textwrap
import warnings
from typing import TYPE_CHECKING, Any, Literal

from .blocks import Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLOURS = ("#1f66b0", "#d1622b", "#2e8b57", "#8a56ac", "#b8960c", "#c2456b", "#4aa3b5", "#6b7280")
PHONE_INCHES = 3.7
_LETTERS_PER_INCH = 13
_LINE_INCHES = 0.2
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


def picture(plot: Plot, form: Literal["svg", "png"], for_phone: bool = False) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure

    content, (width, height) = io.BytesIO(), plot.size
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, with its own fonts
        figure = Figure(figsize=(PHONE_INCHES if for_phone else width, height), layout="constrained")
        plot.draw(figure)
        _add_legend(figure)
        figure.savefig(content, format=form, transparent=form == "svg", metadata={"Date": None, "Creator": None})
    return content.getvalue()


def is_for_phone(figure: Figure) -> bool:
    return figure.get_figwidth() <= PHONE_INCHES


def panels(figure: Figure, count: int, across: int, on_phone: int = 1, **sharing: Any) -> list[Axes]:
    """So many axes in rows. On a phone the rows are shorter, and the figure grows by the rows that this adds."""
    across = min(across, count)
    if is_for_phone(figure):
        row_inches, across = figure.get_figheight() / math.ceil(count / across), min(across, on_phone)
        figure.set_figheight(row_inches * math.ceil(count / across))
        sharing.pop("sharex", None)  # or only the last of a long column would have its scale
    grid = figure.subplots(math.ceil(count / across), across, squeeze=False, **sharing)
    for spare in grid.flat[count:]:
        spare.remove()
    return [*grid.flat[:count]]


def wrapped(label: str, inches: float) -> str:
    return textwrap.fill(label, int(inches * _LETTERS_PER_INCH))


def as_label(name: str) -> str:
    """For a user's name in a legend. Matplotlib would leave out one that starts with an underscore."""
    return f"\N{ZERO WIDTH SPACE}{name}" if name.startswith("_") else name


def _add_legend(figure: Figure) -> None:
    """One for all that has a label, above the plot, in as many columns as fit."""
    width, handles = figure.get_figwidth(), dict[str, Any]()
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            handles.setdefault(wrapped(label, width - 0.8), handle)
    if handles:
        longest = max(len(line) for label in handles for line in label.splitlines())
        columns = max(int(width / (longest / _LETTERS_PER_INCH + 0.7)), 1)
        lines = math.ceil(sum(label.count("\n") + 1 for label in handles) / columns)
        figure.set_figheight(figure.get_figheight() + _LINE_INCHES * lines)
        figure.legend(handles.values(), handles, loc="outside upper left", ncols=columns)
