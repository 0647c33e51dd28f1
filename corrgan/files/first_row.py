"""Tell the first row of data from the titles and headers above it."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from corrgan.errors import InputError, notify
from corrgan.files.numerals import MISSING, NotANumberError, marks_that_fit, to_numbers
from corrgan.matrix.entries import Array

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d.*|\d{{4}}([-/]\d\d|-?Q\d)|\d\d?/\d{{4}}|\d\d?:\d\d:\d\d.*"
    rf"|([a-z]+, )?(\d\d?[- ]?{_MONTH}[- ]?\d\d|{_MONTH}[- ]\d).*",
    re.IGNORECASE,
)
# Enough columns, at the two ends, to tell a header from data however wide the table is.
_COLUMNS_SEEN = 32

Kinds = list[str | None]


def cell_kind(cell: str) -> str | None:
    if cell.lower() in MISSING:
        return None
    return "number" if marks_that_fit(cell) else "date" if _DATE.fullmatch(cell) else "text"


def ends(row: list[str]) -> list[str]:
    return row[:_COLUMNS_SEEN] + row[_COLUMNS_SEEN:][-_COLUMNS_SEEN:]


def first_data_row(rows: list[list[str]], width: int, mark: str, has_header: bool | None) -> int:
    fitting = {n: ends(row) for n, row in enumerate(rows) if len(row) == width}
    lower = [row for n, row in fitting.items() if n >= len(rows) // 2]
    usual = [_usual_kind(cells) for cells in zip(*lower, strict=True)]
    first = next((n for n, row in fitting.items() if _is_data(row, usual)), None)
    if first is not None:
        below = [row for n, row in fitting.items() if n > first]
        if has_header is None:
            headed = any(_names_every_column(row, width) for row in rows[:first])
            first += _names_are_numbers(fitting[first], below, usual, mark, headed)
        elif has_header and first == 0:
            first = 1
    if first is None or first == len(rows):
        raise InputError("found no rows of numbers; expected a table with a column per variable")
    while first - 1 in fitting and _is_empty_record(fitting[first - 1], usual):
        first -= 1
    return first


def _usual_kind(cells: tuple[str, ...]) -> str | None:
    kinds = Counter(filter(None, map(cell_kind, cells)))
    return max(kinds, key=lambda kind: (kinds[kind], kind == "number"), default=None)


def _is_data(row: list[str], usual: Kinds) -> bool:
    """Whether a row resembles the data below it. A dirty cell does not make it a header."""
    pairs = list(zip(map(cell_kind, row), usual, strict=True))
    if row[0].startswith("#") and pairs[0][0] == "text":
        return False
    if ("text", "date") in pairs or ("date", "date") in pairs:
        return ("date", "date") in pairs and sum(bool(kind) for kind, _ in pairs) > 1
    numeric = [kind for kind, below in pairs if kind and below in ("number", None)]
    numbers = numeric.count("number")
    # A note such as "TR, 2" fills only the first cells of its row.
    return numbers > 0 and (numbers == len(numeric) or 2 * numbers >= usual.count("number"))


def _is_empty_record(row: list[str], usual: Kinds) -> bool:
    """A row before any variable has a value, such as the first row of returns."""
    filled = [pair for pair in zip(map(cell_kind, row), usual, strict=True) if pair[0]]
    return filled == [("date", "date")] or (not filled and "nan" in map(str.lower, row))


def _names_every_column(row: list[str], width: int) -> bool:
    """Only the first column may go without a name. A # before the names is no column."""
    names = row[1:] if row[0] == "#" else row
    distinct = len(names) == width == len({"", *names[1:]})
    return distinct and "text" in map(cell_kind, names)


def _names_are_numbers(
    row: list[str], below: list[list[str]], usual: Kinds, mark: str, headed: bool
) -> bool:
    """Whether a first row such as 2001, 2002, 2101 or time, 1, 2, 3 holds names.

    If it is `headed` by other names, it never does.
    """
    kinds, values = list(map(cell_kind, row)), _values(row, mark)
    if "date" in kinds or len(set(values)) < max(len(values), 2):
        return False
    steps = np.diff(values[: _COLUMNS_SEEN // 2])
    whole = not (values % 1).any()
    counting = whole and values[0] in (0, 1) and (steps == 1).all()
    fractions = [_values(other, mark) % 1 != 0 for other in below]
    # Of two columns, one of whole numbers is enough to make 1, 2 a likely pair of values.
    whole_below = any(not cells.any() for cells in fractions) or (
        len(values) == 2 and not any(cells[:1].any() for cells in fractions)
    )
    titled = ("text", "number") in zip(kinds, usual, strict=True)
    even = len(values) > 4 and np.allclose(steps, steps[0]) and (counting or not whole_below)
    clear = (whole and titled) or (counting and (row[0] == "" or not whole_below)) or even
    if clear and not headed:
        return True
    odd_one_out = whole and len(values) > 2 and len(below) > 9 and not whole_below
    names = not headed and (odd_one_out or (counting and values[0] == 0 and len(values) > 2))
    if odd_one_out or (counting and not headed):
        role = "names" if names else "data"
        notify(f"took the first row ({', '.join(row[:3])}, ...) as {role}; see the header option")
    return bool(names)


def _values(row: list[str], mark: str) -> Array:
    cells = [cell for cell in row if mark in marks_that_fit(cell)]
    try:
        return to_numbers(pa.chunked_array([cells], pa.string()), mark).clip(-1e300, 1e300)
    except NotANumberError:
        return np.empty(0)
