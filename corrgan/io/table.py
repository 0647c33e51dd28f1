"""A table from text, Excel or Parquet, as header rows and Arrow's columns of cells."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corrgan.caching import cached_property
from corrgan.errors import InputError, notify
from corrgan.io.columns import plain, positions_of, require_no_total
from corrgan.io.delimited import as_array, parse
from corrgan.io.grid import Grid
from corrgan.io.header import header_of_series
from corrgan.io.layout import UNSET, Layout
from corrgan.io.lines import as_lines, opened, rest_of
from corrgan.io.numerals import MISSING, cell_kind, to_number
from corrgan.io.opening import PARQUET_SUFFIXES, readable_as, refuse_options
from corrgan.io.presets import NO_PRESET, Preset, preset_for
from corrgan.matrix.entries import Array

BLOCK_BYTES = 2**23
_OF_TEXT = ("key", "separator", "decimal", "header")
_STAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d")
_FLOAT = pa.float64()


class Column:
    """Whole numbers stay text until a reader asks, so that the ticker 0700 keeps its zero.

    Attributes:
        title: What the header has above it, which may be nothing.
        name: That, or else its number.
        word: The title without its case, spacing and unit.
        is_float: Whether its cells are float64 already.
    """

    def __init__(self, table: "Table", position: int) -> None:
        self.position, self.cells = position, table.cells.column(position)
        self.title, self.name = table.names[position], table.name(position)
        self.word, self.is_float = plain(self.title), self.cells.type.equals(_FLOAT)
        self._mark, self._rows_before = table.layout.decimal or ".", table.rows_before

    @cached_property
    def blanks(self) -> NDArray[np.bool_]:
        if (cells := self.cells).type != pa.string():
            return cells.is_null().to_numpy() if cells.null_count else np.zeros(len(cells), bool)
        return pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(True).to_numpy()

    @property
    def is_empty(self) -> bool:
        return bool(self.blanks.all())

    @cached_property
    def first_cells(self) -> list[str]:
        """A few that are not blank, unless they are floats."""
        return [] if self.is_float else _as_text(self.cells[:1000]).drop_null()[:9].to_pylist()

    def mostly(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(cell)) for cell in self.first_cells) > len(self.first_cells)

    @property
    def holds_dates(self) -> bool:
        return self.mostly(lambda cell: cell_kind(cell) == "date")

    @cached_property
    def is_text(self) -> bool:
        """Whether it holds words or dates, and no number, with or without a unit."""
        if self.is_float:
            return False
        kinds = set(map(cell_kind, self.first_cells))
        if "number" not in kinds and kinds != {"date"}:
            cells = self.labels.categories[:1000].tolist()
            kinds = {cell_kind(re.sub(r"(?<=\d) \D+$", "", cell)) for cell in cells}
        return "number" not in kinds and bool(kinds - {None})

    @cached_property
    def text(self) -> pa.ChunkedArray:
        """With null for blank cells."""
        return _as_text(self.cells)

    @cached_property
    def labels(self) -> pd.Categorical:
        """Its texts in the order in which they come, and each row's number among them."""
        column = self.cells.dictionary_encode(null_encoding="encode").combine_chunks()
        codes, texts = pd.factorize(_as_text(column.dictionary).to_pandas())
        return pd.Categorical.from_codes(codes[column.indices.to_numpy()], texts, validate=False)

    @cached_property
    def known(self) -> Array | None:
        """Its finite values; None if it holds a word, as labels such as 7203, AAPL do."""
        if self.is_text:
            return None
        values, words = self._parsed()
        return None if words else values[np.isfinite(values)]

    def numbers(self) -> Array:
        """With NaN for what is missing. A word is refused."""
        if self.is_text:
            raise InputError(f"column {self.name} holds text; choose columns of numbers")
        values, words = self._parsed()
        # Among fractions, SAS, Stata and CRSP write a letter for why a value is missing.
        codes = r"[A-Z]|\.[A-Za-z]" if words and (np.nan_to_num(values) % 1).any() else ""
        if stray := next((cell for cell in words if not re.fullmatch(codes, cell)), None):
            raise InputError(
                f"column {self.name} holds {stray[:40]!r} in data row "
                f"{self._rows_before + pc.index(self.text, stray).as_py() + 1}, which is "
                f"not a number with the decimal mark {self._mark!r}; correct or empty that cell"
            )
        if words:
            notify(f"took the codes {', '.join(words)} in column {self.name} as missing")
        return values

    def _parsed(self) -> tuple[Array, list[str]]:
        """With NaN for the words, and those words. Arrow takes the columns of bare numbers."""
        if self.is_float or self._mark == ".":
            with suppress(pa.ArrowInvalid):
                return self.cells.cast(_FLOAT).to_numpy(), []
        text = _as_text(self.cells)
        text = pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)), None, text)
        with suppress(pa.ArrowInvalid):
            if self._mark == "." or not pc.any(pc.match_substring(text, ".")).as_py():
                return pc.replace_substring(text, self._mark, ".").cast(_FLOAT).to_numpy(), []
        spellings = text.unique()
        numbers = {cell: to_number(cell or "", self._mark) for cell in spellings.to_pylist()}
        values = np.array(list(numbers.values()), np.float64)[pc.index_in(text, spellings)]
        return values, [cell for cell, number in numbers.items() if number is None]


Columns = list[Column]


@dataclass(frozen=True)
class Table:
    cells: pa.Table
    header: list[list[str]]
    layout: Layout = UNSET
    preset: Preset = NO_PRESET
    rows_before: int = 0

    def __len__(self) -> int:
        return self.cells.num_rows

    @cached_property
    def names(self) -> list[str]:
        """The header row that tells the columns apart best: not their groups, nor their units."""
        blank = [""] * self.cells.num_columns
        return max(self.header, key=lambda row: len(set(row) - {""}), default=blank)

    @cached_property
    def columns(self) -> Columns:
        return [Column(self, j) for j in range(len(self.names))]

    def name(self, position: int) -> str:
        return self.names[position] or str(position + 1)

    def column(self, name: object, option: str) -> Column:
        """The one that an option names."""
        names = [column.name for column in self.columns]
        alike = [own for own in names if plain(own) == plain(name) != ""]
        return self.columns[positions_of(alike if len(alike) == 1 else [name], names, option)[0]]

    def select(self, positions: list[int], names: list[str]) -> "Table":
        return replace(self, cells=self.cells.select(positions), header=[names])

    def numbers(self, position: int) -> Array | None:
        return None if (column := self.columns[position]).is_text else column.numbers()

    def array(self, positions: Sequence[int]) -> Array:
        columns = [self.columns[j] for j in positions]
        return values_of(columns) if columns else np.empty((len(self), 0))

    def require_no_totals(self) -> None:
        for column in self.columns:
            if column.is_text:
                require_no_total(column.text.to_pylist())


def titled(columns: Columns, *words: str) -> Columns:
    """Those under one of these words, in the order of the words."""
    found = (column for column in columns if column.word in words)
    return sorted(found, key=lambda column: words.index(column.word))


def values_of(columns: Columns) -> Array:
    """Their numbers, as one time-by-variable array."""
    cells = [each.cells if each.is_float else pa.array(each.numbers()) for each in columns]
    return as_array(pa.table(cells, [""] * len(cells)))


def row_keys(columns: Columns) -> NDArray[np.integer]:
    """A number from 0 up for each set of labels in these columns; -1 where one is blank."""
    keys = columns[0].labels.codes.astype(np.intp)
    for labels in (column.labels for column in columns[1:]):
        known = (keys >= 0) & (labels.codes >= 0)
        keys = np.where(known, keys * len(labels.categories) + labels.codes, -1)
        keys[known] = pd.factorize(keys[known])[0]
    return keys


def key_count(columns: Columns) -> int:
    return int(row_keys(columns).max(initial=-1)) + 1


def _as_text(cells: Any) -> Any:
    text = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    blank = pc.equal(text, "")
    return pc.if_else(blank, None, text) if pc.any(blank).as_py() else text


def read_table(path: Path, given: Layout = UNSET) -> Table:
    (table,) = read_blocks(path, given, whole=True)
    return table


def read_blocks(path: Path, given: Layout = UNSET, whole: bool = False) -> Iterator[Table]:
    """A table in blocks of rows, at least one, so that its length does not matter."""
    if path.suffix.lower() in PARQUET_SUFFIXES:
        refuse_options("a Parquet file", **{name: getattr(given, name) for name in _OF_TEXT})
        yield from _parquet_blocks(path, whole)
        return
    with opened(path, given.key) as file:
        # Enough to find the header: a few pages, or a few dozen lines of a wide table.
        start = file.read(2**16) + b"".join(islice(file, 24))
        if (preset := preset_for(path, start[:2000])).rewrite:
            start = preset.rewrite("\n".join((start + file.read()).decode().splitlines())).encode()
        grid = Grid(path, given, lines := as_lines(start))
        header, first = header_of_series(grid, given.header)
        layout = grid.layout("a header" if header else "no header", header=bool(header))
        types = _types(grid, first, given)
        body, rows = b"".join(lines[grid.places[first] :]), 0
        data = rest_of(file, body) if whole else body + file.read(BLOCK_BYTES) + file.readline()
        while data:
            cells = parse(data, grid.separator, grid.mark, types)
            yield Table(cells, header, layout, preset, rows)
            rows, data = rows + len(cells), file.read(BLOCK_BYTES) + file.readline()


def _types(grid: Grid, first: int, given: Layout) -> list[str]:
    """Only fractions, or the blanks of a late column, are sure to be no labels such as 0700."""
    fraction = re.compile(rf"(-?\d*\{grid.mark}\d+([eE][-+]?\d+)?)?")
    last = [row for row in grid.head[first:] if len(row) == grid.width(first)] or [grid.row(first)]
    stamps = "string" if given.date_format else "timestamp[us]"
    return [
        "double" if fraction.fullmatch(cell) else stamps if _STAMP.fullmatch(cell) else "string"
        for cell in last[-1]
    ]


def _parquet_blocks(path: Path, whole: bool) -> Iterator[Table]:
    import pyarrow.parquet

    pa.array(pd.array([], "period[D]"))  # until pandas has shown Arrow a period, it reads numbers
    with readable_as("Parquet"), pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
        if not file.metadata.num_rows:
            raise InputError("the table has no rows")
        # A range is stored as its bounds, which pandas applies only to the whole table.
        indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        stored = any(isinstance(index, str) or index["name"] for index in indexes)
        ranged, rows = stored and not isinstance(indexes[0], str), 0
        for batch in [file.read()] if whole or ranged else file.iter_batches():
            frame = batch.to_pandas()
            if stored:
                unnamed = "time" if frame.index.dtype.kind == "m" else ""
                names = [name or unnamed for name in frame.index.names]
                frame = frame.reset_index(names=names, allow_duplicates=True)
            levels = map(frame.columns.get_level_values, range(frame.columns.nlevels))
            header = [[str(name).strip() for name in level] for level in levels]
            columns = {str(j): _arrow(cells) for j, (_, cells) in enumerate(frame.items())}
            yield Table(pa.table(columns), header, rows_before=rows)
            rows += len(frame)


def _arrow(cells: Any) -> pa.Array:
    if cells.dtype.kind == "M":
        return pa.array(cells)
    if cells.dtype.kind in "iufm":
        numbers = cells.dt.total_seconds() if cells.dtype.kind == "m" else cells
        return pa.array(numbers).cast(_FLOAT, safe=False)
    return pa.array(cells.astype("string")).cast(pa.string())
