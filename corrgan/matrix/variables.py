"""Variables that callers name by label or by position, and a value for each of them."""

from collections.abc import Callable, Iterable, Set
from numbers import Integral
from typing import Any

import numpy as np

from corrgan.errors import InputError, name_some
from corrgan.matrix.inputs import is_frame, is_positions
from corrgan.matrix.labels import Labels, folded

Find = Callable[[Any], int]


def finder(labels: Labels, dim: int, keys: Iterable[Any] = ()) -> Find:
    """From a label, or a position from 0, to a position.

    Where labels are numbers too, the `keys` that are to be found may allow only one reading.
    """
    places = {label: place for place, label in enumerate(labels or [])}
    numbers = {int(key) for key in keys if isinstance(key, Integral)}
    all_labels, all_positions = set(map(str, numbers)) <= set(places), numbers <= set(range(dim))
    only_labels = all_labels and not all_positions
    only_positions = all_positions and not all_labels

    def find(key: Any) -> int:
        named = places.get(str(key))
        if isinstance(key, Integral) and 0 <= int(key) < dim and not only_labels:
            if named not in (None, key) and not only_positions:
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
    """Two names that differ only in case, spacing, width or a final stop may be one, mistyped."""
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(folded([name])[0], name)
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
                    f"{other} and {what} have their labels in different orders, and nothing else "
                    "settles it; put both in the matrix's order"
                )


def _is_in_order(given: Any, dim: int, labels: Labels) -> bool:
    """Whether a mapping or a pandas Series has keys that there is nothing to match with."""
    keys = [key for key, _ in given.items()]
    if len(keys) != dim:
        return False
    if labels:
        return is_positions(keys) and set(labels) != set(map(str, keys))
    return hasattr(given, "iloc") and given.index.dtype.kind not in "iu"
