"""Reading a matrix, or a stack of them, from a NumPy, MATLAB, text, Excel or Parquet file."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from corrgan.arguments import one_of, true_or_false
from corrgan.errors import InputError, about, name_some, notify, notify_about
from corrgan.io.archives import matlab_arrays, numpy_arrays
from corrgan.io.columns import column_names, from_text, positions_of
from corrgan.io.grid import Grid
from corrgan.io.header import find_head
from corrgan.io.layout import Layout, announce
from corrgan.io.lines import read_lines, require_saved_values
from corrgan.io.matrix_by_names import by_names
from corrgan.io.matrix_by_shape import Found, by_shape
from corrgan.io.numerals import UNCLEAR_CELL, is_fraction
from corrgan.io.opening import (
    ARRAY_SUFFIXES,
    PARQUET_SUFFIXES,
    SHEET_SUFFIXES,
    choose,
    readable_as,
    refuse_options,
    require_path,
)
from corrgan.io.pairs import CORRELATION, Titles, from_pairs
from corrgan.io.presets import matrix_lines
from corrgan.matrix.conversion import from_triangle, to_correlation
from corrgan.matrix.entries import Array
from corrgan.matrix.faults import holds_one_triangle
from corrgan.matrix.inputs import Matrices, Named
from corrgan.matrix.labels import Labels, distinct, unless_counted, variable_names
from corrgan.matrix.layouts import (
    AXES,
    EDGES,
    ShapeError,
    arranged,
    layout_of,
    may_be_edges,
    real_numbers,
)
from corrgan.matrix.stacked import key_index, pass_over, to_frame

MAX_TEXT_BYTES = 4 * 2**30
MAX_SHEET_BYTES = 256 * 2**20
_NAMES = ("labels", "subjects")


@dataclass(frozen=True)
class MatrixOptions:
    """See `read_matrices`. A list of pairs has its values under one of the `titles`."""

    key: str | None = None
    decimal: str | None = None
    layout: str | None = None
    triangle: str | None = None
    columns: Sequence[str] | None = None
    drop_blank: bool = False
    partial: bool = False
    separator: str | None = None
    header: bool | None = None
    titles: Titles = CORRELATION


def read_matrices(
    path: str | os.PathLike[str],
    key: str | None = None,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    layout: str | None = None,
    triangle: str | None = None,
    columns: Sequence[str] | None = None,
    drop_blank: bool = False,
    partial: bool = False,
    as_frame: bool = False,
) -> Any:
    """The pair `(matrices, labels)` in a file, with their `subjects`. They need not be valid.

    Blanks are NaN, but a single triangle is mirrored.

    Args:
        key: The sheet, array or block, where there are several.
        separator, decimal, header: As in `read_series`.
        layout: One of those that `to_correlation` takes, where the entries do not show it.
        triangle: "lower" or "upper" mirrors that side of the diagonal; "both" keeps the two.
        columns: The variables to keep, in this order.
        drop_blank: Leaves out each variable that has no entries in one of the matrices.
        partial: Zeros all over one side of the diagonal are entries, and not a missing triangle.
            A dash or a spreadsheet's error is refused, since it may not be meant as a blank.
        as_frame: Gives a DataFrame instead; a stack is indexed by (subject or date, variable).
    """
    flags = true_or_false("drop_blank", drop_blank), true_or_false("partial", partial)
    header = None if header is None else true_or_false("header", header)
    as_frame = true_or_false("as_frame", as_frame)
    options = MatrixOptions(key, decimal, layout, triangle, columns, *flags, separator, header)
    stack = announced(path, options)
    return to_frame(stack.matrices, stack.labels, key_index(stack.subjects)) if as_frame else stack


def read_pair_values(path: str, titles: Titles) -> Named:
    """Weights, bounds and the like. A list of pairs has them under one of the `titles`."""
    options = MatrixOptions(triangle="both", partial=True, titles=titles)
    return announced(path, options, named_notices=True)


def announced(path: Any, options: MatrixOptions, named_notices: bool = False) -> Named:
    stack, layout = matrices_in(require_path(path), options, named_notices)
    announce(path, described(stack), layout)
    return stack


def described(stack: Named) -> str:
    shape = stack.matrices.shape
    what = f"{shape[0]:,} matrices" if shape[2:] else "a matrix"
    names = f" ({name_some(stack.labels, 3)})" if stack.labels else ""
    return f"{what} of {shape[-1]:,} variables{names}"


def matrices_in(
    path: Path, options: MatrixOptions, named_notices: bool = False
) -> tuple[Named, Layout]:
    with about(str(path), notices=named_notices):
        stack, layout = _read(path, options)
        stack = _mirrored(_without_blank_matrices(stack), options)
        if options.columns is not None:
            names = variable_names(stack.labels, stack.matrices.shape[-1])
            stack = _only(stack, positions_of(column_names(options.columns), names, "columns"))
        return without_blank_variables(stack) if options.drop_blank else stack, layout


def without_blank_variables(stack: Named) -> Named:
    """As XCP-D leaves a parcel with low coverage, and PLINK a marker that does not vary."""
    dim = stack.matrices.shape[-1]
    blank = (np.isnan(stack.matrices) | np.eye(dim, dtype=bool)).all(axis=-1)
    if dim < 2 or not (blank := blank.reshape(-1, dim).any(axis=0)).any():
        return stack
    if blank.all():
        raise InputError("no variable has entries in every matrix; remove the blank matrices")
    notify_about("left out, having no entries", np.array(variable_names(stack.labels, dim))[blank])
    return _only(stack, np.flatnonzero(~blank).tolist())


def _only(stack: Named, kept: list[int]) -> Named:
    names = variable_names(stack.labels, stack.matrices.shape[-1])
    return Named(stack.matrices[..., kept, :][..., kept], [names[j] for j in kept], stack.subjects)


def _mirrored(stack: Named, options: MatrixOptions) -> Named:
    stack = Named(from_triangle(stack.matrices, options.triangle), stack.labels, stack.subjects)
    first = stack.matrices if stack.matrices.ndim == 2 else stack.matrices[0]
    if np.array_equal(first, first.T) or not holds_one_triangle(first):
        return stack
    if not np.isnan(first).any():
        if options.partial:
            return stack
        notify("it has only zeros on one side of the diagonal; mirrored the other side")
    return Named(to_correlation(stack, "triangle"), stack.labels, stack.subjects)


def _read(path: Path, options: MatrixOptions) -> tuple[Named, Layout]:
    suffix, key, given = path.suffix.lower(), options.key, Layout.among(options)
    of_text = {"separator": given.separator, "decimal": given.decimal, "header": given.header}
    if suffix in ARRAY_SUFFIXES:
        refuse_options(f"a {suffix} file", **of_text, key=key if suffix == ".npy" else None)
        with readable_as(f"a {suffix} file of numbers"):
            return _from_arrays(path, key, options.layout)
    limit = MAX_SHEET_BYTES if suffix in SHEET_SUFFIXES else MAX_TEXT_BYTES
    if path.stat().st_size > limit:
        raise InputError(f"it is past the limit of {limit // 2**20:,} MiB for its format; use .npy")
    if options.layout is not None:
        one_of("the layout of a table", options.layout, EDGES)
        return _from_edges(*_rows_of_numbers(path, given), options.layout)
    if suffix in PARQUET_SUFFIXES:
        refuse_options("a Parquet file", key=key, **of_text)
        return _from_parquet(path), Layout()
    sheet, key = (key, None) if suffix in SHEET_SUFFIXES else (None, key)
    lines, key = matrix_lines(read_lines(path, sheet), key)
    grid = Grid(path, given, lines)
    # A first row of numbers may be either; a row of words above it is a header in both readings.
    head = find_head(grid, bool(given.header))
    heads = list(dict.fromkeys([head, head.named()])) if given.header is None else [head]
    try:
        if not (found := from_pairs(grid, heads, key, options.titles, options.partial)):
            refuse_options("a text file with one table", key=key)
            top = heads[-1].top
            found = (top is not None and by_names(grid, top)) or by_shape(grid, heads)
    except ShapeError as not_square:
        try:
            rows, subjects = _rows_of_numbers(path, replace(given, key=sheet))
        except InputError:
            raise not_square from None
        if not may_be_edges(rows):
            raise
        return _from_edges(rows, subjects, None)
    if found.labels and all(map(is_fraction, found.labels)):
        notify(f"took {name_some(found.labels, 3)} for the variables' names, and not for entries")
    _report_dashes(grid, found, options.partial)
    if suffix in (".xlsx", ".xlsm") and np.isnan(np.fmax(found.stack, found.stack.mT)).any():
        require_saved_values(path, sheet)
    first, *others = found.stack
    matrices = found.stack if others else arranged(first, layout_of(first))
    return Named(matrices, found.labels, found.subjects), grid.layout(found.words)


def _report_dashes(grid: Grid, found: Found, partial: bool) -> None:
    """Where a blank has a meaning, such as no bound, it must have been meant."""
    if not grid.dashes:
        return
    dim = found.stack.shape[-1]
    rows, columns = ({at: n for n, at in enumerate(each)} for each in (found.rows, found.columns))
    for n, j in sorted((rows[i], columns[j]) for i, j in grid.dashes if i in rows and j in columns):
        matrix, i = divmod(n, dim)
        if i != j and np.isnan(found.stack[matrix, [i, j], [j, i]]).all():
            names = variable_names(found.labels, dim)
            pair = f"the pair {names[i]}, {names[j]}"
            if partial:
                raise InputError(f"{pair} has {UNCLEAR_CELL}")
            notify(f"read dashes or a spreadsheet's errors as blanks, from {pair} on")
            break


def _without_blank_matrices(stack: Named) -> Named:
    """Only matrices with names can go without shifting the others unseen."""
    if not stack.subjects or stack.matrices.ndim == 2:
        return stack
    blank = np.isnan(stack.matrices).all(axis=(1, 2))
    if not blank.any():
        return stack
    names = np.array(stack.subjects)
    pass_over(names[blank].tolist(), int((~blank).sum()))
    return Named(stack.matrices[~blank], stack.labels, names[~blank].tolist())


def _from_arrays(path: Path, key: str | None, layout: str | None) -> tuple[Named, Layout]:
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
    if layout is None:
        layout = layout_of(values)
        if layout == AXES[1] and not matlab:
            notify(f"read the array as {layout}; results have their subjects first")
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
    words = f"an array of shape {values.shape}", layout * (values.shape != matrices.shape[-2:])
    return Named(matrices, labels, subjects), Layout(chosen or None, layout=layout, words=words)


def _from_parquet(path: Path) -> Named:
    import pandas as pd

    with readable_as("Parquet"):
        frame = pd.read_parquet(path)
    if names := list(takewhile(lambda name: frame[name].dtype.kind not in "fiu", frame)):
        frame = frame.set_index(names)  # as writers without an index keep it
    held = Matrices.of(frame)
    matrices = np.array(held.stack[0] if held.single else held.stack)
    return Named(matrices, unless_counted(held.labels), held.names)


def _from_edges(rows: Array, subjects: Labels, layout: str | None) -> tuple[Named, Layout]:
    layout = layout or layout_of(rows)
    return Named(arranged(rows, layout), None, subjects), Layout(layout=layout, words=(layout,))


def _rows_of_numbers(path: Path, given: Layout) -> tuple[Array, Labels]:
    """A table's rows, and their names if a column has any. One row or column is flat."""
    from corrgan.io.table import read_table

    table = read_table(path, given)
    used = [column for column in table.columns if column.title or not column.is_empty]
    text = [c for c in used if c.is_text or (table.header and not c.position and not c.title)]
    notify_about("left out columns of text", (column.name for column in text[1:]))
    rows = table.array([column.position for column in used if column not in text])
    names = np.array(text[0].text.fill_null("") if text else [""] * len(rows), str)
    filled = (names != "") | ~np.isnan(rows).all(axis=1)
    if 1 in rows[filled].shape:
        return rows[filled].ravel(), None
    return rows[filled], list(map(from_text, names[filled].tolist())) if text else None
