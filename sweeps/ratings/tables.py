"""Users' CSV and Parquet tables, read as text so that every complaint can name its line."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ...sim.errors import InputError, quoted
from ..store.arrays import to_numpy
from ..store.parts import SPANS_KEY
from .columns import find_roles, plain_name

_HEADER_LINES = 20
_MOST_LISTED = 40
_END = b"\n" * 8  # put after a file. A cell that ends like this has run on to there
_LONGEST_HEADER = 100_000


@dataclass(frozen=True)
class TextTable:
    """Its columns are read one at a time and in pieces, so that a large table is in memory only as small numbers."""

    source: str
    names: Sequence[str]
    pieces_of: Callable[[str], Iterable[pa.Array]]  # a column, by its name
    row_word: str
    row_numbers: Sequence[int] | NDArray[np.int64]
    roles: Mapping[str, str] = field(default_factory=dict)  # the plain name that the file gives each of the columns
    header: Sequence[str] = ()  # as it is written
    is_match_log: bool = False

    @classmethod
    def of(cls, source: str, table: pa.Table, *details: Any) -> Self:
        return cls(source, table.column_names, lambda name: table[name].chunks, *details)

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def ignored(self) -> list[str]:
        """The file's other columns."""
        return [name for name in map(plain_name, self.header) if name and name not in self.roles.values()]

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.source}, {self.row_word} {self.row_numbers[row]}: {message}")

    def lacking(self, what: str) -> InputError:
        return _lacking(self.source, what, self.header or self.names)

    def has(self, *names: str) -> bool:
        return set(names) <= set(self.names)

    def has_nulls(self, name: str) -> bool:
        return any(piece.null_count for piece in self.pieces_of(name))

    def cell(self, name: str, row: int) -> Any:
        return next(piece[row - start].as_py() for start, piece in self._numbered(name) if row < start + len(piece))

    def column(self, name: str, parse: Callable[[str], Any], *kinds: type) -> NDArray[Any]:
        """A column through `parse`, which sees each distinct value once and raises ValueError to refuse it.

        Of several `kinds`, which go from narrow to wide, the first is taken that holds every value exactly.
        """
        parse = cache(parse)

        def parsed(start: int, piece: pa.Array) -> NDArray[Any]:
            encoded = pc.dictionary_encode(piece)
            distinct = [*encoded.dictionary.to_pylist(), None]
            indices = to_numpy(encoded.indices.cast(pa.int32()), missing=len(distinct) - 1)
            values: NDArray[Any] = np.zeros(len(distinct), kinds[-1])
            is_used = np.zeros(len(distinct), bool)
            is_used[indices] = True  # a Parquet file may list categories that no row has
            for index in np.flatnonzero(is_used).tolist():
                try:
                    values[index] = parse("" if distinct[index] is None else str(distinct[index]).strip())
                except ValueError as error:
                    raise self.error(start + int(np.argmax(indices == index)), f"{name}: {error}") from None
            return np.asarray(values[indices])

        return self._converted(name, parsed, kinds)

    def numbers(self, name: str, parse: Callable[[str], Any], *kinds: type) -> NDArray[Any]:
        """As `column`, for millions of distinct values: `parse` is needed only if not all are plain numbers."""

        def cast(_: int, piece: pa.Array) -> NDArray[Any]:
            values = to_numpy(piece.cast(pa.from_numpy_dtype(kinds[-1])))
            if not np.isfinite(values).all():
                raise pa.ArrowInvalid
            return values

        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return self._converted(name, cast, kinds)
        return self.column(name, parse, *kinds)

    def _converted(
        self, name: str, convert: Callable[[int, pa.Array], NDArray[Any]], kinds: Sequence[type]
    ) -> NDArray[Any]:
        wider = [*kinds]
        values: NDArray[Any] = np.zeros(len(self), wider.pop(0))
        for start, piece in self._numbered(name):
            exact = convert(start, piece)
            with np.errstate(over="ignore"):
                while wider and (exact.astype(values.dtype) != exact).any():
                    values = values.astype(wider.pop(0))
            values[start : start + len(piece)] = exact
        return values

    def _numbered(self, name: str) -> Iterator[tuple[int, pa.Array]]:
        """Each piece of a column, with the number of its first row."""
        start = 0
        for piece in filter(len, self.pieces_of(name)):
            yield start, piece
            start += len(piece)


def read_table(source: str, files: Sequence[tuple[str, bytes]], columns: Mapping[str, str]) -> TextTable:
    """A CSV file or Parquet files, with the columns named by their roles. `columns` has any that the user has named."""
    (first_name, first), *_ = files
    try:
        if first.startswith(b"PAR1") or first_name.endswith(".parquet"):
            result = _read_parquet(source, files, columns)
        elif first.lstrip().startswith(b"[") and first_name.lower().endswith((".json", ".jsonl")):
            raise InputError(f"{source}: this is JSON. Save it as CSV or Parquet.")
        else:
            result = _read_csv(source, first, columns)
    except UnicodeDecodeError:
        raise InputError(f"{source}: neither UTF-8 text nor Parquet. Save it as CSV UTF-8.") from None
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source}: {str(error).splitlines()[0][:300]}") from None
    names = result.names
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


def _with_roles(header: Sequence[str], roles: Mapping[str, str]) -> list[tuple[int, str]]:
    """The place of each column that has a role, and that role."""
    return [(index, role) for index, name in enumerate(header) for role in roles if roles[role] == plain_name(name)]


def _read_parquet(source: str, files: Sequence[tuple[str, bytes]], columns: Mapping[str, str]) -> TextTable:
    @contextmanager
    def reading(file_name: str) -> Iterator[None]:
        try:
            yield
        except pa.ArrowException, OSError:
            raise InputError(f"{source}: {file_name} is damaged, or is not Parquet.") from None

    opened, headers, schemas = {}, [], []
    for file_name, content in files:
        with reading(file_name):
            headers.append(header := pq.read_schema(pa.BufferReader(content)).names)
            if not (kept := _with_roles(header, find_roles(header, columns))):
                raise _lacking(source, "the two agents", header)
            written = {role: header[index] for index, role in kept}
            options = {"read_dictionary": [*written.values()], "page_checksum_verification": True}
            opened[file_name] = (file := pq.ParquetFile(pa.BufferReader(content), **options)), written
            fields = file.schema_arrow
            schemas.append([(role, fields[index].type) for index, role in kept])
        if schemas[-1] != schemas[0]:
            raise InputError(f"{source}: {file_name} has other columns, or other types, than {files[0][0]}.")

    def pieces_of(role: str) -> Iterator[pa.Array]:
        for file_name, (file, written) in opened.items():
            with reading(file_name):
                yield from (batch[0] for batch in file.iter_batches(columns=[written[role]], use_threads=False))

    rows = range(1, sum(file.metadata.num_rows for file, _ in opened.values()) + 1)
    is_log = all(SPANS_KEY.encode() in content for _, content in files)
    names, roles = [role for role, _ in schemas[0]], find_roles(headers[0], columns)
    return TextTable(source, names, pieces_of, "row", rows, roles, headers[0], is_log)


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
    kept = _with_roles(names, roles := find_roles(names, columns))
    table = table.select([index for index, _ in kept]).rename_columns([role for _, role in kept])
    filled = np.any([pc.not_equal(pc.utf8_trim_whitespace(column), "").to_numpy() for column in table.columns], axis=0)
    rows = len(filled) - int(np.argmax(filled[::-1]))  # empty lines are usually only at the end, and a slice is no copy
    table = table.slice(0, rows) if filled[:rows].all() else table.filter(filled)
    return TextTable.of(source, table, "line", np.flatnonzero(filled) + number + 1, roles, names)


def _refuse_open_quotes(source: str, table: pa.Table, header_line: int, separator: str) -> None:
    """A cell may have several lines. But if it is never closed, or holds what looks like a row, rows are lost."""
    row_inside = rf"[\r\n]([^\r\n]*{re.escape(separator)}){{{table.num_columns - 1}}}"
    for column in table.columns:
        suspect = pc.or_(pc.match_substring_regex(column, row_inside), pc.ends_with(column, _END.decode()))
        if (row := pc.index(suspect, True).as_py()) >= 0:
            raise InputError(f"{source}, line {header_line + row + 1}: a quotation mark is opened and not closed.")
