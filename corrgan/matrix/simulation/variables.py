"""Arguments that have a value for each variable."""

from typing import Any

import numpy as np

from corrgan.errors import InputError, notify_about
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels, distinct, name_some


def in_order(name: str, mapping: Any, dim: int, labels: Labels) -> list[Any]:
    """A mapping's values in the matrix's order. A matrix without labels has positions."""
    names = distinct([str(label) for label, _ in mapping.items()])
    positions = [str(position) for position in range(dim)]
    if not labels and set(names) != set(positions):
        raise InputError(
            f"{name} has labels and the matrix has none to match them with; give the "
            f"matrix as a DataFrame, or the {name} as a list in its order"
        )
    by_label = {str(label): value for label, value in mapping.items()}
    if missing := [label for label in labels or [] if label not in by_label]:
        raise InputError(f"{name} has no value for {name_some(missing)}")
    unused = by_label.keys() - set(labels or positions)
    notify_about(f"left out the {name} of variables that the matrix lacks", sorted(unused))
    return [by_label[label] for label in labels or positions]


def read_volatilities(given: Any, periods: int, dim: int, labels: Labels) -> Array:
    if hasattr(given, "items"):
        given = np.transpose(in_order("volatilities", given, dim, labels))
    scales = _broadcast(given, (periods, dim))
    if not ((scales > 0) & (scales < 1e100)).all():
        raise InputError(
            f"volatilities must be one positive number, or {dim:,} of them"
            + ", or a row of them for each matrix" * (periods > 1)
        )
    return scales


def read_autocorrelation(given: Any, dim: int, labels: Labels) -> Array:
    if hasattr(given, "items"):
        given = in_order("autocorrelation", given, dim, labels)
    values = _broadcast(given, (dim,))
    if not (np.abs(values) < 1).all():
        raise InputError(
            f"autocorrelation must be one number above -1 and below 1, or {dim:,} of them"
        )
    return values


def _broadcast(given: Any, shape: tuple[int, ...]) -> Array:
    """NaN, which is in no range, for what does not fit."""
    try:
        return np.broadcast_to(np.asarray(given, dtype=np.float64), shape)
    except (TypeError, ValueError):
        return np.full(shape, np.nan)
