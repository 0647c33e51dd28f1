"""From the bytes of a text file or a workbook to lines. Every table comes in here."""

import codecs
import csv
import datetime
import gzip
import io
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from corrgan.errors import InputError, without_warnings_from
from corrgan.io.numerals import MISSING
from corrgan.io.opening import SHEET_SUFFIXES, choose, readable_as, refuse_options

_BREAK = re.compile(r" *[^\S ]\s*")
_ROW = re.compile(rb'(?:(?<![^,;\t |\n])"[^"]*"|[^\r\n])*(?:\r\n?|\n|$)')
_NO_RESULT = re.compile(rb"</f>(<v ?/>|<v></v>|</c>)")  # or a result of no text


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


def as_lines(data: bytes) -> list[bytes]:
    """With their ends, and without the line in which Excel is told the separator."""
    data = data.removeprefix(codecs.BOM_UTF8)
    if not data.isascii():
        data.decode()  # which fails here, where the file is known
    # `readlines` is several times as fast, but takes no old Mac's line ends.
    lines = data.splitlines(keepends=True) if b"\r" in data else io.BytesIO(data).readlines()
    return lines[1:] if lines and re.match(b'"?sep=', lines[0]) else lines


def rest_of(file: io.BufferedIOBase, begun: bytes) -> bytes | memoryview:
    """All from the bytes that were read last. A long file is mapped, which saves a copy."""
    if not (isinstance(file, io.BufferedReader) and file.seekable() and file.peek(1)):
        return begun + file.read()
    start = file.tell() - len(begun)
    file.seek(0, io.SEEK_END)
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[start:]


def read_lines(path: Path, sheet: str | None = None) -> list[bytes]:
    """A line for each row, even where a name in quotes has a line break."""
    with opened(path, sheet) as file:
        lines = as_lines(file.read())
    broken = any(b'"' in line and line.count(b'"') % 2 for line in lines)
    return _ROW.findall(b"".join(lines)) if broken else lines


def _as_text(cell: object) -> str:
    if isinstance(cell, datetime.date):
        return cell.isoformat()
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    if error := getattr(cell, "value", None):
        return error if error.lower() in MISSING else "#VALUE!"
    return _BREAK.sub(" ", str(cell).strip())
