"""Blocks on standard output. Plots and error bars are left to the page."""

from collections.abc import Sequence

import rich.table
from rich import box
from rich.console import Console

from .blocks import Block, Cell, Note, Table, Text

_PIPE_WIDTH = 1000


def print_blocks(blocks: Sequence[Block], pipe_width: int = _PIPE_WIDTH) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = pipe_width
    for block in blocks:
        if isinstance(block, Table):
            console.print(block.title, style="bold")
            console.print(_table(block, console.width))
            console.print()
        elif isinstance(block, Text | Note):
            console.print(block.text, style="yellow" if isinstance(block, Note) else None, soft_wrap=True)


def _table(block: Table, width: int) -> rich.table.Table:
    shown = [
        index
        for index in range(len(block.header))
        if not any(isinstance(cell := row[index], Cell) and cell.bar for row in block.rows)
    ]
    rows = [[str(row[index]) for index in shown] for row in block.rows]
    header = [block.header[index] for index in shown]
    if sum(max(map(len, column)) + 2 for column in zip(header, *rows, strict=True)) > width:
        rows = [[_stacked(row[index]) for index in shown] for row in block.rows]
    table = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for index, name in zip(shown, header, strict=True):
        table.add_column(name, justify="left" if index < block.text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _stacked(cell: Cell | str) -> str:
    return f"{cell.text}\n{cell.detail}" if isinstance(cell, Cell) and cell.detail else str(cell)
