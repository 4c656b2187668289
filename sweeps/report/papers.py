"""A report's tables and figures as files of their own, for a paper."""

import math
import re
from collections.abc import Iterator

from ..stats.leaderboard import Leaderboard
from ..store.names import distinct
from .blocks import Plot, Table
from .exports import table_to_csv, to_latex
from .page import Page, render

_LONGEST_NAME = 60
_MOST_TICKS = 7


def paper_files(page: Page) -> Iterator[tuple[str, bytes | str]]:
    """Each file's path within the run's folder, and its content."""
    tables = [block for block in page.blocks if isinstance(block, Table)]
    for name, table in zip(_file_names(tables), tables, strict=True):
        yield f"tables/{name}.csv", table_to_csv(table)
        yield f"tables/{name}.tex", to_latex(table)
    plots = [block for block in page.blocks if isinstance(block, Plot)]
    for name, plot in zip(_file_names(plots), plots, strict=True):
        yield f"figures/{name}.svg", page.svg(plot)


def leaderboard_figure(board: Leaderboard) -> str:
    """The intervals that the leaderboard draws, as SVG. Loading Matplotlib would double a report's time."""
    rows = board.leaderboard
    low, high = min(row.elo_low for row in rows), max(row.elo_high for row in rows)
    unit = 10 ** math.floor(math.log10((high - low) / _MOST_TICKS))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * _MOST_TICKS >= high - low)
    ticks = [step * number for number in range(math.floor(low / step), math.ceil(high / step) + 1)]
    return render("leaderboard.svg.jinja", rows=rows, ticks=ticks)


def _file_names(blocks: list[Table] | list[Plot]) -> list[str]:
    words = (re.findall(r"[a-z0-9]+", block.title.lower().replace("'", "")) for block in blocks)
    return distinct(("-".join(own)[:_LONGEST_NAME] for own in words), "-")
