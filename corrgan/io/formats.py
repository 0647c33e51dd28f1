"""How each format holds matrices and series, which arrive a piece at a time."""

import errno
import io
import math
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import product
from typing import IO, Any

import numpy as np

from corrgan.errors import InputError
from corrgan.io.columns import as_text
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import variable_names

MAX_EXCEL_ROWS, MAX_EXCEL_COLUMNS, MAX_EXCEL_CELLS = 1_048_575, 16_383, 25_000_000
MAX_MATLAB_BYTES = 2**31
PIECE_ENTRIES = 2**16
PARQUET_GROUP_ENTRIES = 2**23


@dataclass(frozen=True)
class Content:
    name: str
    shape: tuple[int, ...]
    chunks: Iterable[Array]
    labels: list[str] | None
    subjects: list[str] | None = None

    def pieces(self, entries: int = PIECE_ENTRIES) -> Iterator[Array]:
        """The rows of all the chunks, a few at a time."""
        width = self.shape[-1]
        step, written = max(1, entries // width), 0
        for chunk in self.chunks:
            rows = np.ascontiguousarray(chunk, dtype="<f8").reshape(-1, width)
            yield from (rows[start : start + step] for start in range(0, len(rows), step))
            written += rows.size
        if written != math.prod(self.shape):
            raise InputError(f"the chunks do not add up to shape {self.shape}; check size and dim")

    @property
    def row_names(self) -> list[list[str]]:
        """The values of each column of names, of which the last changes with every row."""
        if self.name == "returns":
            return [variable_names(None, count) for count in self.shape[:2]]
        if self.subjects:
            return [self.subjects, variable_names(self.labels, self.shape[-1])]
        return [self.labels] if self.labels and self.name == "matrices" else []

    @property
    def header(self) -> list[str] | None:
        if self.name == "returns":
            return ["path", "row", *variable_names(self.labels, self.shape[-1])]
        corner = ["subject", "variable"] if self.subjects else [""]
        return [*corner, *self.row_names[-1]] if self.row_names else self.labels


def _write_npy(file: IO[bytes], content: Content) -> None:
    header = {"descr": "<f8", "fortran_order": False, "shape": tuple(map(int, content.shape))}
    np.lib.format.write_array_header_1_0(file, header)
    for piece in content.pieces():
        file.write(piece.data)


def _write_npz(file: IO[bytes], content: Content) -> None:
    import zipfile

    with zipfile.ZipFile(file, "w") as archive:
        with archive.open(f"{content.name}.npy", "w", force_zip64=True) as member:
            _write_npy(member, content)
        for name, names in (("labels", content.labels), ("subjects", content.subjects)):
            if names:
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, np.array(names))


def _write_matlab(file: IO[bytes], content: Content) -> None:
    from scipy.io import savemat

    if 8 * math.prod(content.shape) >= MAX_MATLAB_BYTES:
        raise InputError(f"shape {content.shape} is past the limit of 2 GiB for .mat; use .npz")
    values = np.concatenate([np.empty((0, content.shape[-1])), *content.pieces()])
    values = values.reshape(content.shape)
    names = {"labels": content.labels, "subjects": content.subjects}
    cells = {name: np.array(words, object) for name, words in names.items() if words}
    packed = io.BytesIO()  # savemat seeks, which a pipe cannot
    # MATLAB's users stack along the last axis.
    savemat(
        packed, {content.name: np.moveaxis(values, 0, 2) if values.ndim == 3 else values} | cells
    )
    file.write(packed.getbuffer())


def _write_parquet(file: IO[bytes], content: Content) -> None:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet

    width = content.shape[-1]
    columns = content.labels or [str(number) for number in range(width)]
    levels: list[Any] = content.row_names
    titles: list[Any] = (content.header or [])[: len(levels)]
    if content.subjects:  # unnamed rows must count as the columns do
        levels = [content.subjects, columns]
    elif content.name == "matrices" and len(content.shape) == 3:
        levels, titles = [range(content.shape[0]), columns], ["draw", "variable"]
    titles = [title if title and title not in columns else None for title in titles]

    def table(rows: Array, first: int) -> pa.Table:
        frame = pd.DataFrame(rows, columns=columns, copy=False)
        if levels:
            places = np.unravel_index(first + np.arange(len(rows)), list(map(len, levels)))
            parts = [pd.Index(level)[place] for level, place in zip(levels, places, strict=True)]
            frame.index = pd.MultiIndex.from_arrays(parts, names=titles)
        return pa.Table.from_pandas(frame, preserve_index=bool(levels))

    # From a row, where there is one: pandas 2 gives an empty index of names no type.
    schema, written = table(np.zeros((min(1, *content.shape), width)), 0).schema, 0
    with pyarrow.parquet.ParquetWriter(file, schema, use_dictionary=False) as writer:
        for piece in content.pieces(PARQUET_GROUP_ENTRIES):
            writer.write_table(table(piece, written))
            written += len(piece)


def _write_text(file: IO[bytes], content: Content, separator: bytes = b",") -> None:
    # orjson prints the shortest digits that round-trip, many times faster than repr.
    import orjson

    if content.header:
        file.write(separator.join(map(_quoted, content.header)) + b"\n")
    columns = [[_quoted(name) + separator for name in names] for names in content.row_names]
    starts = map(b"".join, _again_and_again(columns))
    for piece in content.pieces():
        rows = orjson.dumps(piece, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].split(b"],[")
        lines = (next(starts) + row.replace(b",", separator) + b"\n" for row in rows)
        file.write(b"".join(lines))


def _again_and_again(columns: list[list[Any]]) -> Iterator[tuple[Any, ...]]:
    """Every row's names. `itertools.cycle` would keep them all."""
    while True:
        yield from product(*columns)


def _quoted(name: str) -> bytes:
    cell = as_text(name)
    # Semicolons too: where they are the separator, a formula could start after one.
    if any(mark in cell for mark in ',;"\t\r\n'):
        cell = '"' + cell.replace('"', '""') + '"'
    return cell.encode()


def _write_excel(file: IO[bytes], content: Content) -> None:
    import zipfile

    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell, WriteOnlyCell

    height, width = int(np.prod(content.shape[:-1])), content.shape[-1]
    if height > MAX_EXCEL_ROWS or width > MAX_EXCEL_COLUMNS or height * width > MAX_EXCEL_CELLS:
        raise InputError(f"{height:,} rows of {width:,} are too many for Excel; use .npy or .csv")
    book = Workbook(write_only=True)
    sheet = book.create_sheet(content.name)

    # Left to itself, openpyxl takes "=1+1" for a formula and drops a number's 17th digit.
    def cell(text: str, kind: str) -> Cell:
        typed = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", text))
        typed.data_type = kind
        return typed

    # Packed in memory: openpyxl leaves an archive that fails open, to fail again at exit.
    packed = io.BytesIO()
    with _scratch_errors():
        with closing(sheet):
            if content.header:
                sheet.append([cell(name, "s") for name in content.header])
            names = _again_and_again(content.row_names)
            for piece in content.pieces():
                for row in piece.tolist():
                    start = [cell(name, "s") for name in next(names)]
                    sheet.append(start + [cell(repr(value), "n") for value in row])
        book.save(packed)
        with zipfile.ZipFile(packed) as archive, archive.open(sheet.path[1:]) as xml:
            xml.seek(-20, io.SEEK_END)
            if b"</worksheet>" not in xml.read():  # lxml ignores a failure of its last write
                raise OSError("it was cut short")
    file.write(packed.getbuffer())


@contextmanager
def _scratch_errors() -> Iterator[None]:
    """openpyxl writes a sheet to the temporary folder first, through lxml if that is installed."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, OSError) and type(error).__name__ != "SerialisationError":
            raise
        cause = f"No room for the sheet in {tempfile.gettempdir()} ({error}); use .csv"
        raise OSError(errno.ENOSPC, cause) from error


WRITERS: dict[str, Callable[[IO[bytes], Content], None]] = {
    ".npy": _write_npy,
    ".npz": _write_npz,
    ".mat": _write_matlab,
    ".parquet": _write_parquet,
    ".csv": _write_text,
    ".tsv": lambda file, content: _write_text(file, content, b"\t"),
    ".xlsx": _write_excel,
}
