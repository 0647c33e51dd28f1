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
from corrgan.io.cells import SEPARATORS, as_lines, opened, rest_of
from corrgan.io.columns import plain, positions_of
from corrgan.io.delimited import as_array, parse
from corrgan.io.head import Head, find_head
from corrgan.io.numerals import MISSING, cell_kind, to_number
from corrgan.io.opening import PARQUET_SUFFIXES, readable_as, refuse_options
from corrgan.io.presets import Preset, preset_for
from corrgan.io.readings import Reading
from corrgan.matrix.entries import Array

BLOCK_BYTES = 2**23
_FLOAT = pa.float64()
_SUMMARIES = ("total", "totals", "grandtotal", "sum", "mean", "average")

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
    head: Head | None = None  # None for Parquet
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

    @property
    def reading(self) -> Reading:
        """Of the file's syntax."""
        if not self.head:
            return Reading()
        words = [
            self.preset.name,
            SEPARATORS[self.head.separator],
            "a header" if self.head.header else "no header",
        ]
        options = {"decimal": self.head.decimal, "header": bool(self.head.header)}
        return Reading(", ".join(filter(None, words)), options)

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
            return cells.is_null().to_numpy()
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
        """A row of totals would pass for one huge observation."""
        for j in filter(self.is_text, sorted(self.spelled)):
            cells = self.text(j).drop_null()
            last = cells[-1].as_py()
            # A word that comes earlier too is a value, such as the rating "average".
            if plain(last) in _SUMMARIES and last not in cells[:-1].unique().to_pylist():
                raise InputError(f"the last row, {last}, sums up the others; remove it")

    @property
    def _mark(self) -> str:
        return self.head.decimal if self.head else "."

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


def read_table(path: Path, **options: Any) -> Table:
    """A whole table. The options are those of `read_blocks`."""
    (table,) = read_blocks(path, whole=True, **options)
    return table


def read_blocks(
    path: Path,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    whole: bool = False,
) -> Iterator[Table]:
    """A table in blocks of rows, at least one, so that its length does not matter."""
    if path.suffix.lower() in PARQUET_SUFFIXES:
        refuse_options("a Parquet file", key=sheet, decimal=decimal, header=header)
        yield from _parquet_blocks(path, whole)
        return
    with opened(path, sheet) as file:
        # Enough to find the header: a few pages, or a few dozen lines of a wide table.
        start = file.read(2**16) + b"".join(islice(file, 24))
        if (preset := preset_for(path, start[:2000])).rewrite:
            start = preset.rewrite("\n".join((start + file.read()).decode().splitlines())).encode()
        head = find_head(lines := as_lines(start), decimal, header)
        body, rows = "".join(lines[head.first_line :]).encode(), 0
        data = rest_of(file, body) if whole else body + file.read(BLOCK_BYTES) + file.readline()
        while data:
            cells = parse(data, head.separator, head.decimal, head.numeric)
            yield Table(cells, head.header, head, preset, rows)
            rows, data = rows + len(cells), file.read(BLOCK_BYTES) + file.readline()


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
