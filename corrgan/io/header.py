"""Tell the title, the header and the data apart, in a table of series, matrices or records."""

import re
from collections import Counter
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from corrgan.errors import InputError
from corrgan.io.columns import from_text
from corrgan.io.grid import Grid, ends, split
from corrgan.io.numerals import cell_kind, to_number

Kinds = list[str | None]

_VOTERS = 15  # filled cells that settle a column's kind


class Head(NamedTuple):
    """The row of names, and the first that has figures. Those between hold none, or are units."""

    top: int | None
    first: int | None

    def named(self) -> "Head":
        """With the first row of numbers as its header, if it has no other."""
        is_bare = self.top is None and self.first is not None
        return Head(self.first, (self.first or 0) + 1) if is_bare else self


def find_head(grid: Grid, header: bool | None = False) -> Head:
    """`header` says whether a first row of numbers holds names, if no row of words does."""
    rows, widths, count = list(map(ends, grid.head)), list(map(len, grid.head)), len(grid.head)
    # Titles and headers are above, so the lower half shows what the data look like.
    lower = [n for n in range(count) if not _is_comment(rows[n])]
    lower = [n for n in lower if {*map(cell_kind, rows[n])} & {"number", "date"}] or lower
    if not (lower := lower[len(lower) // 2 :]):
        return Head(None, None)
    width = max(Counter(widths[n] for n in lower).items(), key=lambda each: each[::-1])[0]
    columns = zip_longest(*(rows[n] for n in lower), fillvalue="")
    usual = [_usual_kind(cells) for cells in columns]
    figures = [n for n in range(count) if _is_data(rows[n], usual)]

    # A title fills few cells, even if a spreadsheet pads it. The first column may have no name.
    named = [j for j, kind in enumerate(usual) if j and kind == "number"]
    named = named or sorted({j for row in rows for j, cell in enumerate(row) if j and cell})
    naming = [
        n
        for n, row in enumerate(rows)
        if 2 * sum(bool(cell_kind(row[j])) for j in named if j < len(row)) >= len(named)
    ]

    def begins(n: int) -> bool:
        """Unlike a note such as "N, 250", it is as wide as the rest, or begins a triangle."""
        if naming and n < naming[0] and naming[0] not in figures:
            return False
        tip = [widths[i] - widths[n] for i in figures if i >= n][:3] in ([0, 1], [0, 1, 2])
        wide = widths[n] == width or (widths[n] > width and grid.holds_entries(n))
        return wide or tip or [widths[i] for i in naming if i < n][-1:] == [width]

    if (first := next(filter(begins, figures), None)) is None:
        return Head(next(iter(naming), None), None)
    # Of several rows, that which tells the columns apart best: not their groups, nor their units.
    above = [n for n in naming if n < first]
    alike = (n for n in above if widths[n] == widths[above[-1]])
    top = max(alike, key=lambda n: len({*rows[n][1:]} - {""}), default=None)
    if header is None and (top is None or widths[top] < width):
        below = [rows[n] for n in range(first + 1, count) if widths[n] == widths[first]]
        header = _holds_names(rows[first], below, usual, grid.mark)
        top = None if header else top
    dated = ("date", "date") in zip(map(cell_kind, rows[first]), usual, strict=False)
    return Head(top, first).named() if header and not dated else Head(top, first)


def header_of_series(grid: Grid, header: bool | None) -> tuple[list[list[str]], int]:
    """The rows of names, and the first row of data."""
    if (first := find_head(grid, header).first) is None or first == len(grid):
        raise InputError(
            "found no rows of numbers; expected a table with a column per variable"
            if len(grid)
            else "the file is empty"
        )
    while first and "nan" in map(str.lower, row := grid.row(first - 1)):
        if any(map(cell_kind, row)):
            break
        first -= 1  # before any variable has a value, as in the first row of returns
    return [] if header is False else _rows_above(grid, first), first


def _rows_above(grid: Grid, first: int) -> list[list[str]]:
    """The rows that stand right above the data and are as wide, as yfinance has three."""
    header, data = list[list[str]](), grid.row(first)
    for line in (line.decode().rstrip("\r\n") for line in reversed(grid.lines[:first])):
        if line.count('"') % 2 and not line.startswith("#"):
            raise InputError(f"a quoted cell spans several lines at {line[:60]!r}; put it on one")
        row = split(line.removeprefix("#"), grid.separator)
        if grid.separator == " " and len(row) >= len(data):  # names like Lo 30 stand wider apart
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


def _is_comment(row: list[str]) -> bool:
    return bool(row) and row[0].startswith("#") and cell_kind(row[0]) == "text"


def _usual_kind(cells: tuple[str, ...]) -> str | None:
    kinds = Counter(islice(filter(None, map(cell_kind, cells)), _VOTERS))
    return max(kinds, key=lambda kind: (kinds[kind], kind == "number"), default=None)


def _is_data(row: list[str], usual: Kinds) -> bool:
    """Whether a row resembles the data below it. A dirty cell does not make it a header."""
    pairs = list(zip(map(cell_kind, row), usual, strict=False))
    if _is_comment(row):
        return False
    if ("text", "date") in pairs or ("date", "date") in pairs:
        return ("date", "date") in pairs
    numeric = [kind for kind, below in pairs if kind and below in ("number", None)]
    numbers = numeric.count("number")
    # A note such as "TR, 2" fills only the first cells of its row.
    return numbers > 0 and (numbers == len(numeric) or 2 * numbers >= usual.count("number"))


def _holds_names(row: list[str], below: list[list[str]], usual: Kinds, mark: str) -> bool:
    """Whether a first row of numbers is a header. If it may be, and is unlike the data, ask.

    One that is spelled like the rows below, and lies among them, does no harm as data.
    """
    kinds = list(map(cell_kind, row))
    places = [j for j, kind in enumerate(kinds) if kind == "number"]
    if "date" in kinds or not below:
        return False
    table = np.array([[to_number(each[j], mark) for j in places] for each in (row, *below)], float)
    table = table.clip(-1e99, 1e99)
    first, rest = np.nan_to_num(table[0]), table[1:]
    if len(set(first)) < max(len(first), 2) or (digits := _decimals(first)) > 2:
        return False
    cornered = ("text", "number") in zip(kinds, usual, strict=False) or (
        not row[0] and all(each[0] for each in below)
    )
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    outside = np.maximum(low - first, first - high) > 3 * np.maximum(high - low, 1e-2 * abs(high))
    far = outside.any() if len(below) > 8 else outside.all() and len(below) > 1
    fractions = np.array([_decimals(column) > 0 for column in rest.T])
    bare = digits == 0 and fractions.all()
    counting = first[0] in (0, 1) and (np.diff(first[:16]) == 1).all()
    if (cornered and not digits) or (bare and far) or (counting and (bare or len(first) > 4)):
        return True
    short = len(first) > 2 and np.median([*map(_decimals, rest)]) > digits
    # Numbered units and regions come in order, as the values of a row seldom do.
    in_order = np.array([(np.diff(each) > 0).all() for each in table])
    rising = len(first) > 3 - counting and not digits and in_order[0] and in_order.mean() < 0.5
    over_counts = len(below) > 8 and (first[~fractions] % 1).any()
    if far or bare or short or cornered or over_counts or rising:
        raise InputError(
            f"the first row ({', '.join(row[:4])}{', ...' * (len(row) > 4)}) may hold the columns' "
            "names, or values; set header to true (--header) or to false (--no-header)"
        )
    return False


def _decimals(values: np.ndarray) -> int:
    """How many places the longest needs, up to 5."""
    known = values[np.isfinite(values)]
    return next((places for places in range(5) if (known.round(places) == known).all()), 5)
