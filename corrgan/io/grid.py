"""The cells of a matrix's file, which are split and parsed only where they are wanted."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corrgan.errors import InputError, notify_about
from corrgan.io.cells import SPACES, ends, find_separator, split
from corrgan.io.formulas import from_text
from corrgan.io.numerals import (
    UNCLEAR,
    cell_kind,
    decimal_mark,
    is_fraction,
    is_mistyped,
    to_number,
)
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels

HEAD_ROWS = 50  # a header is among these
MOST_KEYS = 4  # columns before the labels, which name a stack's matrices
_SIGNIFICANCE = re.compile(r"Sig(\.|n\w*) *(\(|$)")
_START = 400  # characters that usually hold a row's names
_WORTH_ARROW = 2**16  # cells that take as long one by one as Arrow takes to load


@dataclass(frozen=True)
class Found:
    """Where a stack lies: the grid's row for each of its rows, and column for each variable."""

    stack: Array
    labels: Labels
    rows: Any
    columns: Any
    words: str = ""
    subjects: Labels = None


class Grid:
    """Without empty rows, and without the empty columns to the table's left.

    Attributes:
        dashes: The row and column of each dash or spreadsheet's error that was read as a blank.
    """

    def __init__(self, lines: list[str], decimal: str | None) -> None:
        self.separator = find_separator(lines)
        empty = f'{self.separator}" \t\r\n'
        self._places = [
            n for n, line in enumerate(lines) if line[:1] not in empty or line.strip(empty)
        ]
        self._lines = [lines[n] for n in self._places]
        self._margin, self._rows = 0, dict[int, list[str]]()
        head = [self._start(line, 40) for line in self._lines[:HEAD_ROWS]]
        self.mark = decimal_mark((cell for row in head for cell in row), self.separator, decimal)
        filled = ([j for j, cell in enumerate(row) if cell] for row in head)
        self._margin = min(
            (
                js[0]
                for js, row in zip(filled, head, strict=True)
                if js[1:] or "1" in row or any(map(is_fraction, row))
            ),
            default=0,
        )
        self.dashes: set[tuple[int, int]] = set()

    def __len__(self) -> int:
        return len(self._lines)

    def row(self, i: int) -> list[str]:
        """Without the blanks at its end."""
        if (cells := self._rows.get(i)) is None:
            cells = split(self._lines[i], self.separator)[self._margin :]
            while cells and not cells[-1]:
                cells.pop()
            if i < HEAD_ROWS:
                self._rows[i] = cells
        return cells

    def names(self, i: int) -> list[str]:
        return list(map(from_text, self.row(i)))

    def length(self, i: int) -> int:
        if '"' in (line := self._lines[i]) or self.separator == SPACES:
            return len(self.row(i))
        return line.rstrip(f"{self.separator} \t\r\n").count(self.separator) + 1 - self._margin

    def column(self, j: int, rows: Sequence[int]) -> list[str]:
        j += self._margin
        starts = (self._start(self._lines[i], j + 1) for i in rows)
        return [from_text(cells[j]) if j < len(cells) else "" for cells in starts]

    def holds_entries(self, i: int) -> bool:
        """Unlike a title, a header or a footnote. A dirty cell does not make it one of those."""
        first, *cells = ends(self.row(i)) or [""]
        cells = [first, *cells] if cell_kind(first) == "number" else cells
        entries = sum(_is_entry(cell) for cell in cells if cell)
        return 2 * entries > sum(map(bool, cells))

    def is_text(self, j: int, rows: Sequence[int]) -> bool:
        """Whether it has words, and no more numbers than those."""
        cells = self.column(j, rows[:HEAD_ROWS])
        words = sum(not _is_entry(cell) for cell in cells)
        return 0 < words >= sum(cell_kind(cell) == "number" for cell in cells)

    def is_flush(self, rows: Sequence[int]) -> bool:
        """Whether an upper triangle is set flush left, so that each row is one cell shorter."""
        longest = self.length(rows[0])
        shorter = all(self.length(i) == longest - n for n, i in enumerate(rows))
        return len(rows) > 1 and shorter and longest - len(rows) <= 1

    def number(self, cell: str) -> float | None:
        # In a sheet, entries with stars are text with their author's mark, beside true numbers.
        return to_number(cell, self.mark + ".,")

    def numbers(self, rows: Sequence[int], columns: Sequence[int], flush: bool = False) -> Array:
        """With `flush`, each row is set one place further right, as an upper triangle's must be."""
        if len(rows) * len(columns) > _WORTH_ARROW and not flush:
            with suppress(ValueError):
                return self._by_arrow(rows, columns)
        values = np.full((len(rows), len(columns)), np.nan)
        for n, i in reversed([*enumerate(rows)]):
            row = [""] * (n * flush) + self.row(i)
            for k in range(n * flush, len(columns)):
                cell = row[columns[k]] if columns[k] < len(row) else ""
                if (number := self.number(cell)) is None:
                    raise InputError(
                        f"row {self._places[i] + 1} holds {cell[:40]!r}, which is not a number; "
                        "correct that cell, and keep one square table to a file, with any names in "
                        "its first row and column"
                    )
                values[n, k] = number
                if cell.lower() in UNCLEAR:
                    self.dashes.add((i, columns[k]))
        return values

    def _by_arrow(self, rows: Sequence[int], columns: Sequence[int]) -> Array:
        from corrgan.io.delimited import as_array, parse

        width = len(split(self._lines[rows[0]], self.separator))
        places = [j + self._margin for j in columns]
        data = "".join(self._lines[i] for i in rows).encode()
        cells = parse(data, self.separator, self.mark, np.isin(range(width), places).tolist())
        if len(cells) != len(rows) or max(places) >= width or cells[places[0]].type != "double":
            raise ValueError("ragged rows, or other spellings")
        return np.ascontiguousarray(as_array(cells.select(places)))

    def _start(self, line: str, count: int) -> list[str]:
        """Its first cells. A long line need not be split to its end."""
        start = line[:_START]
        if self.separator != SPACES and '"' not in start and start.count(self.separator) >= count:
            line = start
        elif '"' in line:
            return split(line, self.separator)[:count]
        cells = line.split(None if self.separator == SPACES else self.separator, count)
        return [cell.strip() for cell in cells[:count]]


def with_subjects(grid: Grid, found: Found, titles: dict[int, str]) -> Found:
    """From those of these columns that tell the matrices apart. Any other is named as left out."""
    (count, dim, _), keys = found.stack.shape, list[list[str]]()
    rows = sorted(i for i in found.rows if i >= 0)
    for j, title in titles.items():
        cells = grid.column(j, rows)
        blocks = [cells[start : start + dim] for start in range(0, len(cells), dim)]
        whole = cells[0] and all({*block} <= {block[0], ""} for block in blocks)
        if whole and (len({*zip(*keys, strict=True)}) < count > 1 or title.lower() == "subject"):
            held = ""  # under a merged cell, a key holds until the next one
            keys.append([held := block[0] or held for block in blocks])
        elif any(cells):
            notify_about("left out a column beside the matrix", [title or j + 1])
    subjects = ["/".join(parts) for parts in zip(*keys, strict=True)]
    if len(subjects) in (2, 3) and _SIGNIFICANCE.match(subjects[1]):  # SPSS prints r, Sig. and N
        notify_about(f"took the block {subjects[0]}, and left out", subjects[1:])
        return replace(found, stack=found.stack[:1], rows=found.rows[:dim])
    return replace(found, subjects=subjects or None)


def _is_entry(cell: str) -> bool:
    """A number, a mark for none, or a slip such as 0.31ns."""
    kind = cell_kind(cell)
    return kind in ("number", None) or (kind == "text" and is_mistyped(cell) and " " not in cell)
