"""Users' CSV and Parquet tables, read as text so that every complaint can name its line."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ...sim.errors import InputError, quoted
from ..store.parts import SPANS_KEY
from .columns import find_roles, plain_name

_HEADER_LINES = 20
_MOST_LISTED = 40
_END = b"\n" * 8  # put after a file. A cell that ends like this has run on to there
_LONGEST_HEADER = 100_000


@dataclass(frozen=True)
class TextTable:
    source: str
    table: pa.Table
    row_word: str
    row_numbers: Sequence[int] | NDArray[np.int64]
    roles: Mapping[str, str] = field(default_factory=dict)  # the plain name that the file gives each of the columns
    header: Sequence[str] = ()  # as it is written
    is_match_log: bool = False

    @property
    def ignored(self) -> list[str]:
        """The file's other columns."""
        return [name for name in map(plain_name, self.header) if name and name not in self.roles.values()]

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.source}, {self.row_word} {self.row_numbers[row]}: {message}")

    def lacking(self, what: str) -> InputError:
        return _lacking(self.source, what, self.header or self.table.column_names)

    def has(self, *names: str) -> bool:
        return set(names) <= set(self.table.column_names)

    def column(self, name: str, parse: Callable[[str], Any], kind: type) -> NDArray[Any]:
        """A column through `parse`, which sees each distinct value once and raises ValueError to refuse it."""
        encoded = pc.dictionary_encode(self.table[name]).combine_chunks()
        distinct = [*encoded.dictionary.to_pylist(), None]
        indices = encoded.indices.cast(pa.int32()).fill_null(len(distinct) - 1).to_numpy()
        values: NDArray[Any] = np.zeros(len(distinct), kind)
        is_used = np.zeros(len(distinct), bool)
        is_used[indices] = True  # a Parquet file may list categories that no row has
        for index in np.flatnonzero(is_used).tolist():
            try:
                values[index] = parse("" if distinct[index] is None else str(distinct[index]).strip())
            except ValueError as error:
                raise self.error(int(np.argmax(indices == index)), f"{name}: {error}") from None
        return np.asarray(values[indices])

    def numbers(self, name: str, parse: Callable[[str], Any], kind: type) -> NDArray[Any]:
        """As `column`, for millions of distinct values: `parse` is needed only if not all are plain numbers."""
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            values: NDArray[Any] = self.table[name].cast(pa.from_numpy_dtype(kind)).to_numpy()
            if np.isfinite(values).all():
                return values
        return self.column(name, parse, kind)


def read_table(source: str, files: Sequence[tuple[str, bytes]], columns: Mapping[str, str]) -> TextTable:
    """A CSV file or Parquet files, with the columns named by their roles. `columns` has any that the user has named."""
    (first_name, first), *_ = files
    try:
        if first.startswith(b"PAR1") or first_name.endswith(".parquet"):
            tables = {name: _read_parquet(source, name, content, columns) for name, content in files}
            if odd := [name for name, table in tables.items() if table.schema != tables[first_name].schema]:
                raise InputError(f"{source}: {odd[0]} has other columns, or other types, than {first_name}.")
            table, header = pa.concat_tables(tables.values()), pq.read_schema(pa.BufferReader(first)).names
            is_log = all(SPANS_KEY.encode() in content for _, content in files)
            rows = range(1, table.num_rows + 1)
            result = TextTable(source, table, "row", rows, find_roles(header, columns), header, is_log)
        elif first.lstrip().startswith(b"[") and first_name.lower().endswith((".json", ".jsonl")):
            raise InputError(f"{source}: this is JSON. Save it as CSV or Parquet.")
        else:
            result = _read_csv(source, first, columns)
    except UnicodeDecodeError:
        raise InputError(f"{source}: neither UTF-8 text nor Parquet. Save it as CSV UTF-8.") from None
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source}: {str(error).splitlines()[0][:300]}") from None
    names = result.table.column_names
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{source}: two columns are named {twice[0]}.")
    return result


def _lacking(source: str, what: str, header: Sequence[str]) -> InputError:
    found = ", ".join(quoted(name.strip()) for name in header[:_MOST_LISTED] if name.strip()) or "none"
    return InputError(
        f"{source}: no column is found for {what}. The columns are: {found}. Name the agents' with "
        "--column agent0=NAME --column agent1=NAME, and the result's with --column winner=NAME, or score=NAME, "
        "or points0=NAME and points1=NAME, or wins=NAME, draws=NAME and losses=NAME."
    )


def _by_role(table: pa.Table, roles: Mapping[str, str]) -> pa.Table:
    kept = [
        (index, role)
        for index, name in enumerate(table.column_names)
        for role in roles
        if roles[role] == plain_name(name)
    ]
    return table.select([index for index, _ in kept]).rename_columns([role for _, role in kept])


def _read_parquet(source: str, file_name: str, content: bytes, columns: Mapping[str, str]) -> pa.Table:
    try:
        header = pq.read_schema(pa.BufferReader(content)).names
        if not (roles := find_roles(header, columns)):
            raise _lacking(source, "the two agents", header)
        names = [name for name in header if plain_name(name) in roles.values()]
        file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=names, page_checksum_verification=True)
        return _by_role(file.read(names), roles)
    except pa.ArrowException, OSError:
        raise InputError(f"{source}: {file_name} is damaged, or is not Parquet.") from None


def _read_csv(source: str, content: bytes, columns: Mapping[str, str]) -> TextTable:
    # The header may stand under a title, and it shows which separator the file uses.
    lines = io.StringIO(content.decode("utf-8-sig")[:_LONGEST_HEADER], newline=None).readlines()[:_HEADER_LINES]
    candidates = [
        (number, separator, next(csv.reader([line], delimiter=separator), []))
        for number, line in enumerate(lines, 1)
        for separator in ",;\t|"
    ]
    if not (header := next((one for one in candidates if find_roles(one[2], columns)), None)):
        widest = max((cells for *_, cells in candidates), key=lambda cells: sum(map(bool, cells)), default=[])
        raise _lacking(source, "the two agents", widest)
    number, separator, names = header
    for above, cells in enumerate(csv.reader(lines[: number - 1], delimiter=separator), 1):
        if len(cells) == len(names) and all(map(str.strip, cells)) and re.fullmatch(r"[\d.,+-]+", cells[-1].strip()):
            raise InputError(f"{source}, line {above}: this looks like a row, but stands above the header.")
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content + _END),
        pyarrow.csv.ReadOptions(column_names=names, skip_rows=number, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=lambda row: "error" if row.text.replace(separator, "").strip() else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    _refuse_open_quotes(source, table, number, separator)
    table = _by_role(table, roles := find_roles(names, columns))
    filled = np.any([pc.not_equal(pc.utf8_trim_whitespace(column), "").to_numpy() for column in table.columns], axis=0)
    return TextTable(source, table.filter(filled), "line", np.flatnonzero(filled) + number + 1, roles, names)


def _refuse_open_quotes(source: str, table: pa.Table, header_line: int, separator: str) -> None:
    """A cell may have several lines. But if it is never closed, or holds what looks like a row, rows are lost."""
    row_inside = rf"[\r\n]([^\r\n]*{re.escape(separator)}){{{table.num_columns - 1}}}"
    for column in table.columns:
        suspect = pc.or_(pc.match_substring_regex(column, row_inside), pc.ends_with(column, _END.decode()))
        if (row := pc.index(suspect, True).as_py()) >= 0:
            raise InputError(f"{source}, line {header_line + row + 1}: a quotation mark is opened and not closed.")
