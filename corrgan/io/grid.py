"""The rows of a text file or a sheet, whose cells are split only where they are wanted."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from corrgan.arguments import one_of
from corrgan.caching import cached_property
from corrgan.errors import InputError
from corrgan.io.columns import from_text
from corrgan.io.layout import UNSET, Layout
from corrgan.io.lines import read_lines
from corrgan.io.numerals import UNCLEAR, cell_kind, decimal_mark, is_mistyped, to_number
from corrgan.io.opening import SHEET_SUFFIXES, refuse_options
from corrgan.matrix.entries import Array

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
_NAMES = {mark: name for name, mark in SEPARATORS.items()}
HEAD_ROWS = 100  # titles and headers are among these
_WIDE_HEAD_ROWS = 24  # are enough, if half of them reach rows that are slow to split
_COLUMNS_SEEN = 32  # at each end: enough to judge a row, however wide the table is
_WORTH_ARROW = 2**16  # cells that take as long one by one as Arrow takes to load
_FILLED = re.compile(rb"[\w?\x80-\xff]|(?<!-)-(?!-)")  # unlike a rule of dashes
_START = 400  # bytes that usually hold a row's names, and show its separator
_DIGIT, _NEXT_WORD = re.compile(r"\d"), re.compile(r" [^\W\d]")

T = TypeVar("T")


class Grid:
    """Without the empty rows.

    Attributes:
        head: The cells of the first rows.
        places: Each row's place among the lines.
        dashes: The row and column of each dash or spreadsheet's error that was read as a blank.
    """

    def __init__(self, path: Path, given: Layout = UNSET, lines: list[bytes] | None = None) -> None:
        self._given, self._is_sheet = given, path.suffix.lower() in SHEET_SUFFIXES
        lines = read_lines(path) if lines is None else lines
        self.places = [n for n, line in enumerate(lines) if _FILLED.search(line)]
        self.lines = [lines[n] for n in self.places]
        if (said := given.separator) is not None:
            refuse_options("a spreadsheet", separator=self._is_sheet or None)
            one_of("separator", said, [*SEPARATORS, *_NAMES])
        self.separator = SEPARATORS.get(said, said) if said else _find_separator(self.lines)
        wide = len(b"".join(self.lines[_WIDE_HEAD_ROWS // 2 :][:1])) > 2000
        seen = self.lines[: _WIDE_HEAD_ROWS if wide else HEAD_ROWS]
        self.head = [split(line.decode(), self.separator) for line in seen]
        self.dashes: set[tuple[int, int]] = set()

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def mark(self) -> str:
        """The decimal mark, on which a table of mere names need not settle."""
        cells = (cell for row in self.head for cell in ends(row))
        return decimal_mark(cells, self.separator, self._given.decimal)

    def layout(self, *words: str, header: bool | None = None) -> Layout:
        name = None if self._is_sheet else _NAMES[self.separator]
        return Layout(None, name, self.mark, header, words=(f"{name}s" if name else "", *words))

    def row(self, i: int) -> list[str]:
        return self.head[i] if i < len(self.head) else split(self.lines[i].decode(), self.separator)

    def names(self, i: int) -> list[str]:
        """Without the blanks at the row's end."""
        return list(map(from_text, self.row(i)[: self.length(i)]))

    def width(self, i: int) -> int:
        return len(self.row(i))

    def length(self, i: int) -> int:
        """Up to the last cell that is filled."""
        if i < len(self.head) or '"' in (line := self.lines[i].decode()) or self.separator == " ":
            row = self.row(i)
            return next((j for j in range(len(row), 0, -1) if row[j - 1]), 0)
        return line.rstrip(f"{self.separator} \t\r\n").count(self.separator) + 1

    def column(self, j: int, rows: Sequence[int]) -> list[str]:
        return [from_text(self._cell(i, j)) for i in rows]

    def holds_entries(self, i: int) -> bool:
        """Unlike a title, a header or a footnote. A dirty cell does not make it one of those."""
        first, *cells = ends([*filter(None, self.row(i))]) or [""]
        cells = [first, *cells] if _is_entry(first) else cells
        return 2 * sum(map(_is_entry, cells)) > len(cells)

    def is_text(self, j: int, rows: Sequence[int]) -> bool:
        """Whether it has words, and no more numbers than those."""
        cells = self.column(j, rows[: HEAD_ROWS // 2])
        words = sum(not _is_entry(cell) for cell in cells)
        return 0 < words >= sum(cell_kind(cell) == "number" for cell in cells)

    def number(self, cell: str) -> float | None:
        # In a sheet, entries with stars are text with their author's mark, beside true numbers.
        return to_number(cell, self.mark + ".,")

    def numbers(self, rows: Sequence[int], columns: Sequence[int], in_order: bool = True) -> Array:
        """Rows `in_order` that are each a cell shorter are an upper triangle, set flush left."""
        longest = self.length(rows[0])
        shorter = all(self.length(i) == longest - n for n, i in enumerate(rows))
        flush = in_order and shorter and len(rows) >= max(2, longest - 1)
        flush = flush and bool(self._cell(rows[0], columns[0]))
        if len(rows) * len(columns) > _WORTH_ARROW and not flush:
            with suppress(ValueError):
                return self._by_arrow(rows, columns)
        values = np.full((len(rows), len(columns)), np.nan)
        for n, i in reversed([*enumerate(rows)]):
            row = [""] * (shift := n if flush else 0) + self.row(i)
            for k in range(shift, len(columns)):
                cell = row[columns[k]] if columns[k] < len(row) else ""
                if (number := self.number(cell)) is None:
                    raise InputError(
                        f"row {self.places[i] + 1} holds {cell[:40]!r}, which is not a number; "
                        "correct that cell, and keep one square table to a file, with any names in "
                        "its first row and column"
                    )
                values[n, k] = number
                if cell.lower() in UNCLEAR:
                    self.dashes.add((i, columns[k]))
        return values

    def _cell(self, i: int, j: int) -> str:
        """A long line need not be split to its end."""
        start = self.lines[i][:_START].decode(errors="ignore")
        cells = start.split(self.separator.strip(" ") or None, j + 1)
        if i < len(self.head) or len(cells) < j + 2 or '"' in start:
            cells = self.row(i)
        return cells[j].strip() if j < len(cells) else ""

    def _by_arrow(self, rows: Sequence[int], columns: Sequence[int]) -> Array:
        from corrgan.io.delimited import as_array, parse

        data, width = b"".join(self.lines[i] for i in rows), self.width(rows[0])
        kinds = np.where(np.isin(range(width), columns), "double", "string").tolist()
        cells = parse(data, self.separator, self.mark, kinds)
        if len(cells) != len(rows) or max(columns) >= width or cells[columns[0]].type != "double":
            raise ValueError("ragged rows, or other spellings")
        return as_array(cells.select(columns))


def split(line: str, separator: str) -> list[str]:
    if '"' in line:
        line = " ".join(line.split()) if separator == " " else line
        with suppress(csv.Error):  # a cell too long for the parser: this is not the separator
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            return list(map(str.strip, cells)) or [""]
    return list(map(str.strip, line.split(separator.strip(" ") or None))) or [""]


def ends(row: list[T]) -> list[T]:
    return row if len(row) <= 2 * _COLUMNS_SEEN else row[:_COLUMNS_SEEN] + row[-_COLUMNS_SEEN:]


def _find_separator(lines: list[bytes]) -> str:
    """The first that parts most of the lines. Digits give a line weight, and prose takes it."""
    starts = (line[:_START].decode(errors="ignore").strip() for line in lines[:HEAD_ROWS][-20:])
    weights = {
        line: max(0.1, len(_DIGIT.findall(line)) - 2 * len(_NEXT_WORD.findall(line)))
        for line in starts
        if not line.startswith("# ")
    }
    parted = dict.fromkeys(_NAMES, 0.0)
    for mark in _NAMES:
        parted[mark] = sum(
            weights[line] for line in weights if mark in line and split(line, mark)[1:]
        )
        if 2 * parted[mark] > sum(weights.values()):
            return mark
    # A small triangle has few lines to part, and one column has none.
    return max("\t;|,", key=lambda mark: parted[mark] >= 2)


def _is_entry(cell: str) -> bool:
    """A number, a mark for none, or a slip such as 0.31ns."""
    kind = cell_kind(cell)
    return kind in ("number", None) or (kind == "text" and is_mistyped(cell) and " " not in cell)
