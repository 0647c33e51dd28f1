"""Tables in text, Excel and Parquet files, as header rows and columns of cells."""

import csv
import datetime
import gzip
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from corrgan.errors import InputError, notify
from corrgan.files.delimited import Bytes, first_lines, parse_blocks
from corrgan.files.layout import find_layout
from corrgan.files.opening import PARQUET_SUFFIXES, SHEET_SUFFIXES, choose, readable_as
from corrgan.files.table import Table, joined

_PLAIN_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".1d")
TEXT_SUFFIXES = (*_PLAIN_SUFFIXES, ".gz")
_HEAD_LINES = 100
_FRENCH = re.compile(r"This file was created (by|using) .*database", re.IGNORECASE)


def read_table(path: Path, **options: Any) -> Table:
    """A whole table. The options are those of `read_blocks`."""
    return joined(read_blocks(path, **options), _expected_rows(path))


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


def _expected_rows(path: Path) -> int:
    """The lines in a plain text file. Counting them is far cheaper than growing the table."""
    if path.suffix.lower() not in _PLAIN_SUFFIXES or not path.is_file():
        return 0
    with path.open("rb") as file:
        pieces = iter(partial(file.read, 2**18), b"")
        counts = (np.count_nonzero(np.frombuffer(piece, "u1") == ord("\n")) for piece in pieces)
        return 1 + int(sum(counts))


def _text_blocks(file: Bytes, decimal: str | None, has_header: bool | None) -> Iterator[Table]:
    head = list(io.StringIO(first_lines(file).decode("utf-8-sig"), newline=None))
    layout = find_layout(head[:_HEAD_LINES], decimal, has_header)
    french = bool(_FRENCH.search(layout.title))
    body = "".join(head[layout.first_line :])
    if french:  # further tables of other weights and periods follow a blank line
        body, *rest = re.split(
            r"\n[\s,;]*\n(?= *[A-Za-z,])",
            body + file.read().decode().replace("\r\n", "\n"),
            maxsplit=1,
        )
        if rest and re.search(r"^ *\d{4}", rest[0], re.MULTILINE):
            notify(f"read only the file's first table: {layout.title.splitlines()[-1].strip()}")
    rows = 0
    for block in parse_blocks(body.encode(), file, layout):
        yield Table(block.values, block.unread, layout.header, layout.decimal, french, rows)
        rows += block.values.shape[1]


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
            columns = [_arrow(cells) for _, cells in frame.items()]
            block = Table.from_arrow(pa.table(columns, names=[""] * len(columns)))
            yield replace(block, header=header, rows_before=rows)
            rows += len(frame)


def _arrow(cells: Any) -> pa.Array:
    if cells.dtype.kind == "M":
        return pa.array(cells)
    if cells.dtype.kind in "iuf":
        return pa.array(cells).cast(pa.float64(), safe=False)
    return pa.array(cells.astype("string")).cast(pa.string())
