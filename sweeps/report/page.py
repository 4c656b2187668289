"""Blocks as one web page that loads nothing else."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from .blocks import Answer, Block, Cell, Plot, Table, answer_first
from .figures import picture

_LONGEST_UNWRAPPED = 24  # letters of a text cell
_LETTERS_PER_REM = 1.9


@dataclass
class Page:
    title: str
    subtitle: str
    blocks: Sequence[Block]
    replays: Mapping[str, str] = field(default_factory=dict)  # the pages that cells link to, by path
    _pictures: dict[tuple[Plot, bool], bytes] = field(default_factory=dict)

    def html(self) -> str:
        answers = [block for block in self.blocks if isinstance(block, Answer)]
        blocks = answer_first(self.blocks)[len(answers) :]
        return render("page.html.jinja", page=self, answers=answers, blocks=blocks, rem_needed=_rem_needed)

    def svg(self, plot: Plot, for_phone: bool = False) -> bytes:
        if (plot, for_phone) not in self._pictures:
            self._pictures[plot, for_phone] = picture(plot, "svg", for_phone)
        return self._pictures[plot, for_phone]

    def image(self, plot: Plot, for_phone: bool = False) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg(plot, for_phone)).decode()


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _rem_needed(table: Table) -> int:
    """About how wide the table is. On a narrower screen, the page shows each row as a card."""
    header, rows = table.without_bars()

    def letters(cell: Cell | str) -> float:
        return len(cell) if isinstance(cell, str) else max(len(cell.text), 0.75 * len(cell.detail))

    widths = (
        min(max(map(letters, (*(name.split() or [""]), *cells))), _LONGEST_UNWRAPPED) / _LETTERS_PER_REM + 1.3
        for name, *cells in zip(header, *rows, strict=True)
    )
    return round(sum(widths)) + 3
