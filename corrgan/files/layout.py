"""Find the separator, the title, the header and the first row of data in the head of a file."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from corrgan.errors import InputError, notify
from corrgan.files.formulas import from_text
from corrgan.files.numerals import MISSING, decimal_mark, marks_that_fit

SPACES = " "
_SEPARATORS = ("\t", ";", "|", ",", SPACES)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d.*|\d{{4}}([-/]\d\d|-?Q\d)|\d\d?/\d{{4}}|\d\d?:\d\d:\d\d.*"
    rf"|([a-z]+, )?(\d\d?[- ]?{_MONTH}[- ]?\d\d|{_MONTH}[- ]\d).*",
    re.IGNORECASE,
)
# Enough columns to tell a header from data, however wide the table.
_COLUMNS_SEEN = 64


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    first_line: int
    header: list[list[str]]
    title: str
    decimal: str | None


def find_layout(lines: list[str], has_header: bool | None) -> Layout:
    numbered = [(number, line) for number, line in enumerate(lines) if re.search(r"\w", line)]
    if not numbered:
        raise InputError("the file is empty")
    # Titles and headers are above, so the lower half shows what the data look like.
    lower = [line for _, line in numbered[len(numbered) // 2 :]]
    separator, width = _separator(lower)
    rows = [split(line, separator) for _, line in numbered]
    sample = [row for row in rows[len(rows) // 2 :] if len(row) == width]
    kinds = [_usual_kind(cells) for cells in list(zip(*sample, strict=True))[:_COLUMNS_SEEN]]
    first = next(
        (
            position
            for position, row in enumerate(rows)
            if len(row) == width and not row[0].startswith("#") and _is_data(row, kinds)
        ),
        None,
    )
    if first is None:
        raise InputError("found no rows of numbers; expected a table with a column per variable")
    if has_header is None:
        first += _names_are_numbers(rows[first], rows[first + 1 :], kinds)
    elif has_header and first == 0:
        first = 1
    while first and len(rows[first - 1]) == width and _is_empty_record(rows[first - 1], kinds):
        first -= 1
    if first == len(rows):
        raise InputError("found a header, but no rows of numbers below it")
    above = [line for _, line in numbered[:first]]
    header = [] if has_header is False else _header(above, separator, rows[first])
    cells = (cell for row in rows[first:] for cell in row[:_COLUMNS_SEEN])
    return Layout(
        separator,
        width,
        first_line=numbered[first][0],
        header=header,
        title="\n".join(above[: len(above) - len(header)]),
        decimal=decimal_mark(cells, separator),
    )


def split(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == SPACES else line
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell too long for the parser: this is not the separator
        cells = [line]
    return [cell.strip() for cell in cells]


def looks_like_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def _separator(lines: list[str]) -> tuple[str, int]:
    for separator in _SEPARATORS:
        widths = Counter(len(split(line, separator)) for line in lines[-15:])
        width = max(widths, key=lambda width: (widths[width], width))
        if width > 1:
            return separator, width
    return "\t", 1


def _kind(cell: str) -> str | None:
    if cell.lower() in MISSING:
        return None
    return "number" if marks_that_fit(cell) else "date" if looks_like_date(cell) else "text"


def _usual_kind(cells: tuple[str, ...]) -> str | None:
    kinds = Counter(filter(None, map(_kind, cells)))
    return max(kinds, key=lambda kind: (kinds[kind], kind == "number"), default=None)


def _is_data(row: list[str], kinds: list[str | None]) -> bool:
    """Whether a row resembles the data below it. One dirty cell does not make it a header."""
    pairs = [(_kind(cell), usual) for cell, usual in zip(row, kinds, strict=False)]
    if ("text", "date") in pairs or ("date", "date") in pairs:
        return ("date", "date") in pairs and any(kind == "number" for kind, _ in pairs)
    numeric = [kind for kind, usual in pairs if kind and usual in ("number", None)]
    return 2 * numeric.count("number") > len(numeric)


def _is_empty_record(row: list[str], kinds: list[str | None]) -> bool:
    """A row before any variable has a value, such as the first row of returns."""
    filled = [pair for pair in zip(map(_kind, row), kinds, strict=False) if pair[0]]
    return filled == [("date", "date")] or (not filled and "nan" in map(str.lower, row))


def _names_are_numbers(row: list[str], below: list[list[str]], kinds: list[str | None]) -> bool:
    """Whether a first row such as 2001, 2002, 2101 or time, 1, 2, 3 holds names."""
    pairs = list(zip(row, kinds, strict=False))
    numbers = [cell for cell, _ in pairs if _kind(cell) == "number"]
    if any(_kind(cell) == "date" for cell, _ in pairs) or not all(map(str.isdigit, numbers)):
        return False
    if len(set(numbers)) < max(len(numbers), 2):
        return False
    if any(_kind(cell) == "text" and usual == "number" for cell, usual in pairs):
        return True
    counting = any(numbers == [str(n + start) for n in range(len(numbers))] for start in (0, 1))
    whole_rows = [
        all(cell.lstrip("-").isdigit() for cell in other if _kind(cell) == "number")
        for other in (other[:_COLUMNS_SEEN] for other in below)
    ]
    if counting and (len(numbers) > 3 or row[0] == "" or not any(whole_rows)):
        return True
    if len(numbers) > 2 and len(below) > 9 and not any(whole_rows):
        notify(f"took the first row ({', '.join(row[:3])}, ...) as names; see the header option")
        return True
    return False


def _header(above: list[str], separator: str, data: list[str]) -> list[list[str]]:
    """The rows that stand right above the data and are as wide."""
    header: list[list[str]] = []
    for line in reversed(above):
        row = split(line.removeprefix("#"), separator)
        if separator != SPACES:
            while len(row) > len(data) and not row[-1]:
                row.pop()
            if not data[-1] and len(row) == len(data) - 1:
                row.append("")
        # R writes no name above its row names.
        if len(row) == len(data) - 1 > 1 and (data[0] == "1" or _kind(data[0]) != "number"):
            row.insert(0, "")
        if len(row) == len(data):
            header.insert(0, [from_text(cell) for cell in row])
        elif header or len(row) <= 1 or line.startswith("#"):
            break
        else:
            raise InputError(
                f"the line {line[:60]!r} has {len(row)} cells, but the row below it has "
                f"{len(data)}; give every column a name, or remove that line"
            )
    return header
