"""Reading a matrix, or a stack of them, from a NumPy, MATLAB, text, Excel or Parquet file."""

import os
import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from corrgan.errors import InputError, about, notify
from corrgan.files.archives import matlab_arrays, numpy_arrays
from corrgan.files.cells import ends, find_separator, read_lines, split_lines
from corrgan.files.grid import find_matrices, fold
from corrgan.files.listings import HEAD_ROWS, Listing, afni_block
from corrgan.files.numerals import decimal_mark
from corrgan.files.opening import (
    PARQUET_SUFFIXES,
    SHEET_SUFFIXES,
    choose,
    readable_as,
    refuse_options,
)
from corrgan.matrix.conversion import to_correlation
from corrgan.matrix.entries import Array
from corrgan.matrix.faults import holds_one_triangle
from corrgan.matrix.inputs import Labelled, as_stack
from corrgan.matrix.labels import Labels, distinct

MAX_TEXT_BYTES = 4 * 2**30
MAX_SHEET_BYTES = 256 * 2**20
_NAMES = ("labels", "subjects")


class Stack(NamedTuple):
    """A matrix or stack, with the names of its variables and of its matrices if it has any."""

    matrices: Array
    labels: Labels = None
    subjects: Labels = None


def read_matrices(
    path: str | os.PathLike[str],
    key: str | None = None,
    *,
    decimal: str | None = None,
    partial: bool = False,
) -> Labelled:
    """The matrix or stack in a file, and its labels if it has any. It need not be valid.

    `key` picks the sheet, array or block, where there are several, and `decimal` settles numbers
    such as 1,600. Blanks are NaN, but a single triangle is mirrored: also one over zeros, unless
    the matrix is `partial`.
    """
    return Labelled(*read_stack(path, key, decimal=decimal, partial=partial)[:2])


def read_stack(
    path: str | os.PathLike[str],
    key: str | None = None,
    *,
    decimal: str | None = None,
    partial: bool = False,
) -> Stack:
    """As `read_matrices`, with the subjects of a stack that names them."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"the path must name a file, not {path!r}")
    path = Path(path).expanduser()
    with about(str(path), notices=False):
        stack = _read(path, key, decimal)
    first = stack.matrices if stack.matrices.ndim == 2 else stack.matrices[0]
    blanks = np.isnan(first).any()
    if not holds_one_triangle(first) or (partial and not blanks):
        return stack
    if not blanks:
        notify(f"{path} has only zeros on one side of the diagonal; mirrored the other side")
    return stack._replace(matrices=to_correlation(stack.matrices, "triangle"))


def _read(path: Path, key: str | None, decimal: str | None) -> Stack:
    suffix = path.suffix.lower()
    arrays = suffix in (".npy", ".npz", ".mat")
    limit = MAX_SHEET_BYTES if suffix in SHEET_SUFFIXES else MAX_TEXT_BYTES
    if not arrays and path.stat().st_size > limit:
        raise InputError(f"it is past the limit of {limit // 2**20:,} MiB for its format; use .npy")
    if not arrays and suffix not in PARQUET_SUFFIXES:
        sheet, key = (key, None) if suffix in SHEET_SUFFIXES else (None, key)
        stack = _from_lines(read_lines(path, sheet), key, decimal)
        return stack._replace(matrices=stack.matrices[0]) if len(stack.matrices) == 1 else stack
    named = suffix in (".npz", ".mat")
    refuse_options(f"a {suffix} file", decimal=decimal, key=None if named else key)
    with readable_as(f"a {suffix} file of numbers"):
        if suffix == ".mat":
            return _from_arrays(matlab_arrays(path), key, matlab=True)
        if arrays:
            found = numpy_arrays(path, key or "matrices", _NAMES)
            return _from_arrays({"": found[path.stem]} if suffix == ".npy" else found, key)
        import pandas as pd

        matrices, labels = as_stack(pd.read_parquet(path))
        return Stack(matrices[0], labels)


def _from_arrays(arrays: Mapping[str, np.ndarray], key: str | None, matlab: bool = False) -> Stack:
    names = [name for name in arrays if name not in _NAMES]
    names = [name for name in names if not matlab or arrays[name].ndim > 1]
    values = arrays[choose("array", names, key or ("matrices" if "matrices" in names else None))]
    # MATLAB's users stack along the last axis.
    last = matlab and values.ndim == 3 and values.shape[0] == values.shape[1]
    if last and (values.shape[1] != values.shape[2] or np.allclose(values, values.swapaxes(0, 1))):
        values = np.moveaxis(values, 2, 0)
    stack = as_stack(values)[0]
    labels, subjects = (
        [str(name).strip() for name in arrays[which].ravel().astype(str)]
        if which in arrays
        else None
        for which in _NAMES
    )
    if labels is not None and len(distinct(labels)) != stack.shape[-1]:
        raise InputError(f"it has {len(labels)} labels for {stack.shape[-1]} variables")
    if subjects is not None and len(subjects) != len(stack):
        raise InputError(f"it has {len(subjects)} subjects for {len(stack)} matrices")
    return Stack(np.array(stack, order="C").reshape(values.shape), labels, subjects)


def _from_lines(lines: list[str], key: str | None, decimal: str | None) -> Stack:
    if block := afni_block(lines, key):
        lines, key = block, None
    if key is None and decimal is None and (table := _plain_table(lines)) is not None:
        return Stack(fold(table))
    lines = [line.removeprefix("# ") for line in lines[:1]] + lines[1:]  # numpy.savetxt's header
    if any(re.fullmatch(r"\s*-+\+-+\s*", line) for line in lines[:HEAD_ROWS]):
        lines = [line.replace("|", " ") for line in lines]  # Stata rules off its names
    separator = find_separator(lines, share=0.2)  # a small triangle has few lines to part
    head = islice(split_lines(lines, separator), HEAD_ROWS)
    mark = decimal_mark((cell for row in head for cell in ends(row)), separator, decimal)
    listing = Listing(split_lines(lines, separator), key)
    # In a sheet, entries with stars are text with their author's mark, beside true numbers.
    matrices, labels = find_matrices(listing.rows, mark + ".,")
    return Stack(matrices, labels, listing.subjects(*matrices.shape[:2]))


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
