"""From the bytes of a text file or a workbook to rows of cells. Every table comes in here."""

import codecs
import csv
import datetime
import gzip
import io
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar
from zipfile import ZipFile

from corrgan.errors import InputError, without_warnings_from
from corrgan.io.numerals import MISSING
from corrgan.io.opening import SHEET_SUFFIXES, choose, readable_as, refuse_options

SPACES = " "
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", SPACES: "spaces"}
HEAD_LINES = 100  # titles and headers are among these
# Enough columns, at the two ends, to judge a row however wide the table is.
_COLUMNS_SEEN = 32
_DIGIT, _NEXT_WORD = re.compile(r"\d"), re.compile(r" [^\W\d]")
_BREAK = re.compile(r" *[^\S ]\s*")
_ROW = re.compile(r'(?:(?<![^,;\t |\n])"[^"]*"|[^\r\n])*(?:\r\n?|\n|$)')
_NO_RESULT = re.compile(rb"</f>(<v ?/>|<v></v>|</c>)")  # or a result of no text

T = TypeVar("T")


@contextmanager
def opened(path: Path, sheet: str | None) -> Iterator[io.BufferedIOBase]:
    """A text file, gzipped or not, or a sheet as text between tabs."""
    suffix = path.suffix.lower()
    if suffix in SHEET_SUFFIXES:
        text, sheets = io.StringIO(), sheets_in(path, sheet)
        rows = sheets[choose("sheet", list(sheets), sheet)].to_python(preserve_errors=True)
        csv.writer(text, delimiter="\t").writerows(map(_as_text, row) for row in rows)
        yield io.BytesIO(text.getvalue().encode())
    else:
        refuse_options("a text file", key=sheet)
        with (
            readable_as("UTF-8 text"),
            (gzip.open if suffix == ".gz" else open)(path, "rb") as file,
        ):
            yield file


def sheets_in(path: Path, wanted: str | None = None) -> dict[str, Any]:
    """The wanted sheet, or else all those that are no mere notes."""
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file, readable_as("a spreadsheet"):
        book = CalamineWorkbook.from_filelike(file)
        names = [name for name in book.sheet_names if name == str(wanted)] or book.sheet_names
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    return {name: cells for name, cells in sheets.items() if cells.width > 1} or sheets


def require_saved_values(path: Path, sheet: str | None) -> None:
    """Programs write formulas without their results. Only the slow openpyxl can place those."""
    with readable_as("a spreadsheet"), ZipFile(path) as book:
        if not any(_NO_RESULT.search(book.read(part)) for part in book.namelist()):
            return
    from openpyxl import load_workbook

    name = choose("sheet", list(sheets_in(path, sheet)), sheet)
    with (
        path.open("rb") as file,
        readable_as("a spreadsheet"),
        without_warnings_from("openpyxl|pandas|corrgan"),
    ):
        written, saved = (
            chain.from_iterable(load_workbook(file, read_only=True, data_only=values)[name].rows)
            for values in (False, True)
        )
        for cell, result in zip(written, saved, strict=True):
            if cell.data_type == "f" and result.value is None and result.data_type == "n":
                raise InputError(
                    f"the formula in {cell.coordinate} has no saved value; open the workbook in a "
                    "spreadsheet program and save it again"
                )


def as_lines(data: bytes) -> list[str]:
    """With their ends, and without the line in which Excel is told the separator."""
    lines = [line.decode() for line in data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)]
    return lines[1:] if lines and re.match('"?sep=', lines[0]) else lines


def rest_of(file: io.BufferedIOBase, begun: bytes) -> bytes | memoryview:
    """All from the bytes that were read last. A long file is mapped, which saves a copy."""
    if not (isinstance(file, io.BufferedReader) and file.seekable() and file.peek(1)):
        return begun + file.read()
    start = file.tell() - len(begun)
    file.seek(0, io.SEEK_END)
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[start:]


def read_lines(path: Path, sheet: str | None = None) -> list[str]:
    """A line for each row, even where a name in quotes has a line break."""
    with opened(path, sheet) as file:
        lines = as_lines(file.read())
    broken = any('"' in line and line.count('"') % 2 for line in lines)
    return _ROW.findall("".join(lines)) if broken else lines


def read_rows(path: Path) -> tuple[list[list[str]], str]:
    """The rows of a small table that hold anything, as text, and their separator."""
    separator = find_separator(lines := read_lines(path))
    rows = (split(line, separator) for line in lines)
    return [row for row in rows if any(row)], separator


def find_separator(lines: list[str]) -> str:
    """The first that parts most of the lines. Digits give a line weight, and prose takes it."""
    filled = [line[:400].strip() for line in lines[:HEAD_LINES] if re.search(r"\w", line)][-20:]
    weights = {
        line: max(0.1, len(_DIGIT.findall(line)) - 2 * len(_NEXT_WORD.findall(line)))
        for line in filled
    }
    parted = dict.fromkeys(SEPARATORS, 0.0)
    for mark in SEPARATORS:
        parted[mark] = sum(
            weights[line] for line in weights if mark in line and split(line, mark)[1:]
        )
        if 2 * parted[mark] > sum(weights.values()):
            return mark
    # A small triangle has few lines to part, and one column has none.
    return max("\t;|,", key=lambda mark: parted[mark] >= 2)


def split(line: str, separator: str) -> list[str]:
    cells = line.split(None if separator == SPACES else separator)
    if '"' in line:
        line = " ".join(cells) if separator == SPACES else line
        with suppress(csv.Error):  # a cell too long for the parser: this is not the separator
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return list(map(str.strip, cells)) or [""]


def ends(row: list[T]) -> list[T]:
    return row[:_COLUMNS_SEEN] + row[_COLUMNS_SEEN:][-_COLUMNS_SEEN:]


def _as_text(cell: object) -> str:
    if isinstance(cell, datetime.date):
        return cell.isoformat()
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    if error := getattr(cell, "value", None):
        return error if error.lower() in MISSING else "#VALUE!"
    return _BREAK.sub(" ", str(cell).strip())
