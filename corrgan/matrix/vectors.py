"""Lists of numbers that callers pass: eigenvalues, entries, block correlations, positions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from corrgan.errors import InputError
from corrgan.matrix.entries import Array


def unmasked(values: Any) -> Any:
    """A masked entry is a missing one, whatever lies under it."""
    if isinstance(values, list | tuple) and any(hasattr(part, "filled") for part in values):
        return list(map(unmasked, values))  # NumPy drops the masks of a list's arrays
    return np.where(values.mask, np.nan, values.data) if hasattr(values, "filled") else values


def finite_array(name: str, values: ArrayLike) -> Array:
    try:
        numbers = np.asarray(unmasked(values))
        numbers = np.array(numbers.tolist()) if numbers.dtype == object else numbers
        numbers = numbers.astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers") from error
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} must not hold NaN or infinite values; remove them")
    return numbers


def read_points(positions: ArrayLike) -> Array:
    """A row of coordinates for each variable."""
    points = finite_array("positions", positions)
    if points.ndim not in (1, 2) or not points.size:
        raise InputError("positions must have a number, or a row of coordinates, for each variable")
    return points.reshape(len(points), -1)


def finite_vector(name: str, values: ArrayLike) -> Array:
    numbers = finite_array(name, values)
    if numbers.ndim != 1 or numbers.size == 0:
        raise InputError(f"{name} must be a flat list of numbers, not of shape {numbers.shape}")
    return numbers
