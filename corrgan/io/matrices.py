"""Reading a matrix, or a stack of them, from a NumPy, MATLAB, text, Excel or Parquet file."""

import math
import os
import re
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.arguments import one_of, true_or_false
from corrgan.errors import InputError, about, notify, notify_about
from corrgan.io.archives import matlab_arrays, numpy_arrays
from corrgan.io.cells import ends, find_separator, read_lines, require_saved_values, split_lines
from corrgan.io.dialects import afni_block
from corrgan.io.formulas import from_text
from corrgan.io.grid import find_matrices
from corrgan.io.listings import CORRELATION, HEAD_ROWS, Listing, Titles
from corrgan.io.numerals import UNCLEAR_CELL, decimal_mark, is_unclear
from corrgan.io.opening import (
    ARRAY_SUFFIXES,
    PARQUET_SUFFIXES,
    SHEET_SUFFIXES,
    choose,
    readable_as,
    refuse_options,
    require_path,
)
from corrgan.io.papers import is_test_of_correlations
from corrgan.io.plain import plain_matrices
from corrgan.matrix.conversion import to_correlation
from corrgan.matrix.entries import Array
from corrgan.matrix.faults import holds_one_triangle
from corrgan.matrix.inputs import Named, as_stack, is_single, matrix_names
from corrgan.matrix.labels import Labels, distinct, unless_counted, variable_names
from corrgan.matrix.layouts import (
    AXES,
    EDGES,
    ShapeError,
    arranged,
    is_along_last_axis,
    may_be_edges,
    real_numbers,
)
from corrgan.matrix.stacked import key_index, pass_over, to_frame

MAX_TEXT_BYTES = 4 * 2**30
MAX_SHEET_BYTES = 256 * 2**20
_NAMES = ("labels", "subjects")


def read_matrices(
    path: str | os.PathLike[str],
    key: str | None = None,
    *,
    decimal: str | None = None,
    layout: str | None = None,
    partial: bool = False,
    as_frame: bool = False,
) -> Any:
    """The pair `(matrices, labels)` in a file, with their `subjects`. They need not be valid.

    Blanks are NaN, but a single triangle is mirrored.

    Args:
        key: The sheet, array or block, where there are several.
        decimal: The mark in numbers such as 1,600.
        layout: One of those that `to_correlation` takes, where the entries do not show it.
        partial: Zeros all over one side of the diagonal are entries, and not a missing triangle.
            A dash or a spreadsheet's error is refused, since it may not be meant as a blank.
        as_frame: Gives a DataFrame instead; a stack is indexed by (subject or date, variable).
    """
    path = require_path(path)
    partial, as_frame = true_or_false("partial", partial), true_or_false("as_frame", as_frame)
    with about(str(path), notices=False):
        stack = _without_blanks(_read(path, key, decimal, layout, partial))
    stack = _mirrored(stack, path, partial)
    return to_frame(stack.matrices, stack.labels, key_index(stack.subjects)) if as_frame else stack


def read_pair_values(path: str, titles: Titles) -> Named:
    """Weights, bounds and the like. A list of pairs has them under one of the `titles`."""
    file = require_path(path)
    with about(path, notices=True):
        stack = _without_blanks(_read(file, None, None, None, True, titles))
    return _mirrored(stack, file, True)


def _mirrored(stack: Named, path: Path, partial: bool) -> Named:
    first = stack.matrices if stack.matrices.ndim == 2 else stack.matrices[0]
    blanks = np.isnan(first).any()
    if not holds_one_triangle(first) or (partial and not blanks):
        return stack
    if not blanks:
        notify(f"{path} has only zeros on one side of the diagonal; mirrored the other side")
    return Named(to_correlation(stack, "triangle"), stack.labels, stack.subjects)


def _read(
    path: Path,
    key: str | None,
    decimal: str | None,
    layout: str | None,
    partial: bool,
    titles: Titles = CORRELATION,
) -> Named:
    suffix = path.suffix.lower()
    if suffix in ARRAY_SUFFIXES:
        refuse_options(f"a {suffix} file", decimal=decimal, key=key if suffix == ".npy" else None)
        with readable_as(f"a {suffix} file of numbers"):
            return _from_arrays(path, key, layout)
    limit = MAX_SHEET_BYTES if suffix in SHEET_SUFFIXES else MAX_TEXT_BYTES
    if path.stat().st_size > limit:
        raise InputError(f"it is past the limit of {limit // 2**20:,} MiB for its format; use .npy")
    if layout is not None:
        one_of("the layout of a table", layout, EDGES)
        rows, subjects = _rows_of_numbers(path, key, decimal)
        return Named(arranged(rows, layout), None, subjects)
    if suffix in PARQUET_SUFFIXES:
        refuse_options("a Parquet file", key=key, decimal=decimal)
        return _from_parquet(path)
    sheet, key = (key, None) if suffix in SHEET_SUFFIXES else (None, key)
    try:
        stack = _from_lines(read_lines(path, sheet), key, decimal, titles)
    except ShapeError as not_square:
        try:
            rows, subjects = _rows_of_numbers(path, sheet, decimal)
        except InputError:
            raise not_square from None
        if not may_be_edges(rows):
            raise
        return Named(arranged(rows), None, subjects)
    if (blanks := _blank_pairs(stack.matrices)).any():
        _report_unclear(blanks & is_unclear(stack.matrices), stack.labels, partial)
        if suffix in (".xlsx", ".xlsm"):
            require_saved_values(path, sheet)
    if len(stack.matrices) > 1:
        return stack
    return Named(arranged(stack.matrices[0]), stack.labels, stack.subjects)


def _blank_pairs(stack: Array) -> NDArray[np.bool_]:
    blank = np.isnan(stack)
    return blank & blank.mT & ~np.eye(stack.shape[1], dtype=bool) if blank.any() else blank


def _report_unclear(unclear: NDArray[np.bool_], labels: Labels, partial: bool) -> None:
    """Where a blank has a meaning, such as no bound, it must have been meant."""
    if unclear.any():
        names, (_, row, column) = variable_names(labels, unclear.shape[1]), np.argwhere(unclear)[0]
        pair = f"the pair {names[row]}, {names[column]}"
        if partial:
            raise InputError(f"{pair} has {UNCLEAR_CELL}")
        notify(f"read dashes or a spreadsheet's errors as blanks, from {pair} on")


def _without_blanks(stack: Named) -> Named:
    """Only matrices with names can go without shifting the others unseen."""
    if not stack.subjects or stack.matrices.ndim == 2:
        return stack
    blank = np.isnan(stack.matrices).all(axis=(1, 2))
    if not blank.any():
        return stack
    names = np.array(stack.subjects)
    pass_over(names[blank].tolist(), int((~blank).sum()))
    return Named(stack.matrices[~blank], stack.labels, names[~blank].tolist())


def _from_arrays(path: Path, key: str | None, layout: str | None) -> Named:
    matlab = path.suffix.lower() == ".mat"
    arrays = matlab_arrays(path) if matlab else numpy_arrays(path, key or "matrices", _NAMES)
    if path.suffix.lower() == ".npy":  # named after its file, which may be labels.npy
        arrays = {"": arrays[path.stem]}
    names = [name for name in arrays if name not in _NAMES]
    if matlab and key is None:  # its files often hold a whole workspace
        names = [name for name in names if arrays[name].ndim > 1] or names
    chosen = choose("array", names, key or ("matrices" if "matrices" in names else None))
    values = arrays[chosen]
    if values.dtype == object:  # a MATLAB cell for each subject
        values, layout = list(values), layout or AXES[0]
    values = real_numbers(values)
    if layout is None and not matlab and is_along_last_axis(values):
        notify(f"read the array as {AXES[1]}; results have their subjects first")
    matrices = np.array(arranged(values, layout), order="C")
    labels, subjects = (
        [str(name).strip() for name in np.ravel(arrays[which]).astype(str)]
        if which in arrays
        else None
        for which in _NAMES
    )
    if labels is not None and len(distinct(labels)) != matrices.shape[-1]:
        raise InputError(f"it has {len(labels)} labels for {matrices.shape[-1]} variables")
    if subjects is not None and len(subjects) != (count := math.prod(matrices.shape[:-2])):
        raise InputError(f"it has {len(subjects)} subjects for {count} matrices")
    return Named(matrices, labels, subjects)


def _from_parquet(path: Path) -> Named:
    import pandas as pd

    with readable_as("Parquet"):
        frame = pd.read_parquet(path)
    if names := list(takewhile(lambda name: frame[name].dtype.kind not in "fiu", frame)):
        frame = frame.set_index(names)  # as writers without an index keep it
    stack, labels = as_stack(frame)
    matrices = np.array(stack[0] if is_single(frame) else stack)
    return Named(matrices, unless_counted(labels), matrix_names(frame))


def _rows_of_numbers(path: Path, sheet: str | None, decimal: str | None) -> tuple[Array, Labels]:
    """A table's rows, and their names if a column has any. One row or column is flat."""
    from corrgan.io.table import read_table

    table = read_table(path, sheet=sheet, decimal=decimal)
    used = [j for j, name in enumerate(table.names) if name or not table.is_empty(j)]
    text = [j for j in used if table.is_text(j) or (table.header and not j and not table.names[j])]
    notify_about("left out columns of text", map(table.name, text[1:]))
    rows = table.array([j for j in used if j not in text])
    names = np.array(table.text(text[0]).fill_null("") if text else [""] * len(rows), str)
    filled = (names != "") | ~np.isnan(rows).all(axis=1)
    if 1 in rows[filled].shape:
        return rows[filled].ravel(), None
    return rows[filled], list(map(from_text, names[filled].tolist())) if text else None


def _from_lines(lines: list[str], key: str | None, decimal: str | None, titles: Titles) -> Named:
    if block := afni_block(lines, key):
        lines, key = block, None
    if key is None and decimal is None and (plain := plain_matrices(lines)):
        return Named(*plain)
    lines = [line.removeprefix("# ") for line in lines[:1]] + lines[1:]  # numpy.savetxt's header
    if any(re.fullmatch(r"\s*-+\+-+\s*", line) for line in lines[:HEAD_ROWS]):
        lines = [line.replace("|", " ") for line in lines]  # Stata rules off its names
    separator = find_separator(lines, share=0.2)  # a small triangle has few lines to part
    head = islice(split_lines(lines, separator), HEAD_ROWS)
    mark = decimal_mark((cell for row in head for cell in ends(row)), separator, decimal)
    listing = Listing(split_lines(lines, separator), key, titles)
    # In a sheet, entries with stars are text with their author's mark, beside true numbers.
    matrices, labels = find_matrices(listing.rows, mark + ".,")
    subjects = listing.subjects(*matrices.shape[:2])
    if subjects and is_test_of_correlations(subjects):
        notify_about(f"took the block {subjects[0]}, and left out", subjects[1:])
        return Named(matrices[:1], labels, None)
    return Named(matrices, labels, subjects)
