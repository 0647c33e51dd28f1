"""Tell the title, the header and the first row of data apart in the head of a table."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import numpy as np

from corrgan.errors import InputError, notify
from corrgan.io.cells import HEAD_LINES, SPACES, ends, find_separator, split
from corrgan.io.formulas import from_text
from corrgan.io.numerals import cell_kind, decimal_mark, to_number
from corrgan.matrix.entries import Array

Kinds = list[str | None]

_VOTERS = 15  # filled cells that settle a column's kind


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    first_line: int
    header: list[list[str]]
    title: str
    example: list[str]  # a row of data


def find_layout(head: list[str], decimal: str | None, has_header: bool | None) -> Layout:
    places = [n for n, line in enumerate(head[:HEAD_LINES]) if re.search(r"\w", line)]
    lines = [head[n].rstrip("\n") for n in places]
    if not lines:
        raise InputError("the file is empty")
    separator = find_separator(lines)
    rows = [split(line, separator) for line in lines]
    # Titles and headers are above, so the lower half shows what the data look like.
    lower = rows[len(rows) // 2 :]
    widths = Counter(len(row) for row in lower if not row[0].startswith("#")) or {len(rows[-1]): 1}
    width = max(widths, key=lambda width: (widths[width], width))
    fitting = {n: ends(row) for n, row in enumerate(rows) if len(row) == width}
    decimal = decimal_mark((cell for row in fitting.values() for cell in row), separator, decimal)
    first = _first_data_row(rows, fitting, has_header)
    header = [] if has_header is False else _header(lines[:first], separator, rows[first])
    # Only a name above most columns makes a header: a spreadsheet pads its titles too.
    if not any(2 * sum(map(bool, row)) >= sum(map(bool, rows[first])) for row in header):
        header = []
    title = "\n".join(lines[: first - len(header)])
    return Layout(separator, decimal, places[first], header, title, rows[max(fitting)])


def _first_data_row(
    rows: list[list[str]], fitting: dict[int, list[str]], has_header: bool | None
) -> int:
    lower = [row for n, row in fitting.items() if n >= len(rows) // 2]
    usual = [_usual_kind(cells) for cells in zip(*lower, strict=True)]
    first = next((n for n, row in fitting.items() if _is_data(row, usual)), len(rows))
    if has_header is None and first < len(rows):
        headed = any(_names_every_column(row, len(rows[first])) for row in rows[:first])
        below = [row for n, row in fitting.items() if n > first]
        first += not headed and _names_are_numbers(fitting[first], below, usual)
    elif has_header and first == 0:
        first = 1
    if first == len(rows):
        raise InputError("found no rows of numbers; expected a table with a column per variable")
    while first - 1 in fitting and _is_empty_record(fitting[first - 1], usual):
        first -= 1
    return first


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


def _names_are_numbers(row: list[str], below: list[list[str]], usual: Kinds) -> bool:
    """Whether a first row such as 2001, 2002, 2101 or time, 1, 2, 3 holds names."""
    kinds, values = list(map(cell_kind, row)), _values(row)
    if "date" in kinds or len(set(values)) < max(len(values), 2):
        return False
    steps, whole = np.diff(values[:16]), not (values % 1).any()
    counting = whole and values[0] in (0, 1) and (steps == 1).all()
    fractions = [_values(other) % 1 != 0 for other in below]
    # Of two columns, one of whole numbers is enough to make 1, 2 a likely pair of values.
    whole_below = any(not cells.any() for cells in fractions) or (
        len(values) == 2 and not any(cells[:1].any() for cells in fractions)
    )
    titled = ("text", "number") in zip(kinds, usual, strict=True)
    even = len(values) > 4 and np.allclose(steps, steps[0]) and (counting or not whole_below)
    if (whole and titled) or (counting and (row[0] == "" or not whole_below)) or even:
        return True
    odd_one_out = whole and len(values) > 2 and len(below) > 9 and not whole_below
    names = odd_one_out or (counting and values[0] == 0 and len(values) > 2)
    if odd_one_out or counting:
        role = "names" if names else "data"
        notify(f"took the first row ({', '.join(row[:3])}, ...) as {role}; see the header option")
    return bool(names)


def _values(row: list[str]) -> Array:
    values = np.array([to_number(cell) for cell in row], float)
    return values[~np.isnan(values)].clip(-1e300, 1e300)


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
    return header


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
