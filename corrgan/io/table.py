"""A table from text, Excel or Parquet, as header rows and Arrow's columns of cells."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import wraps
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corrgan.caching import cached_property
from corrgan.errors import InputError, notify
from corrgan.io.cells import as_lines, opened, rest_of
from corrgan.io.columns import from_text, plain, positions_of, require_no_total
from corrgan.io.delimited import as_array, parse
from corrgan.io.grid import Grid, split
from corrgan.io.head import find_head
from corrgan.io.layout import UNSET, Layout
from corrgan.io.numerals import MISSING, cell_kind, to_number
from corrgan.io.opening import PARQUET_SUFFIXES, readable_as, refuse_options
from corrgan.io.presets import Preset, preset_for
from corrgan.matrix.entries import Array

BLOCK_BYTES = 2**23
_OF_TEXT = ("key", "separator", "decimal", "header")
_STAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d")
_FLOAT = pa.float64()

T = TypeVar("T")


def _remembered(method: Callable[["Table", int], T]) -> Callable[["Table", int], T]:
    @wraps(method)
    def remembering(table: "Table", position: int) -> T:
        if (key := (method.__name__, position)) not in table.memory:
            table.memory[key] = method(table, position)
        return table.memory[key]

    return remembering


@dataclass(frozen=True)
class Table:
    """Whole numbers stay text until a reader asks, so that the ticker 0700 keeps its zero."""

    cells: pa.Table
    header: list[list[str]]
    layout: Layout = UNSET
    preset: Preset = field(default_factory=Preset)
    rows_before: int = 0
    memory: dict[tuple[str, int], Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return self.cells.num_rows

    @cached_property
    def names(self) -> list[str]:
        """The header row that tells the columns apart best: not their groups, nor their units."""
        blank = [""] * self.cells.num_columns
        return max(self.header, key=lambda row: len(set(row) - {""}), default=blank)

    @cached_property
    def words(self) -> list[str]:
        return list(map(plain, self.names))

    @cached_property
    def spelled(self) -> set[int]:
        """The columns that are not float64 yet."""
        return {j for j, kind in enumerate(self.cells.schema.types) if not kind.equals(_FLOAT)}

    def name(self, position: int) -> str:
        return self.names[position] or str(position + 1)

    def position(self, name: object, option: str) -> int:
        """Of the column that an option names. A nameless one goes by its number."""
        names = list(map(self.name, range(len(self.names))))
        alike = [own for own in names if plain(own) == plain(name) != ""]
        return positions_of(alike if len(alike) == 1 else [name], names, option)[0]

    def select(self, positions: list[int], names: list[str]) -> "Table":
        return replace(self, cells=self.cells.select(positions), header=[names])

    def blanks(self, position: int) -> NDArray[np.bool_]:
        if (cells := self.cells[position]).type != pa.string():
            return cells.is_null().to_numpy() if cells.null_count else np.zeros(len(self), bool)
        return pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(True).to_numpy()

    def is_empty(self, position: int) -> bool:
        return bool(self.blanks(position).all())

    @_remembered
    def first_cells(self, position: int) -> list[str]:
        """A few that are not blank, of a column that is no plain numbers."""
        if position not in self.spelled:
            return []
        return _as_text(self.cells[position][:1000]).drop_null()[:9].to_pylist()

    def mostly(self, position: int, test: Callable[[str], object]) -> bool:
        cells = self.first_cells(position)
        return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)

    def holds_dates(self, position: int) -> bool:
        return self.mostly(position, lambda cell: cell_kind(cell) == "date")

    @_remembered
    def is_text(self, position: int) -> bool:
        """Whether a column holds words or dates, and no number, with or without a unit."""
        kinds = set(map(cell_kind, self.first_cells(position)))
        if position in self.spelled and "number" not in kinds and kinds != {"date"}:
            cells = _as_text(self.cells[position].unique()[:1000]).drop_null().to_pylist()
            kinds = {cell_kind(re.sub(r"(?<=\d) \D+$", "", cell)) for cell in cells}
        return "number" not in kinds and bool(kinds - {None})

    @_remembered
    def text(self, position: int) -> pa.ChunkedArray:
        """A column as text, with null for blank cells."""
        return _as_text(self.cells[position])

    @_remembered
    def labels(self, position: int) -> pd.Categorical:
        """A column's texts in the order in which they come, and each row's number among them."""
        column = self.cells[position].dictionary_encode(null_encoding="encode").combine_chunks()
        codes, texts = pd.factorize(_as_text(column.dictionary).to_pandas())
        return pd.Categorical.from_codes(codes[column.indices.to_numpy()], texts, validate=False)

    def keys(self, positions: list[int]) -> NDArray[np.intp]:
        """A number from 0 up for each set of labels in these columns; -1 where one is blank."""
        keys = np.zeros(len(self), np.intp)
        for n, labels in enumerate(map(self.labels, positions)):
            known = (keys >= 0) & (labels.codes >= 0)
            keys = np.where(known, keys * len(labels.categories) + labels.codes, -1)
            if n:
                keys[known] = pd.factorize(keys[known])[0]
        return keys

    def distinct(self, positions: list[int]) -> int:
        return int(self.keys(positions).max(initial=-1)) + 1

    def numbers(self, position: int) -> Array | None:
        """A column as float64, or None for one of words or dates. A mixture is refused."""
        if self.is_text(position):
            return None
        values, words = self._parsed(position)
        # Among fractions, SAS, Stata and CRSP write a letter for why a value is missing.
        codes = r"[A-Z]|\.[A-Za-z]" if words and (np.nan_to_num(values) % 1).any() else ""
        if stray := next((cell for cell in words if not re.fullmatch(codes, cell)), None):
            raise InputError(
                f"column {self.name(position)} holds {stray[:40]!r} in data row "
                f"{self.rows_before + pc.index(self.text(position), stray).as_py() + 1}, which is "
                f"not a number with the decimal mark {self._mark!r}; correct or empty that cell"
            )
        if words:
            notify(f"took the codes {', '.join(words)} in column {self.name(position)} as missing")
        return values

    @_remembered
    def known(self, position: int) -> Array | None:
        """A column's finite values; None if it holds a word, as labels such as 7203, AAPL do."""
        if self.is_text(position):
            return None
        values, words = self._parsed(position)
        return None if words else values[np.isfinite(values)]

    def array(self, positions: list[int]) -> Array:
        """Columns of numbers as one time-by-variable array."""
        cells = self.cells.select(positions)
        if not self.spelled.isdisjoint(positions):
            columns = cells.columns
            for n, j in enumerate(positions):
                if j in self.spelled and (numbers := self.numbers(j)) is None:
                    raise InputError(f"column {self.name(j)} holds text; choose columns of numbers")
                columns[n] = pa.array(numbers) if j in self.spelled else columns[n]
            cells = pa.table(columns, cells.column_names)
        return as_array(cells)

    def require_no_totals(self) -> None:
        for j in filter(self.is_text, sorted(self.spelled)):
            require_no_total(self.text(j).to_pylist())

    @property
    def _mark(self) -> str:
        return self.layout.decimal or "."

    def _parsed(self, position: int) -> tuple[Array, list[str]]:
        """With NaN for the words, and those words. Arrow takes the columns of bare numbers."""
        column = self.cells[position]
        if position not in self.spelled or self._mark == ".":
            with suppress(pa.ArrowInvalid):
                return column.cast(_FLOAT).to_numpy(), []
        text = _as_text(column)
        text = pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)), None, text)
        with suppress(pa.ArrowInvalid):
            if self._mark == "." or not pc.any(pc.match_substring(text, ".")).as_py():
                return pc.replace_substring(text, self._mark, ".").cast(_FLOAT).to_numpy(), []
        spellings = text.unique()
        numbers = {cell: to_number(cell or "", self._mark) for cell in spellings.to_pylist()}
        values = np.array(list(numbers.values()), np.float64)[pc.index_in(text, spellings)]
        return values, [cell for cell, number in numbers.items() if number is None]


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
        if (first := find_head(grid, given.header).first) is None or first == len(grid):
            raise InputError(
                "found no rows of numbers; expected a table with a column per variable"
                if len(grid)
                else "the file is empty"
            )
        while (
            first
            and "nan" in (row := [*map(str.lower, grid.row(first - 1))])
            and not any(map(cell_kind, row))
        ):
            first -= 1  # before any variable has a value, as in the first row of returns
        header = [] if given.header is False else _header(grid, first)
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


def _header(grid: Grid, first: int) -> list[list[str]]:
    """The rows that stand right above the data and are as wide, as yfinance has three."""
    header, data = list[list[str]](), grid.row(first)
    for line in (line.decode().rstrip("\r\n") for line in reversed(grid.lines[:first])):
        if line.count('"') % 2 and not line.startswith("#"):
            raise InputError(f"a quoted cell spans several lines at {line[:60]!r}; put it on one")
        row = split(line.removeprefix("#"), grid.separator)
        if grid.separator == " " and len(row) >= len(
            data
        ):  # names such as Lo 30 are set wider apart
            wider = re.split(r"\s\s+", line.removeprefix("#").strip())
            row = wider if len(_fitted(wider, data)) == len(data) and '"' not in line else row
        if len(row := _fitted(row, data)) == len(data):
            header.insert(0, [from_text(cell.removeprefix("#")) for cell in row])
        elif header or len(row) <= 1 or line.startswith("#"):
            break
        else:
            raise InputError(
                f"the line {line[:60]!r} has {len(row)} cells, but the row below it has "
                f"{len(data)}; give every column a name, or remove that line"
            )
    # Only a name above most columns makes a header: a spreadsheet pads its titles too.
    named = any(2 * sum(map(bool, row)) >= sum(map(bool, data)) for row in header)
    return header if named else []


def _fitted(row: list[str], data: list[str]) -> list[str]:
    """A header row without the ways in which writers make it a cell longer or shorter."""
    if len(row) > len(data) and not any(row[len(data) :]):
        return row[: len(data)]
    if len(row) != len(data) - 1 or len(row) < 2:
        return row
    if not data[-1]:
        return [*row, ""]
    # R writes no name above its row names, nor Ken French above his dates.
    labels = re.fullmatch(r"1|(19|20)\d\d[01]\d(\d\d)?", data[0]) or cell_kind(data[0]) != "number"
    return ["", *row] if labels else row


def _parquet_blocks(path: Path, whole: bool) -> Iterator[Table]:
    import pyarrow.parquet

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
