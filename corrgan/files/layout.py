"""Find the separator, the decimal mark, the title and the header in the head of a file."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from corrgan.errors import InputError
from corrgan.files.first_row import cell_kind, ends, first_data_row
from corrgan.files.formulas import from_text
from corrgan.files.numerals import decimal_mark

SPACES = " "
_SEPARATORS = ("\t", ";", "|", ",", SPACES)
_FRACTION_OR_EMPTY = re.compile(r"(-?\d*\.\d+([eE][-+]?\d+)?)?")


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    width: int
    first_line: int
    header: list[list[str]]
    title: str
    plain_numbers: list[bool]


def find_layout(head: list[str], decimal: str | None, has_header: bool | None) -> Layout:
    numbers = [n for n, line in enumerate(head) if re.match(r"(?!\"?sep=)\W*\w", line)]
    lines = [head[n].rstrip("\n") for n in numbers]
    if not lines:
        raise InputError("the file is empty")
    # Titles and headers are above, so the lower half shows what the data look like.
    middle = len(lines) // 2
    separator, width = _separator(lines[middle:])
    rows = [split(line, separator) for line in lines]
    cells = (cell for row in reversed(rows) if len(row) == width for cell in ends(row))
    decimal = decimal or decimal_mark(cells, separator)
    first = first_data_row(rows, width, decimal, has_header)
    header = [] if has_header is False else _header(lines[:first], separator, rows[first])
    title = "\n".join(lines[: first - len(header)])
    # Only a name above most columns makes a header: a spreadsheet pads its titles too.
    if not any(2 * sum(map(bool, row)) >= sum(map(bool, rows[first])) for row in header):
        title, header = "\n".join(lines[:first]), []
    last = next(row for row in reversed(rows) if len(row) == width)
    # Only a column with fractions, or a late one, is sure to hold no labels such as 0700.
    plain = [decimal == "." and bool(_FRACTION_OR_EMPTY.fullmatch(cell)) for cell in last]
    return Layout(separator, decimal, width, numbers[first], header, title, plain)


def split(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == SPACES else line
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell too long for the parser: this is not the separator
        cells = [line]
    return list(map(str.strip, cells))


def _separator(lines: list[str]) -> tuple[str, int]:
    for separator in _SEPARATORS:
        widths = Counter(len(split(line, separator)) for line in lines[-15:])
        width = max(widths, key=lambda width: (widths[width], width))
        if width > 1:
            return separator, width
    return "\t", 1


def _header(above: list[str], separator: str, data: list[str]) -> list[list[str]]:
    """The rows that stand right above the data and are as wide."""
    header: list[list[str]] = []
    for line in reversed(above):
        if line.count('"') % 2 and not line.startswith("#"):
            raise InputError(f"a quoted cell spans several lines at {line[:60]!r}; put it on one")
        row = _fitted(split(line.removeprefix("#"), separator), data)
        if len(row) == len(data):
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
    # R writes no name above its row names.
    return ["", *row] if data[0] == "1" or cell_kind(data[0]) != "number" else row
