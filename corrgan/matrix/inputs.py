"""From the forms in which users hold matrices to a float64 stack, and back."""

import sys
from typing import Any, NamedTuple

import numpy as np

from corrgan.arguments import MAX_DIM, require_room
from corrgan.errors import InputError
from corrgan.matrix.entries import Array, tidy
from corrgan.matrix.faults import TOLERANCE, find_faults, lowest_eigenvalues
from corrgan.matrix.labels import Labels, aligned, distinct, rows_in_column_order
from corrgan.matrix.vectors import unmasked


class Labelled(NamedTuple):
    """A matrix or stack with its labels, as a file holds them. Results come back as arrays."""

    matrices: Array
    labels: Labels


def as_stack(matrices: Any) -> tuple[Array, Labels]:
    """An `(n, dim, dim)` stack and its labels, from an array, a DataFrame or a list of either.

    Only the shape is checked. The stack may share memory with the input.
    """
    if isinstance(matrices, Labelled):
        return _square_numbers(matrices.matrices), matrices.labels
    if _is_frame_list(matrices):
        parts = [as_stack(frame) for frame in matrices]
        labels = parts[0][1]
        return as_stack([aligned(*part, labels)[0] for part in parts])[0], labels
    if not is_frame(matrices):
        return _square_numbers(matrices), None
    columns, values = matrices.columns, matrices.to_numpy()
    if values.dtype == object:  # nullable columns mark a blank as pandas.NA
        values = np.where(matrices.isna(), np.nan, values)
    labels = distinct([str(name) for name in columns])
    if _is_stacked(matrices):
        stack = _square_numbers(values.reshape(-1, len(labels), len(labels)))
        if np.isnan(stack[0]).all():
            raise InputError("the first matrix is all NaN; add .dropna() after rolling().corr()")
    else:
        rows = [str(name) for name in matrices.index]
        stack = rows_in_column_order(_square_numbers(values), rows, labels)
    counted = isinstance(columns, sys.modules["pandas"].RangeIndex) and is_positions(columns)
    return stack, None if counted else labels


def valid_stack(matrices: Any) -> tuple[Array, Labels]:
    """As `as_stack`, but refuses invalid matrices, and returns a copy with rounding removed."""
    stack, labels = as_stack(matrices)
    lowest = lowest_eigenvalues(stack)
    for position, fault in find_faults(stack, lowest, labels):
        subject = "the matrix" if len(stack) == 1 else f"matrix {position + 1} of {len(stack):,}"
        raise InputError(f"{subject} is not a correlation matrix: {fault.cause}; {fault.way_out}")
    stack = tidy(stack)
    rounded = lowest < -TOLERANCE  # singular matrices that were once float32
    stack[rounded] = tidy(stack[rounded] / (1 - lowest[rounded, None, None]))
    return stack, labels


def like(original: Any, stack: Array) -> Any:
    """The stack in the form of `original`: one matrix or many, with its labels if it had any."""
    if isinstance(original, Labelled):
        return like(original.matrices, stack)
    if _is_frame_list(original):
        return [like(original[0], matrix[None]) for matrix in stack]
    if is_frame(original):
        pandas, index, names = sys.modules["pandas"], original.index, original.columns
        if _is_stacked(original):
            return pandas.DataFrame(stack.reshape(original.shape), index=index, columns=names)
        reordered = not index.equals(names) and set(map(str, index)) == set(map(str, names))
        if reordered or isinstance(index, pandas.RangeIndex):
            index = names
        return pandas.DataFrame(stack[0], index=index, columns=names)
    return stack[0] if is_single(original) else stack


def is_single(original: Any) -> bool:
    """Whether what `as_stack` read was one matrix, and not a stack of any length."""
    if isinstance(original, Labelled):
        return is_single(original.matrices)
    if is_frame(original):
        return not _is_stacked(original)
    return not _is_frame_list(original) and np.ndim(original) == 2


def to_frame(matrices: Array, labels: Labels) -> Any:
    """One matrix as a DataFrame, or a stack laid out as pandas' `rolling().corr()` is."""
    import pandas

    names = pandas.Index(labels) if labels else pandas.RangeIndex(matrices.shape[-1])
    if matrices.ndim == 2:
        return pandas.DataFrame(matrices, names, names, copy=False)
    rows = pandas.MultiIndex.from_product([range(len(matrices)), names], names=["draw", "variable"])
    return pandas.DataFrame(matrices.reshape(-1, len(names)), rows, names, copy=False)


def columns_like(original: Any, table: Array) -> Any:
    """A table with one column per variable, labelled if the matrix `original` was."""
    if is_frame(original):
        return sys.modules["pandas"].DataFrame(table, columns=original.columns)
    return table


def require_shape(shape: tuple[int, ...]) -> None:
    """Refuse anything but a square matrix or a stack of them, within the limits on size."""
    if len(shape) not in (2, 3) or shape[-1] != shape[-2]:
        raise InputError(
            f"expected a square matrix or an (n, dim, dim) stack, not shape {shape}; "
            "`corrgan corr` or corrgan.correlation makes a matrix from series"
        )
    if 0 in shape:
        raise InputError(f"there is no matrix to work on: the shape is {shape}")
    if shape[-1] > MAX_DIM:
        raise InputError(f"{shape[-1]:,} variables are past the limit of {MAX_DIM:,}")
    require_room(shape, "work on a part of the stack at a time")


def _square_numbers(matrices: Any) -> Array:
    try:
        values = np.asanyarray(matrices)
    except ValueError as error:
        raise InputError("the rows or matrices differ in size; give them all one size") from error
    require_shape(values.shape)
    if values.dtype.kind not in "biufO":
        raise InputError(f"the entries must be real numbers, not {values.dtype.name}")
    try:
        numbers = values.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the entries must be real numbers: {error}") from error
    return np.asarray(unmasked(numbers)).reshape(-1, *values.shape[-2:])


def is_frame(value: Any) -> bool:
    # A caller who holds a DataFrame has imported pandas; nobody else should pay for it.
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def is_positions(keys: Any) -> bool:
    """Whether an index, or a list of keys, just counts from 0."""
    return list(keys) == list(range(len(keys)))


def _is_stacked(frame: Any) -> bool:
    """Whether a DataFrame holds several matrices, as `to_frame` lays them out."""
    index, names = frame.index, list(frame.columns)
    count = len(index) // max(1, len(names))
    return index.nlevels == 2 and count > 0 and list(index.get_level_values(1)) == names * count


def _is_frame_list(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0 and all(map(is_frame, value))
