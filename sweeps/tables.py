"""Users' CSV and Parquet tables, read as text so that every complaint can name its line."""

import csv
import io
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ..sim.errors import InputError

_HEADER_LINES = 20
_LONGEST_HEADER = 100_000


@dataclass(frozen=True)
class TextTable:
    source: str
    table: pa.Table
    row_word: str
    row_numbers: Sequence[int] | NDArray[np.int64]
    ignored: Sequence[str] = ()  # the names of the file's other columns

    def has(self, *names: str) -> bool:
        return set(names) <= set(self.table.column_names)

    def column(self, name: str, parse: Callable[[str], Any], kind: type) -> NDArray[Any]:
        """A column through `parse`, which sees each distinct value once and raises ValueError to refuse it."""
        encoded = pc.dictionary_encode(self.table[name], null_encoding="encode").combine_chunks()
        indices, values = encoded.indices.to_numpy(), []
        for index, value in enumerate(encoded.dictionary.to_pylist()):
            try:
                values.append(parse("" if value is None else str(value).strip()))
            except ValueError as error:
                number = self.row_numbers[int(np.argmax(indices == index))]
                raise InputError(f"{self.source}, {self.row_word} {number}: {name}: {error}") from None
        return np.asarray(np.array(values, kind)[indices])

    def numbers(self, name: str, parse: Callable[[str], Any], kind: type) -> NDArray[Any]:
        """As `column`, for millions of distinct values: `parse` is needed only if not all are plain numbers."""
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            values: NDArray[Any] = self.table[name].cast(pa.from_numpy_dtype(kind)).to_numpy()
            if np.isfinite(values).all():
                return values
        return self.column(name, parse, kind)


def read_table(source: str, contents: Sequence[bytes], key: str, wanted: Collection[str]) -> TextTable:
    """The `wanted` columns of a CSV file or of Parquet files. The header is the first line with the column `key`."""
    try:
        if contents[0].startswith(b"PAR1"):
            table = pa.concat_tables(_read_parquet(content, wanted) for content in contents)
            others = _others(pq.read_schema(pa.BufferReader(contents[0])).names, wanted)
            result = TextTable(source, table, "row", range(1, table.num_rows + 1), others)
        else:
            result = _read_csv(source, contents[0], key, wanted)
    except UnicodeDecodeError:
        raise InputError(f"{source}: neither UTF-8 text nor Parquet. Save it as CSV UTF-8.") from None
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source}: {str(error).splitlines()[0][:300]}") from None
    names = result.table.column_names
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{source}: two columns are named {twice[0]}.")
    return result


def _plain_name(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


def _others(names: Sequence[str], wanted: Collection[str]) -> list[str]:
    return [name for name in names if _plain_name(name) and _plain_name(name) not in wanted]


def _read_parquet(content: bytes, wanted: Collection[str]) -> pa.Table:
    names = [name for name in pq.read_schema(pa.BufferReader(content)).names if _plain_name(name) in wanted]
    table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=names).read(names)
    return table.rename_columns([_plain_name(name) for name in table.column_names])


def _read_csv(source: str, content: bytes, key: str, wanted: Collection[str]) -> TextTable:
    # The header may stand under a title, and it shows which separator the file uses.
    lines = io.StringIO(content.decode("utf-8-sig")[:_LONGEST_HEADER], newline=None).readlines()[:_HEADER_LINES]
    headers = (
        (number, separator, [_plain_name(name) for name in next(csv.reader([line], delimiter=separator), [])])
        for number, line in enumerate(lines, 1)
        for separator in ",;\t|"
    )
    header = next((header for header in headers if key in header[2]), None)
    if header is None:
        return TextTable(source, pa.table({}), "line", ())
    number, separator, names = header
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content + b"\n\n"),
        pyarrow.csv.ReadOptions(column_names=names, skip_rows=number, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=lambda row: "error" if row.text.replace(separator, "").strip() else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    ).select([index for index, name in enumerate(names) if name in wanted])
    filled = np.any([pc.not_equal(pc.utf8_trim_whitespace(column), "").to_numpy() for column in table.columns], axis=0)
    return TextTable(source, table.filter(filled), "line", np.flatnonzero(filled) + number + 1, _others(names, wanted))
