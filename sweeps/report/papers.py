"""A report's tables and figures as files of their own, for a paper."""

import re
from collections.abc import Iterator

from ..store.names import distinct
from .blocks import Plot, Table
from .exports import table_to_csv, to_latex
from .page import Page

_LONGEST_NAME = 60


def paper_files(page: Page) -> Iterator[tuple[str, bytes | str]]:
    """Each file's path within the run's folder, and its content."""
    tables = [block for block in page.blocks if isinstance(block, Table)]
    for name, table in zip(_file_names(tables), tables, strict=True):
        yield f"tables/{name}.csv", table_to_csv(table)
        yield f"tables/{name}.tex", to_latex(table)
    plots = [block for block in page.blocks if isinstance(block, Plot)]
    for name, plot in zip(_file_names(plots), plots, strict=True):
        yield f"figures/{name}.svg", page.svg(plot)


def _file_names(blocks: list[Table] | list[Plot]) -> list[str]:
    words = (re.findall(r"[a-z0-9]+", block.title.lower().replace("'", "")) for block in blocks)
    return distinct(("-".join(own)[:_LONGEST_NAME] for own in words), "-")
