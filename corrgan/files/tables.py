"""Tables in text, Excel and Parquet files, as header rows and columns of cells."""

import csv
import datetime
import gzip
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from corrgan.errors import InputError, notify
from corrgan.files.delimited import Bytes, first_lines, parse_blocks
from corrgan.files.layout import find_layout
from corrgan.files.numerals import NotANumberError, to_numbers
from corrgan.files.opening import choose, readable_as
from corrgan.matrix.entries import Array

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".1d", ".gz")
SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
_HEAD_LINES = 100
_FRENCH = re.compile(r"This file was created (by|using) .*database", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Whole numbers stay text until a reader asks, so that the ticker 0700 keeps its zero."""

    header: list[list[str]]
    columns: list[pa.ChunkedArray]
    decimal: str = "."
    french: bool = False
    rows_before: int = 0

    @cached_property
    def names(self) -> list[str]:
        """The header row that tells the columns apart best: not their groups, nor their units."""
        blank = [""] * len(self.columns)
        return max(self.header, key=lambda row: len(set(row) - {""}), default=blank)

    def text(self, position: int) -> pa.ChunkedArray:
        """A column as text, with null for blank cells."""
        text = pc.utf8_trim_whitespace(self.columns[position].cast(pa.string()))
        blank = pc.equal(text, "")
        return pc.if_else(blank, None, text) if pc.any(blank).as_py() else text

    def numbers(self, position: int) -> Array | None:
        """A column as float64, or None for one of words or dates. A mixture is refused."""
        column = self.columns[position]
        if pa.types.is_temporal(column.type):
            return None
        try:
            return to_numbers(column, self.decimal)
        except NotANumberError as stray:
            if stray.alone:
                return None
            raise InputError(
                f"column {self.names[position] or position + 1} holds "
                f"{column[stray.row].as_py()[:40]!r} in data row {self.rows_before + stray.row + 1}"
                f", which is not a number with the decimal mark {self.decimal!r}; "
                "correct or empty that cell"
            ) from None


def read_table(path: Path, **options: Any) -> Table:
    """A whole table. The options are those of `read_blocks`."""
    blocks = list(read_blocks(path, **options))
    parts = zip(*(block.columns for block in blocks), strict=True)
    return replace(blocks[0], columns=[_joined(column) for column in parts])


def read_blocks(
    path: Path, *, sheet: str | None = None, decimal: str | None = None, header: bool | None = None
) -> Iterator[Table]:
    """A table in blocks of rows, at least one, so that its length does not matter."""
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {decimal!r}")
    suffix = path.suffix.lower()
    if suffix in PARQUET_SUFFIXES:
        yield from _parquet_blocks(path)
    elif suffix in SHEET_SUFFIXES:
        yield from _text_blocks(_sheet_as_text(path, sheet), decimal, header)
    else:
        opener = gzip.open if suffix == ".gz" else open
        with readable_as("UTF-8 text"), opener(path, "rb") as file:
            yield from _text_blocks(file, decimal, header)


def sheet_cells(path: Path, sheet: str | None) -> list[list[str]]:
    """The rows of the named sheet, or of the only one that is no mere note, as text."""
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file, readable_as("a spreadsheet"):
        book = CalamineWorkbook.from_filelike(file)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
        tables = [name for name, cells in sheets.items() if cells.width > 1] or list(sheets)
        rows = sheets[choose("sheet", tables, sheet)].to_python()
    return [[_cell_as_text(cell) for cell in row] for row in rows]


def _joined(parts: tuple[pa.ChunkedArray, ...]) -> pa.ChunkedArray:
    if len({part.type for part in parts}) > 1:
        parts = tuple(part.cast(pa.string()) for part in parts)
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)


def _text_blocks(file: Bytes, decimal: str | None, has_header: bool | None) -> Iterator[Table]:
    head = list(io.StringIO(first_lines(file).decode("utf-8-sig"), newline=None))
    layout = find_layout(head[:_HEAD_LINES], decimal, has_header)
    table = Table(layout.header, [], layout.decimal, french=bool(_FRENCH.search(layout.title)))
    body = "".join(head[layout.first_line :])
    if table.french:  # further tables of other weights and periods follow a blank line
        body, *rest = re.split(
            r"\n[\s,;]*\n(?= *[A-Za-z,])",
            body + file.read().decode().replace("\r\n", "\n"),
            maxsplit=1,
        )
        if rest and re.search(r"^ *\d{4}", rest[0], re.MULTILINE):
            notify(f"read only the file's first table: {layout.title.splitlines()[-1].strip()}")
    for block in parse_blocks(body.encode(), file, layout):
        yield replace(table, columns=block.columns)
        table = replace(table, rows_before=table.rows_before + block.num_rows)


def _sheet_as_text(path: Path, sheet: str | None) -> Bytes:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(sheet_cells(path, sheet))
    return io.BytesIO(text.getvalue().encode())


def _cell_as_text(cell: object) -> str:
    if isinstance(cell, datetime.date):
        return cell.isoformat()
    return str(cell).removesuffix(".0") if isinstance(cell, float) else " ".join(str(cell).split())


def _parquet_blocks(path: Path) -> Iterator[Table]:
    import pyarrow.parquet

    with readable_as("Parquet"), pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
        if not file.metadata.num_rows:
            raise InputError("the table has no rows")
        rows = 0
        for batch in file.iter_batches():
            # pandas restores the index and the header rows that it stored.
            frame = batch.to_pandas()
            indexed = (batch.schema.pandas_metadata or {}).get("index_columns", [])
            if any(isinstance(index, str) for index in indexed):
                names = [name or "" for name in frame.index.names]
                frame = frame.reset_index(names=names, allow_duplicates=True)
            levels = map(frame.columns.get_level_values, range(frame.columns.nlevels))
            header = [[str(name).strip() for name in level] for level in levels]
            yield Table(header, [_arrow(cells) for _, cells in frame.items()], rows_before=rows)
            rows += len(frame)


def _arrow(cells: Any) -> pa.ChunkedArray:
    if cells.dtype.kind in "iufM":
        return pa.chunked_array(pa.array(cells))
    return pa.chunked_array(pa.array(cells.astype("string"))).cast(pa.string())
