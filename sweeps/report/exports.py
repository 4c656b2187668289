"""Tables as files for spreadsheets, Markdown and LaTeX, with labels that stay text in each."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..store.names import distinct
from .blocks import Cell, Table

# What a spreadsheet would run as a formula, or turn into a number, date or truth value.
_NOT_TEXT = re.compile(r"\s*([=+\-@'#]|[\d\s.,:/%$()eE+-]*\d[\d\s.,:/%$()eE+-]*$|(true|false)$)", re.IGNORECASE)
_LABELS = ("name", "agent", "opponent", "scenario", "race")  # columns that stay text, even if it is 007
_FIGURE = re.compile(r"[+-]?\d+(,\d{3})*(\.\d+)?(e[+-]\d+)?%?")
_LATEX = str.maketrans(
    {symbol: "\\" + symbol for symbol in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"σ": r"$\sigma$", "α": r"$\alpha$", "β": r"$\beta$", "−": "$-$"}  # pdfLaTeX stops at these
)


def to_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    header = [*dict.fromkeys(key for row in rows for key in row)]
    return _csv([header, *([*map(row.get, header)] for row in rows)])


def _csv(rows: Iterable[Sequence[Any]]) -> str:
    """A label that a spreadsheet would not keep as text gets an apostrophe in front."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"'{value}" if isinstance(value, str) and _NOT_TEXT.match(value) else value for value in row] for row in rows
    )
    # Excel takes a file without a byte-order mark to be in a local code page.
    return text.getvalue() if text.getvalue().isascii() else "\N{BOM}" + text.getvalue()


def table_to_csv(table: Table) -> str:
    """Figures become plain numbers, and an interval two further columns."""
    header, rows = table.without_bars()
    names = distinct([{"": "name", "#": "rank"}.get(name, name) for name in header], " ")
    columns: dict[str, Sequence[Any]] = {}
    for name, *cells in zip(names, *rows, strict=True):
        if name == "W-D-L":
            columns |= zip(
                ("wins", "draws", "losses"),
                zip(*(map(int, str(cell).split("-")) for cell in cells), strict=True),
                strict=True,
            )
            continue
        if name in _LABELS:
            columns[name] = [*map(str, cells)]
            continue
        columns[name], lows, highs = zip(*map(_numbers, cells), strict=True) if cells else ((), (), ())
        if any(low is not None for low in lows):
            columns |= {f"{name} low": lows, f"{name} high": highs}
    return _csv([[*columns], *zip(*columns.values(), strict=True)])


def _numbers(cell: Cell | str) -> Sequence[Any]:
    if isinstance(cell, Cell) and cell.numbers:
        return [None if value is None else float(f"{value:.6g}") for value in cell.numbers]
    if not _FIGURE.fullmatch(text := str(cell)):
        return text, None, None
    return Decimal(text.replace(",", "").removesuffix("%")).scaleb(-2 * text.endswith("%")), None, None


def from_csv(path: Path) -> list[dict[str, str]]:
    """The rows of a file that `to_csv` wrote, as text."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [{key: value.removeprefix("'") for key, value in row.items()} for row in csv.DictReader(file)]


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", text)


def to_markdown(table: Table) -> str:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(escape_markdown(str(cell)) for cell in cells) + " |\n"

    rule = ["---" if index < table.text_columns else "---:" for index in range(len(table.header))]
    return "".join(map(line, [table.header, rule, *table.rows]))


def to_latex(table: Table) -> str:
    """A `tabular` for the booktabs package."""

    def line(cells: Sequence[object]) -> str:
        return " & ".join(str(cell).translate(_LATEX) for cell in cells) + r" \\"

    header, rows = table.without_bars()
    columns = "l" * table.text_columns + "r" * (len(header) - table.text_columns)
    head = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(header), r"\midrule"]
    return "\n".join([*head, *map(line, rows), r"\bottomrule", r"\end{tabular}", ""])
