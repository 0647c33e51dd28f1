"""Values that callers give for some variables or pairs, by label, by position or as a table."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from numbers import Integral
from typing import Any

import numpy as np

from corrgan.arguments import finite_number
from corrgan.errors import InputError
from corrgan.matrix.entries import Array, diagonal
from corrgan.matrix.faults import SINGLE_PRECISION_TOLERANCE
from corrgan.matrix.inputs import as_stack, is_frame, is_positions
from corrgan.matrix.labels import Labels, name_some, variable_names

Find = Callable[[Any], int]


def finder(labels: Labels, dim: int, keys: Iterable[Any] = ()) -> Find:
    """From a label, or a position from 0, to a position.

    Where labels are numbers too, the `keys` that are to be found may allow only one reading.
    """
    places = {label: place for place, label in enumerate(labels or [])}
    numbers = {int(key) for key in keys if isinstance(key, Integral)}
    all_labels, all_positions = set(map(str, numbers)) <= set(places), numbers <= set(range(dim))

    def find(key: Any) -> int:
        named = places.get(str(key))
        if isinstance(key, Integral) and 0 <= int(key) < dim and all_positions >= all_labels:
            if named not in (None, key) and all_positions == all_labels:
                raise InputError(
                    f"{key} could be a position or a label; write '{key}' for the variable of "
                    f"that name, or '{(labels or [])[int(key)]}' for the one in that position"
                )
            return int(key)
        if named is None:
            choices = f"there are {name_some(labels)}" if labels else "they have no labels"
            if not labels or isinstance(key, Integral):
                choices += f", and positions run from 0 to {dim - 1}"
            raise InputError(f"no variable is named {key}; {choices}")
        return named

    return find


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
    if labels and own:
        places = [find(label) for label in own]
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
    if len(stack) > 1:
        raise InputError(f"{what} must be one matrix, not {len(stack):,}")
    return stack[0], labels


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


def per_variable(what: str, given: Any, dim: int, labels: Labels) -> list[Any]:
    """One value for each variable, from a sequence or a mapping; None where a mapping has none."""
    if is_frame(given) or isinstance(given, Set):
        kind = (
            "one column of a DataFrame" if is_frame(given) else "a list, since a set has no order"
        )
        raise InputError(f"{what} must have a value for each variable; give {kind}")
    if hasattr(given, "iloc"):
        given = given.astype(object).where(given.notna(), None)
    if hasattr(given, "items") and _is_in_order(given, dim, labels):
        given = [value for _, value in given.items()]
    if not hasattr(given, "items"):
        values = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
        if len(values) != dim:
            raise InputError(
                f"{what} must have a value for each of {dim} variables, not {len(values)}"
            )
        return values
    # A list of all sectors may well name more variables than one matrix has.
    keys = [str(key) for key, _ in given.items()]
    by_label = labels and not set(labels).isdisjoint(keys)
    if by_label and set(keys) == set(map(str, range(dim))) != set(labels or []):
        raise InputError(
            f"{what} numbers the variables from 0, but they are named {name_some(labels or [])}; "
            "use those names, or give the values alone, in order"
        )
    find, known, values = finder(labels, dim), set(labels or []), [None] * dim
    for key, value in given.items():
        if by_label and str(key) not in known:
            continue
        place = find(str(key) if by_label else key)
        if values[place] is not None and values[place] != value:
            raise InputError(f"{what} gives {key} both {values[place]} and {value}; give it once")
        values[place] = value
    if missing := known - set(keys):
        refuse_near_misses(what, [*sorted(missing), *(key for key in keys if key not in known)])
    return values


def refuse_near_misses(what: str, names: Iterable[str]) -> None:
    """Two names that differ only in case, width or a final stop are more likely one, mistyped."""
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().strip(" ."), name)
        if other != name and len(name) > 1:
            raise InputError(
                f"{what}: are {other!r} and {name!r} the same? Spell them alike or apart"
            )


def require_one_order(**inputs: Any) -> None:
    """Beside unlabelled variables, pandas objects are read in order, so their orders must agree."""
    first: dict[frozenset[Any], tuple[str, list[Any]]] = {}
    for what, given in inputs.items():
        if hasattr(given, "iloc") and given.axes[-1].dtype.kind not in "iu":
            order = list(given.axes[-1])
            other, others = first.setdefault(frozenset(order), (what, order))
            if order != others:
                raise InputError(
                    f"{other} and {what} name the variables in different orders, and the matrix "
                    "has no labels to settle it; put both in its order"
                )


def _is_in_order(given: Any, dim: int, labels: Labels) -> bool:
    """Whether a mapping or a pandas Series has keys that there is nothing to match with."""
    keys = [key for key, _ in given.items()]
    if len(keys) != dim:
        return False
    if labels:
        return is_positions(keys) and set(labels) != set(map(str, keys))
    return hasattr(given, "iloc") and given.index.dtype.kind not in "iu"
