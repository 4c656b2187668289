"""Tables as files for spreadsheets, Markdown and LaTeX, with labels that stay text in each."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .blocks import Table

# What a spreadsheet would run as a formula, or turn into a number, date or truth value.
_NOT_TEXT = re.compile(r"\s*([=+\-@'#]|[\d\s.,:/%$()eE+-]*\d[\d\s.,:/%$()eE+-]*$|(true|false)$)", re.IGNORECASE)
_LATEX = str.maketrans(
    {symbol: "\\" + symbol for symbol in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)


def to_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """A label that a spreadsheet would not keep as text gets an apostrophe in front."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow(
            {
                key: f"'{value}" if isinstance(value, str) and _NOT_TEXT.match(value) else value
                for key, value in row.items()
            }
        )
    # Excel takes a file without a byte-order mark to be in a local code page.
    return text.getvalue() if text.getvalue().isascii() else "\N{BOM}" + text.getvalue()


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

    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    head = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(table.header), r"\midrule"]
    return "\n".join([*head, *map(line, table.rows), r"\bottomrule", r"\end{tabular}", ""])
