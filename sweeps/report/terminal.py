"""Blocks on standard output. Plots and error bars are left to the page."""

from collections.abc import Sequence

import rich.table
from rich import box
from rich.console import Console

from .blocks import Answer, Block, Cell, Note, Table, Text, answer_first

_PIPE_WIDTH = 1000


def print_blocks(blocks: Sequence[Block], pipe_width: int = _PIPE_WIDTH) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = pipe_width
    for block in answer_first(blocks):
        if isinstance(block, Answer):
            console.print(block.text, style="bold", soft_wrap=True, end="\n\n")
        elif isinstance(block, Table):
            console.print(block.title, style="bold")
            console.print(_table(block, console.width))
            console.print()
        elif isinstance(block, Text | Note):
            console.print(block.text, style="yellow" if isinstance(block, Note) else None, soft_wrap=True)


def _table(block: Table, width: int) -> rich.table.Table:
    header, cells = block.without_bars()
    rows = [[*map(str, row)] for row in cells]
    if sum(max(map(len, column)) + 2 for column in zip(header, *rows, strict=True)) > width:
        rows = [[*map(_stacked, row)] for row in cells]
    table = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index < block.text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _stacked(cell: Cell | str) -> str:
    return f"{cell.text}\n{cell.detail}" if isinstance(cell, Cell) and cell.detail else str(cell)
