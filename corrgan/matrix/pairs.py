"""Values that callers give for some pairs of variables, as a mapping or as a table."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from corrgan.arguments import finite_number
from corrgan.errors import InputError, about, name_some, notify
from corrgan.matrix.entries import Array, diagonal
from corrgan.matrix.faults import SINGLE_PRECISION_TOLERANCE
from corrgan.matrix.inputs import as_stack, is_frame, is_positions, only_matrix
from corrgan.matrix.labels import Labels, variable_names
from corrgan.matrix.variables import Find, finder


def pair_table(what: str, given: Any, dim: int, labels: Labels) -> Array:
    """A symmetric table with NaN for no value, from a matrix or a mapping of pairs.

    One of a mirrored pair is enough. A labelled table may cover only some of the variables.
    """
    names, find = variable_names(labels, dim), finder(labels, dim)
    if is_frame(given) and labels and given.shape != (dim, dim):
        pairs = (((str(row), str(column)), value) for (row, column), value in pairs_in(given))
        return from_pairs(what, pairs, find, names)
    if is_frame(given) and not labels and _picks_positions(given, dim):
        return from_pairs(what, pairs_in(given), find, names)
    if not is_table(given) and hasattr(given, "items"):
        keys = [key for pair, _ in given.items() if isinstance(pair, tuple) for key in pair]
        return from_pairs(what, given.items(), finder(labels, dim, keys), names)
    table, own = one_table(what, given)
    if own and not labels and not is_frame(given):  # a file's
        if set(own) <= set(names):
            labels = names
        elif len(own) == dim:
            notify(f"{what}: the matrix has no labels, so took its order to be {name_some(own)}")
    if labels and own:
        with about(what, notices=False):
            places = list(map(finder(labels, dim), own))
        table, part = np.full((dim, dim), np.nan), table
        table[np.ix_(places, places)] = part
    if len(table) != dim:
        raise InputError(f"{what} must be {dim} × {dim}, not {len(table)} × {len(table)}")
    return mirrored(what, table, names)


def _picks_positions(frame: Any, dim: int) -> bool:
    """Whether a DataFrame's rows and columns are some of the positions, or all in another order."""
    axes = frame.index, frame.columns
    return all(set(axis) <= set(range(dim)) for axis in axes) and not all(map(is_positions, axes))


def is_table(given: Any) -> bool:
    """Whether this is a matrix of some kind, and not a number or a mapping."""
    return is_frame(given) or (np.iterable(given) and not hasattr(given, "items"))


def one_table(what: str, given: Any) -> tuple[Array, Labels]:
    try:
        stack, labels = as_stack(given)
    except InputError as error:
        raise InputError(f"{what}: {error}") from error
    return only_matrix(what, stack), labels


def widest_variables(**sides: Any) -> tuple[int, Labels]:
    """The size and labels of the largest table, since others may cover only a part; 0 if none."""
    tables = [one_table(what, given) for what, given in sides.items() if is_table(given)]
    sizes = ((len(table), labels) for table, labels in tables)
    return max(sizes, key=lambda pair: (pair[0], bool(pair[1])), default=(0, None))


def pairs_in(given: Any) -> Iterator[tuple[Any, Any]]:
    """The items of a mapping from pairs, or each cell of a DataFrame under its row and column."""
    if not is_frame(given):
        return iter(given.items())
    return (
        ((row, column), value) for column, cells in given.items() for row, value in cells.items()
    )


def from_pairs(
    what: str, pairs: Iterable[tuple[Any, Any]], find: Find, names: Sequence[str]
) -> Array:
    table = np.full((len(names), len(names)), np.nan)
    for pair, value in pairs:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise InputError(f"{what} maps pairs to values, and {pair!r} is not a pair")
        if not (isinstance(value, float | np.floating) and math.isnan(value)):
            value = finite_number(f"the value of {what} for {pair}", value)
        row, column = map(find, pair)
        if abs(table[row, column] - float(value)) > 0:
            raise InputError(f"{what} gives ({names[row]}, {names[column]}) twice; give it once")
        table[row, column] = value
    return mirrored(what, table, names)


def mirrored(what: str, table: Array, names: Sequence[str]) -> Array:
    with np.errstate(invalid="ignore"):
        differ = np.abs(table - table.T) > SINGLE_PRECISION_TOLERANCE
    if differ.any():
        row, column = np.argwhere(differ)[0]
        raise InputError(
            f"{what} has both {table[row, column]:g} and {table[column, row]:g} for "
            f"({names[row]}, {names[column]}); make them agree, or leave one blank"
        )
    return np.fmax(table, table.T)


def correlations(what: str, table: Array, names: Sequence[str]) -> Array:
    """Refuse a symmetric table of anything but correlations and NaN, and give it its diagonal."""
    wrong = np.abs(table) > 1 + SINGLE_PRECISION_TOLERANCE
    diagonal(wrong)[...] = np.abs(diagonal(table) - 1) > SINGLE_PRECISION_TOLERANCE
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        rule = "the diagonal must be 1 or blank" if row == column else "it must lie in [-1, 1]"
        raise InputError(
            f"{what} has r({names[row]}, {names[column]}) = {table[row, column]:g}, but {rule}"
        )
    table = table.clip(-1, 1)
    diagonal(table)[...] = 1.0
    return table
