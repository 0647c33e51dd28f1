"""A table of series, from text, Excel or Parquet, as header rows and columns of cells."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corrgan.errors import InputError, notify
from corrgan.io.cells import as_lines, opened
from corrgan.io.delimited import parse_blocks
from corrgan.io.dialects import FRENCH, ROI_STATS, first_french_table, roi_stats_table
from corrgan.io.layout import find_layout
from corrgan.io.numerals import GROUPING, MISSING, NUMBER, SIGNS, cell_kind, to_number
from corrgan.io.opening import PARQUET_SUFFIXES, readable_as, refuse_options
from corrgan.matrix.entries import Array

_FLOAT = pa.float64()


@dataclass(frozen=True)
class Table:
    """Whole numbers stay text until a reader asks, so that the ticker 0700 keeps its zero."""

    cells: pa.Table
    header: list[list[str]]
    decimal: str = "."
    french: bool = False
    rows_before: int = 0
    _is_text: dict[int, bool] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return self.cells.num_rows

    @cached_property
    def columns(self) -> list[pa.ChunkedArray]:
        return self.cells.columns

    @cached_property
    def names(self) -> list[str]:
        """The header row that tells the columns apart best: not their groups, nor their units."""
        blank = [""] * len(self.columns)
        return max(self.header, key=lambda row: len(set(row) - {""}), default=blank)

    @cached_property
    def spelled(self) -> set[int]:
        """The columns that are not float64 yet."""
        return {j for j, kind in enumerate(self.cells.schema.types) if not kind.equals(_FLOAT)}

    def name(self, position: int) -> str:
        return self.names[position] or str(position + 1)

    def is_empty(self, position: int) -> bool:
        return self.columns[position].null_count == len(self)

    def is_text(self, position: int) -> bool:
        """Whether a column holds words or dates, and no number, with or without a unit."""
        if position in self.spelled and position not in self._is_text:
            self._is_text[position] = _is_text(self.columns[position])
        return self._is_text.get(position, False)

    def text(self, position: int) -> pa.ChunkedArray:
        """A column as text, with null for blank cells."""
        text = pc.utf8_trim_whitespace(self.columns[position].cast(pa.string()))
        blank = pc.equal(text, "")
        return pc.if_else(blank, None, text) if pc.any(blank).as_py() else text

    def numbers(self, position: int) -> Array | None:
        """A column as float64, or None for one of words or dates. A mixture is refused."""
        if position not in self.spelled:
            return self.columns[position].to_numpy()
        if self.is_text(position):
            return None
        if self.decimal == ".":
            with suppress(pa.ArrowInvalid):
                return self.columns[position].cast(_FLOAT).to_numpy()
        text = self.text(position)
        text = pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)), None, text)
        with suppress(pa.ArrowInvalid):
            return _formatted_numbers(text, self.decimal)
        return self._spelled_numbers(position, text.fill_null(""))

    def array(self, positions: list[int]) -> Array:
        """Columns of numbers as one time-by-variable array."""
        values = np.empty((len(positions), len(self)))
        for row, position in zip(values, positions, strict=True):
            if (numbers := self.numbers(position)) is None:
                raise InputError(
                    f"column {self.name(position)} holds text; choose columns of numbers"
                )
            row[:] = numbers
        return values.T

    def select(self, positions: list[int], names: list[str]) -> "Table":
        return replace(self, cells=self.cells.select(positions), header=[names])

    def _spelled_numbers(self, position: int, text: pa.ChunkedArray) -> Array:
        spellings = text.unique()
        numbers = {cell: to_number(cell, self.decimal) for cell in spellings.to_pylist()}
        values = np.array(list(numbers.values()), np.float64)
        words = [cell for cell, number in numbers.items() if number is None]
        # Among fractions, SAS, Stata and CRSP write a letter for why a value is missing.
        codes = r"[A-Z]|\.[A-Za-z]" if (np.nan_to_num(values) % 1).any() else ""
        if stray := next((cell for cell in words if not re.fullmatch(codes, cell)), None):
            raise InputError(
                f"column {self.name(position)} holds {stray[:40]!r} in data row "
                f"{self.rows_before + pc.index(text, stray).as_py() + 1}, which is not a number "
                f"with the decimal mark {self.decimal!r}; correct or empty that cell"
            )
        if words:
            notify(f"took the codes {', '.join(words)} in column {self.name(position)} as missing")
        return values[pc.index_in(text, spellings).to_numpy()]


def read_table(path: Path, **options: Any) -> Table:
    """A whole table. The options are those of `read_blocks`."""
    blocks = list(read_blocks(path, **options))
    parts = [block.cells for block in blocks]
    try:
        cells = pa.concat_tables(parts)
    except pa.ArrowInvalid:  # one cell such as n/a leaves its block as text, beside numbers
        text = pa.schema((name, pa.string()) for name in parts[0].column_names)
        cells = pa.concat_tables(part.cast(text) for part in parts)
    pa.default_memory_pool().release_unused()  # the parser's, as large again as the cells
    return replace(blocks[0], cells=cells)


def read_blocks(
    path: Path, *, sheet: str | None = None, decimal: str | None = None, header: bool | None = None
) -> Iterator[Table]:
    """A table in blocks of rows, at least one, so that its length does not matter."""
    parquet, rows = path.suffix.lower() in PARQUET_SUFFIXES, 0
    if parquet:
        refuse_options("a Parquet file", key=sheet, decimal=decimal, header=header)
    for block in _parquet_blocks(path) if parquet else _text_blocks(path, sheet, decimal, header):
        yield replace(block, rows_before=rows)
        rows += len(block)


def _formatted_numbers(text: pa.ChunkedArray, mark: str) -> Array:
    """The commonest spellings, many times faster than cell by cell. Raises on any other."""
    bare = text
    if pc.any(pc.match_substring_regex(text, f"[{SIGNS}{GROUPING[mark]}]")).as_py():
        bare = pc.utf8_trim(text, SIGNS + " ")
        if not pc.all(pc.match_substring_regex(bare, f"^{NUMBER[mark].pattern}$")).as_py():
            raise pa.ArrowInvalid("a rarer spelling")
        bare = pc.replace_substring_regex(bare, f"[{GROUPING[mark]}]", "")
    values = pc.replace_substring(bare, mark, ".").cast(_FLOAT)
    return pc.if_else(pc.match_substring(text, "%"), pc.divide(values, 100.0), values).to_numpy()


def _is_text(column: pa.ChunkedArray) -> bool:
    if column.type != pa.string():
        return True
    kinds = set(map(cell_kind, column[:3].drop_null().to_pylist()))
    if "number" in kinds or kinds == {"date"}:
        return "number" not in kinds
    cells = column.unique().drop_null()[:1000].to_pylist()
    kinds = {cell_kind(re.sub(r"(?<=\d) \D+$", "", cell)) for cell in cells}
    return "number" not in kinds and bool(kinds - {None})


def _text_blocks(
    path: Path, sheet: str | None, decimal: str | None, has_header: bool | None
) -> Iterator[Table]:
    with opened(path, sheet) as file:
        # Enough to find the layout: a few pages, or a few dozen lines of a wide table.
        start = file.read(2**16) + b"".join(islice(file, 24))
        head = as_lines(roi_stats_table(start + file.read()) if ROI_STATS.match(start) else start)
        layout = find_layout(head, decimal, has_header)
        body, french = "".join(head[layout.first_line :]), bool(FRENCH.search(layout.title))
        header = layout.header[-1:] if french else layout.header
        if french:
            body = first_french_table(body + "".join(as_lines(file.read())), layout.title)
        for block in parse_blocks(body.encode(), file, layout):
            yield Table(block, header, layout.decimal, french)


def _parquet_blocks(path: Path) -> Iterator[Table]:
    import pyarrow.parquet

    with readable_as("Parquet"), pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
        if not file.metadata.num_rows:
            raise InputError("the table has no rows")
        # A range is stored as its bounds, which pandas applies only to the whole table.
        indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        stored = any(isinstance(index, str) or index["name"] for index in indexes)
        ranged = stored and not isinstance(indexes[0], str)
        for batch in [file.read()] if ranged else file.iter_batches():
            frame = batch.to_pandas()
            if stored:
                unnamed = "time" if frame.index.dtype.kind == "m" else ""
                names = [name or unnamed for name in frame.index.names]
                frame = frame.reset_index(names=names, allow_duplicates=True)
            levels = map(frame.columns.get_level_values, range(frame.columns.nlevels))
            header = [[str(name).strip() for name in level] for level in levels]
            columns = {str(j): _arrow(cells) for j, (_, cells) in enumerate(frame.items())}
            yield Table(pa.table(columns), header)


def _arrow(cells: Any) -> pa.Array:
    if cells.dtype.kind == "M":
        return pa.array(cells)
    if cells.dtype.kind in "iufm":
        numbers = cells.dt.total_seconds() if cells.dtype.kind == "m" else cells
        return pa.array(numbers).cast(_FLOAT, safe=False)
    return pa.array(cells.astype("string")).cast(pa.string())
