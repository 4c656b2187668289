"""The pieces of a report. All text is plain: each output format escapes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""  # smaller, after the text: an interval, say
    shade: float | None = None  # from 0, worst, through 0.5 to 1, best
    bar: tuple[float, float, float] | None = None  # low, value and high, from 0 to 1; only a page draws it
    link: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    caption: str = ""
    text_columns: int = 1  # these come first and are set to the left; the others hold numbers


@dataclass(frozen=True)
class Plot:
    title: str
    draw: Callable[[Figure], object]
    caption: str = ""
    size: tuple[float, float] = (8, 4)  # inches


@dataclass(frozen=True)
class Text:
    text: str
    title: str = ""
    verbatim: bool = False


@dataclass(frozen=True)
class Note:
    """Something that the reader must not miss."""

    text: str


type Block = Table | Plot | Text | Note
