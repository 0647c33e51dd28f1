"""From the forms in which users hold matrices to a float64 stack, and back."""

import sys
from typing import Any, NamedTuple

import numpy as np

from corrgan.errors import InputError
from corrgan.matrix.entries import Array, tidy
from corrgan.matrix.faults import TOLERANCE, find_faults, lowest_eigenvalues
from corrgan.matrix.labels import Labels, aligned
from corrgan.matrix.layouts import (
    AXES,
    arranged,
    has_nilearn_diagonal,
    is_along_last_axis,
    is_edges_not_series,
    is_one_matrix,
    real_numbers,
)
from corrgan.matrix.stacked import find_stacked, from_frame, is_labelled, key_names, like_frame


class Labelled(NamedTuple):
    """A matrix or `(n, dim, dim)` stack with its labels. Results come back as arrays."""

    matrices: Array
    labels: Labels


class Named(Labelled):
    """What a file holds. It unpacks as a pair, and has the matrices' names beside it."""

    subjects: Labels = None  # `_replace` passes by `__new__`

    def __new__(cls, matrices: Array, labels: Labels = None, subjects: Labels = None) -> "Named":
        named = super().__new__(cls, matrices, labels)
        named.subjects = subjects
        return named


def as_stack(matrices: Any) -> tuple[Array, Labels]:
    """An `(n, dim, dim)` stack and its labels, from an array, a DataFrame or a list of either.

    Only the shape is checked. The stack may share memory with the input.
    """
    labels = None
    if isinstance(matrices, Labelled):
        stack, labels = arranged(real_numbers(matrices.matrices), AXES[0]), matrices.labels
    elif is_frame(matrices):
        stack, labels = from_frame(matrices)
    elif _is_frame_list(matrices):
        stack, labels = _from_frames(matrices)
    else:
        values = real_numbers(matrices)
        stack = arranged(values, AXES[0] if values.ndim == 3 and _is_list(matrices) else None)
    return stack.reshape(-1, *stack.shape[-2:]), labels


def valid_stack(matrices: Any) -> tuple[Array, Labels]:
    """As `as_stack`, but refuses invalid matrices, and returns a copy with rounding removed."""
    stack, labels = as_stack(matrices)
    lowest = lowest_eigenvalues(stack)
    if first_fault := next(find_faults(stack, lowest, labels), None):
        position, fault = first_fault
        subject = name_matrix(matrices, position, len(stack))
        raise InputError(f"{subject} is not a correlation matrix: {fault.cause}; {fault.way_out}")
    stack = tidy(stack)
    rounded = lowest < -TOLERANCE  # singular matrices that were once float32
    stack[rounded] = tidy(stack[rounded] / (1 - lowest[rounded, None, None]))
    return stack, labels


def holds_matrices(data: Any) -> bool:
    """Whether data that are not square are matrices all the same, and not series."""
    if isinstance(data, Labelled) or (is_frame(data) and find_stacked(data)):
        return True
    if _is_list(data) and any(getattr(part, "ndim", 1) > 1 for part in data[:1]):
        return False
    try:
        values = real_numbers(data)
    except InputError:
        return False
    if values.ndim == 3 and values.size and values.shape[0] == values.shape[1]:
        return np.allclose(values[..., 0], values[..., 0].T, atol=1e-3, equal_nan=True)
    dated = is_frame(data) and data.index.inferred_type in ("datetime64", "date", "period")
    undated_table = values.ndim == 2 and not dated
    return has_nilearn_diagonal(values) or (undated_table and is_edges_not_series(values))


def matrix_keys(original: Any) -> Any:
    """The pandas Index that tells the matrices of a DataFrame apart, or None."""
    if not is_frame(original) or is_single(original):
        return None
    return stacked.keys if (stacked := find_stacked(original)) else original.index


def matrix_names(original: Any) -> Labels:
    """The date or subject of each matrix that `as_stack` read, if they have any."""
    if isinstance(original, Named):
        return original.subjects
    return None if (keys := matrix_keys(original)) is None else key_names(keys)


def name_matrix(original: Any, position: int, count: int) -> str:
    """What a message calls one of the `count` matrices that `as_stack` read."""
    if names := matrix_names(original):
        return f"matrix {names[position]}"
    return "the matrix" if count == 1 else f"matrix {position + 1} of {count:,}"


def only_matrix(what: str, stack: Array) -> Array:
    if len(stack) > 1:
        raise InputError(f"{what} must be one matrix, not {len(stack):,}; pick one, or their mean")
    return stack[0]


def like(original: Any, stack: Array) -> Any:
    """The stack in the form of `original`, with its labels. Edges come back as matrices."""
    if _is_frame_list(original):
        model = _first_labelled(original)
        return [like(model, matrix[None]) for matrix in stack]
    if is_frame(original):
        return like_frame(original, stack)
    if is_single(original):
        return stack[0]
    last = not _is_list(original) and is_along_last_axis(np.asanyarray(original))
    return np.moveaxis(stack, 0, 2) if last else stack


def rows_like(original: Any, results: Array) -> Any:
    """A number or a row for each matrix: alone for one matrix, and under a DataFrame's keys."""
    if (keys := matrix_keys(original)) is None:
        return results[0] if is_single(original) else results
    pandas = sys.modules["pandas"]
    return (pandas.Series if results.ndim == 1 else pandas.DataFrame)(results, keys)


def columns_like(original: Any, table: Array) -> Any:
    """A table with one column per variable, labelled if the matrix `original` was."""
    original = _first_labelled(original) if _is_frame_list(original) else original
    if is_frame(original) and (is_one_matrix(original) or find_stacked(original)):
        return sys.modules["pandas"].DataFrame(table, columns=original.columns)
    return table


def is_single(original: Any) -> bool:
    """Whether what `as_stack` read was one matrix, and not a stack of any length."""
    if isinstance(original, Labelled):
        return np.ndim(original.matrices) == 2
    if is_frame(original):
        return is_one_matrix(original) and not find_stacked(original)
    return not _is_frame_list(original) and (np.ndim(original) == 1 or is_one_matrix(original))


def is_frame(value: Any) -> bool:
    # A caller who holds a DataFrame has imported pandas; nobody else should pay for it.
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def is_positions(keys: Any) -> bool:
    """Whether an index, or a list of keys, just counts from 0."""
    return list(keys) == list(range(len(keys)))


def _from_frames(matrices: Any) -> tuple[Array, Labels]:
    parts = [as_stack(each) for each in matrices]
    if not all(is_single(each) for each in matrices if is_frame(each)):
        raise InputError("a list must hold single matrices; join stacks with pandas.concat")
    labels = next((own for _, own in parts if own), None)
    stacks = [aligned(*part, labels) for part in parts]
    if {stack.shape for stack in stacks} != {(1, *stacks[0].shape[1:])}:
        raise InputError("the matrices differ in size; give them all one size")
    return arranged(np.concatenate(stacks), AXES[0]), labels


def _first_labelled(matrices: Any) -> Any:
    frames = list(filter(is_frame, matrices))
    return next(filter(is_labelled, frames), frames[0])


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _is_frame_list(value: Any) -> bool:
    return _is_list(value) and any(map(is_frame, value))
