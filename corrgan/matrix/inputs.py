"""From the forms in which users hold matrices to a float64 stack, and back."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from corrgan.errors import InputError
from corrgan.matrix.entries import Array, tidy
from corrgan.matrix.faults import TOLERANCE, find_faults, lowest_eigenvalues
from corrgan.matrix.labels import Labels, aligned, distinct, row_order, rows_in_column_order
from corrgan.matrix.layouts import (
    AXES,
    EDGES,
    arranged,
    has_nilearn_diagonal,
    is_edges_not_series,
    layout_of,
    real_numbers,
)
from corrgan.matrix.stacked import find_stacked, key_names, pass_over, to_frame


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


@dataclass(frozen=True)
class Matrices:
    """What a function was given, settled once: a stack, and the way back to the caller's form.

    Attributes:
        stack: `(n, dim, dim)`. It may share memory with the input.
        single: Whether it was one matrix, and not a stack of any length.
        like: Gives a stack the input's form and labels. Edges come back as matrices.
        keys: The pandas Index that tells the matrices of a DataFrame apart.
        subjects: The matrices' names in a file.
        columns: The pandas Index of a DataFrame's variables.
    """

    stack: Array
    labels: Labels
    single: bool
    like: Callable[[Array], Any]
    keys: Any = None
    subjects: Labels = None
    columns: Any = None

    @classmethod
    def of(cls, given: Any) -> "Matrices":
        """From an array, a DataFrame or a list of either. Only the shape is checked."""
        if isinstance(given, Matrices):
            return given
        if isinstance(given, Labelled):
            found = _from_array(real_numbers(given.matrices), AXES[0])
            return replace(found, labels=given.labels, subjects=getattr(given, "subjects", None))
        if is_frame(given):
            return _from_frame(given)
        if _is_list(given) and any(map(is_frame, given)):
            return _from_frames(given)
        values = real_numbers(given)
        return _from_array(values, AXES[0] if values.ndim == 3 and _is_list(given) else None)

    def valid(self) -> "Matrices":
        """Refuses invalid matrices, and gives a copy with rounding removed."""
        lowest = lowest_eigenvalues(self.stack)
        if first_fault := next(find_faults(self.stack, lowest, self.labels), None):
            position, fault = first_fault
            raise InputError(
                f"{self.name(position)} is not a correlation matrix: {fault.cause}; {fault.way_out}"
            )
        stack = tidy(self.stack)
        rounded = lowest < -TOLERANCE  # singular matrices that were once float32
        stack[rounded] = tidy(stack[rounded] / (1 - lowest[rounded, None, None]))
        return replace(self, stack=stack)

    @property
    def names(self) -> Labels:
        """The date or subject of each matrix, if they have any."""
        return self.subjects if self.keys is None else key_names(self.keys)

    def name(self, position: int) -> str:
        """What a message calls one of the matrices."""
        if names := self.names:
            return f"matrix {names[position]}"
        count = len(self.stack)
        return "the matrix" if count == 1 else f"matrix {position + 1} of {count:,}"

    @contextmanager
    def naming(self, position: int) -> Iterator[None]:
        """Say which matrix of a stack an error is about."""
        try:
            yield
        except InputError as error:
            if len(self.stack) == 1:
                raise
            raise type(error)(f"{self.name(position)}: {error}") from None

    def rows_like(self, results: Array) -> Any:
        """A number or a row for each matrix: alone for one matrix, and under a DataFrame's keys."""
        if self.keys is None:
            return results[0] if self.single else results
        pandas = sys.modules["pandas"]
        return (pandas.Series if results.ndim == 1 else pandas.DataFrame)(results, self.keys)

    def columns_like(self, table: Array) -> Any:
        """A table with one column per variable, labelled if the input was a DataFrame."""
        if self.columns is None:
            return table
        return sys.modules["pandas"].DataFrame(table, columns=self.columns)


def as_stack(matrices: Any) -> tuple[Array, Labels]:
    given = Matrices.of(matrices)
    return given.stack, given.labels


def valid_stack(matrices: Any) -> tuple[Array, Labels]:
    return as_stack(Matrices.of(matrices).valid())


def valid_matrix(what: str, given: Any) -> tuple[Array, Labels]:
    stack, labels = valid_stack(given)
    return only_matrix(what, stack), labels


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


def only_matrix(what: str, stack: Array) -> Array:
    if len(stack) > 1:
        raise InputError(f"{what} must be one matrix, not {len(stack):,}; pick one, or their mean")
    return stack[0]


def is_frame(value: Any) -> bool:
    # A caller who holds a DataFrame has imported pandas; nobody else should pay for it.
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def is_positions(keys: Any) -> bool:
    """Whether an index, or a list of keys, just counts from 0."""
    return list(keys) == list(range(len(keys)))


def axis_labels(axis: Any) -> Labels:
    """The names along one axis of a pandas object, unless it just counts from 0."""
    return None if is_positions(axis) else distinct([str(name) for name in axis])


def _from_array(values: Array, layout: str | None) -> Matrices:
    matrices = arranged(values, layout := layout or layout_of(values))
    if matrices.ndim == 2:
        return Matrices(matrices[None], None, True, itemgetter(0))
    axis = 2 if layout == AXES[1] else 0
    return Matrices(matrices, None, False, lambda stack: np.moveaxis(stack, 0, axis))


def _from_frame(frame: Any) -> Matrices:
    pandas, index, columns = sys.modules["pandas"], frame.index, frame.columns
    names, values = distinct([str(name) for name in columns]), real_numbers(frame)
    labels = None if isinstance(columns, pandas.RangeIndex) and is_positions(columns) else names
    if stacked := find_stacked(frame):

        def spread(stack: Array) -> Any:
            table = np.full(frame.shape, np.nan)
            table[stacked.rows] = stack
            return pandas.DataFrame(table, index, columns, copy=False)

        pass_over(key_names(stacked.blank), len(stacked.rows))
        stack = arranged(values[stacked.rows], AXES[0])
        return Matrices(stack, labels, False, spread, stacked.keys, columns=columns)
    if (layout := layout_of(values)) in EDGES:
        return Matrices(
            arranged(values, layout), None, False, partial(to_frame, labels=None, keys=index), index
        )
    rows = [str(name) for name in index]
    stack = rows_in_column_order(arranged(values, layout)[None], rows, names)
    reordered = not index.equals(columns) and row_order(rows, names)
    down = columns if reordered or isinstance(index, pandas.RangeIndex) else index
    return Matrices(
        stack,
        labels,
        True,
        lambda stack: pandas.DataFrame(stack[0], down, columns),
        columns=columns,
    )


def _from_frames(matrices: Any) -> Matrices:
    parts = list(map(Matrices.of, matrices))
    frames = [part for part, each in zip(parts, matrices, strict=True) if is_frame(each)]
    if not all(part.single for part in frames):
        raise InputError("a list must hold single matrices; join stacks with pandas.concat")
    model = next((part for part in frames if part.labels), frames[0])
    stacks = [aligned(part.stack, part.labels, model.labels) for part in parts]
    if {stack.shape for stack in stacks} != {(1, *stacks[0].shape[1:])}:
        raise InputError("the matrices differ in size; give them all one size")
    stack = arranged(np.concatenate(stacks), AXES[0])
    return replace(
        model,
        stack=stack,
        single=False,
        like=lambda stack: [model.like(one[None]) for one in stack],
    )


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple)
