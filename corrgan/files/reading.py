"""Reading a matrix, or a stack of them, from a NumPy, text, Excel or Parquet file."""

import csv
import os
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import orjson

from corrgan.arguments import require_room
from corrgan.errors import InputError, about, notify
from corrgan.files.grid import find_matrices, fold
from corrgan.files.opening import PARQUET_SUFFIXES, SHEET_SUFFIXES, choose, readable_as
from corrgan.matrix.conversion import to_correlation
from corrgan.matrix.entries import Array
from corrgan.matrix.faults import holds_one_triangle
from corrgan.matrix.inputs import Labelled, as_stack
from corrgan.matrix.labels import Labels, distinct

MAX_TEXT_BYTES = 4 * 2**30
MAX_SHEET_BYTES = 256 * 2**20


def read_matrices(
    path: str | os.PathLike[str], key: str | None = None, *, decimal: str | None = None
) -> Labelled:
    """The matrix or stack in a file, and its labels if it has any. It need not be valid.

    `key` picks the sheet of a workbook or the array of an archive, where there are several.
    A single triangle is mirrored.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"the path must name a file, not {path!r}")
    path = Path(path).expanduser()
    read = _READERS.get(path.suffix.lower(), _read_text)
    form = "UTF-8 text" if read is _read_text else f"a {path.suffix} file of numbers"
    with about(str(path), notices=False), readable_as(form):
        matrices, labels = read(path, key)
    first = matrices if matrices.ndim == 2 else matrices[0]
    if holds_one_triangle(first):
        if not np.isnan(first).any():
            notify(f"{path} has only zeros on one side of the diagonal; mirrored the other side")
        matrices = to_correlation(matrices, "triangle")
    return Labelled(matrices, labels)


def _read_npy(path: Path, key: str | None) -> tuple[Array, Labels]:
    # Mapped, so that the shape is judged before the entries are loaded.
    return _numbers(np.lib.format.open_memmap(path, mode="r")), None


def _read_npz(path: Path, key: str | None) -> tuple[Array, Labels]:
    with zipfile.ZipFile(path) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        names = [name for name in members if name != "labels"]
        name = choose("array", names, key or ("matrices" if "matrices" in names else None))

        def load(member: zipfile.ZipInfo) -> np.ndarray:
            require_room((member.file_size // 8,), "save a part of the stack at a time")
            with archive.open(member) as file:
                return np.lib.format.read_array(file)

        matrices = _numbers(load(members[name]))
        if "labels" not in members:
            return matrices, None
        labels = load(members["labels"]).ravel().astype(str).tolist()
    if len(labels) != matrices.shape[-1]:
        raise InputError(f"it has {len(labels)} labels for {matrices.shape[-1]} variables")
    return matrices, distinct(labels)


def _read_text(path: Path, key: str | None) -> tuple[Array, Labels]:
    _require_size(path, MAX_TEXT_BYTES)
    with path.open(encoding="utf-8-sig") as file:
        lines = file.readlines()
    if (table := _plain_table(lines)) is not None:
        return _one_or_many(fold(table), None)
    lines = [line.removeprefix("# ") for line in lines[:1]] + lines[1:]  # numpy.savetxt's header
    filled = [line for line in lines if line.strip()]
    # Titles and notes are at the ends, so the middle shows the separator.
    middle = filled[max(len(filled) // 2 - 1, 0) :][:3]
    for separator in "\t;|,":
        widths = [len(cells) for cells in csv.reader(middle, delimiter=separator)]
        if 2 * sum(width > 1 for width in widths) >= len(widths):
            break
    else:
        separator, lines = " ", [line.strip() for line in lines]
    return _one_or_many(
        *find_matrices(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    )


def _plain_table(lines: list[str]) -> Array | None:
    """Large files are mostly bare numbers between commas, which need no search for the matrix."""
    width = lines[0].count(",") + 1 if lines else 0
    if not width or len(lines) % width or any(line.count(",") != width - 1 for line in lines):
        return None
    try:
        rows = [np.fromiter(orjson.loads(f"[{line}]"), np.float64, width) for line in lines]
    except (ValueError, TypeError):
        return None
    return np.array(rows) if width > 1 else None


def _read_sheet(path: Path, key: str | None) -> tuple[Array, Labels]:
    from corrgan.files.tables import sheet_cells

    _require_size(path, MAX_SHEET_BYTES)
    return _one_or_many(*find_matrices(sheet_cells(path, key)))


def _read_parquet(path: Path, key: str | None) -> tuple[Array, Labels]:
    import pandas as pd

    _require_size(path, MAX_TEXT_BYTES)
    return _one_or_many(*as_stack(pd.read_parquet(path)))


def _numbers(values: np.ndarray) -> Array:
    return np.array(as_stack(values)[0]).reshape(np.shape(values))


def _one_or_many(stack: Array, labels: Labels) -> tuple[Array, Labels]:
    return stack[0] if len(stack) == 1 else stack, labels


def _require_size(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise InputError(f"it is past the limit of {limit // 2**20:,} MiB for its format; use .npy")


_READERS: dict[str, Callable[[Path, str | None], tuple[Array, Labels]]] = {
    ".npy": _read_npy,
    ".npz": _read_npz,
    **dict.fromkeys(PARQUET_SUFFIXES, _read_parquet),
    **dict.fromkeys(SHEET_SUFFIXES, _read_sheet),
}
