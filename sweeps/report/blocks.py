"""The pieces of a report. All text is plain: each output format escapes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""  # smaller, after the text: an interval, say
    shade: float | None = None  # from 0, worst, through 0.5 to 1, best
    bar: tuple[float, float, float] | None = None  # low, value and high, from 0 to 1; only a page draws it
    link: str = ""  # to a replay in the run's folder, which the report carries within it too
    numbers: tuple[float, float | None, float | None] | None = None  # the value and its interval, for a CSV file

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    caption: str = ""
    text_columns: int = 1  # these come first and are set to the left; the others hold numbers
    terms: Mapping[str, str] = field(default_factory=dict)  # what its words mean, for a reader without the manual
    is_matrix: bool = False  # of scores, with the same agents in the rows and the columns
    is_folded: bool = False  # a page shows it only when asked

    def without_bars(self) -> tuple[list[str], list[list[Cell | str]]]:
        """The header and the rows, for any form but a page."""
        first_row = self.rows[0] if self.rows else self.header
        kept = [index for index, cell in enumerate(first_row) if not (isinstance(cell, Cell) and cell.bar)]
        return [self.header[index] for index in kept], [[row[index] for index in kept] for row in self.rows]


@dataclass(frozen=True)
class Plot:
    """It is drawn twice, at its own size and for a phone. `figures.panels` lays out several axes for either."""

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


@dataclass(frozen=True)
class Answer:
    """What the job found, in a sentence or two. It stands before everything else."""

    text: str


type Block = Table | Plot | Text | Note | Answer


def answer_first(blocks: Sequence[Block]) -> list[Block]:
    return sorted(blocks, key=lambda block: not isinstance(block, Answer))
