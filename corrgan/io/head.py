"""Tell the title, the header and the first row of data apart in the first lines of a table."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import numpy as np

from corrgan.errors import InputError
from corrgan.io.cells import HEAD_LINES, SPACES, ends, find_separator, split
from corrgan.io.formulas import from_text
from corrgan.io.numerals import cell_kind, decimal_mark, to_number

Kinds = list[str | None]

_VOTERS = 15  # filled cells that settle a column's kind


@dataclass(frozen=True)
class Head:
    separator: str
    decimal: str
    header: list[list[str]]
    first_line: int
    numeric: list[bool]  # which columns are sure to hold no labels such as 0700


def find_head(head: list[str], decimal: str | None, has_header: bool | None) -> Head:
    places = [n for n, line in enumerate(head[:HEAD_LINES]) if re.search(r"\w", line)]
    if not (lines := [head[n].rstrip("\r\n") for n in places]):
        raise InputError("the file is empty")
    separator = find_separator(lines)
    rows = [split(line, separator) for line in lines]
    # Titles and headers are above, so the lower half shows what the data look like.
    middle = len(rows) // 2
    widths = Counter(len(row) for row in rows[middle:] if not row[0].startswith("#"))
    width = max(widths, key=lambda width: (widths[width], width), default=len(rows[-1]))
    fitting = {n: ends(row) for n, row in enumerate(rows) if len(row) == width}
    decimal = decimal_mark((cell for row in fitting.values() for cell in row), separator, decimal)
    lower = [row for n, row in fitting.items() if n >= middle]
    usual = [_usual_kind(cells) for cells in zip(*lower, strict=True)]
    first = next((n for n, row in fitting.items() if _is_data(row, usual)), len(rows))
    if first < len(rows) and has_header is not False:
        below = [row for n, row in fitting.items() if n > first]
        headed = any(_names_every_column(row, width) for row in rows[:first])
        forced = has_header and not _header(lines[:first], separator, rows[first])
        first += forced or (not headed and _holds_names(fitting[first], below, usual, decimal))
    if first == len(rows):
        raise InputError("found no rows of numbers; expected a table with a column per variable")
    while first - 1 in fitting and _is_empty_record(fitting[first - 1], usual):
        first -= 1
    header = [] if has_header is False else _header(lines[:first], separator, rows[first])
    fraction = re.compile(rf"(-?\d*\{decimal}\d+([eE][-+]?\d+)?)?")  # or a late column's blank
    numeric = [bool(fraction.fullmatch(cell)) for cell in rows[max(fitting)]]
    return Head(separator, decimal, header, places[first], numeric)


def _usual_kind(cells: tuple[str, ...]) -> str | None:
    kinds = Counter(islice(filter(None, map(cell_kind, cells)), _VOTERS))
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
    return len(names) == width == len({"", *names[1:]}) and "text" in map(cell_kind, names)


def _holds_names(row: list[str], below: list[list[str]], usual: Kinds, mark: str) -> bool:
    """Whether a first row of numbers is a header. If it may be, and is unlike the data, ask.

    One that is spelled like the rows below, and lies among them, does no harm as data.
    """
    kinds = list(map(cell_kind, row))
    places = [j for j, kind in enumerate(kinds) if kind == "number"]
    table = np.array([[to_number(each[j], mark) for j in places] for each in (row, *below)], float)
    first, rest = np.nan_to_num(table[0]), table[1:].clip(-1e99, 1e99)
    if "date" in kinds or len(set(first)) < max(len(first), 2) or not below:
        return False
    digits = _decimals(first)
    cornered = ("text", "number") in zip(kinds, usual, strict=True) or (
        not row[0] and all(each[0] for each in below)
    )
    if digits > 2:
        return False
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    outside = np.maximum(low - first, first - high) > 3 * np.maximum(high - low, 1e-2 * abs(high))
    far = outside.any() if len(below) > 8 else outside.all() and len(below) > 1
    fractions = np.array([_decimals(column) > 0 for column in rest.T])
    bare = digits == 0 and fractions.all()
    short = len(first) > 2 and (bare or min(map(_decimals, rest)) > digits + 1)
    counting = first[0] in (0, 1) and (np.diff(first[:16]) == 1).all()
    if (cornered and not digits) or (bare and far) or (counting and (bare or len(first) > 4)):
        return True
    over_counts = len(below) > 8 and (first[~fractions] % 1).any()
    if far or short or cornered or over_counts or (counting and len(first) > 2):
        raise InputError(
            f"the first row ({', '.join(row[:4])}{', ...' * (len(row) > 4)}) may hold the columns' "
            "names, or values; set header to true (--header) or to false (--no-header)"
        )
    return False


def _decimals(values: np.ndarray) -> int:
    """How many places the longest needs, up to 5."""
    known = values[np.isfinite(values)]
    return next((places for places in range(5) if (known.round(places) == known).all()), 5)


def _header(above: list[str], separator: str, data: list[str]) -> list[list[str]]:
    """The rows that stand right above the data and are as wide."""
    header: list[list[str]] = []
    for line in reversed(above):
        if line.count('"') % 2 and not line.startswith("#"):
            raise InputError(f"a quoted cell spans several lines at {line[:60]!r}; put it on one")
        row = split(line.removeprefix("#"), separator)
        if separator == SPACES and len(row) >= len(data):  # names such as Lo 30 are set wider apart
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
