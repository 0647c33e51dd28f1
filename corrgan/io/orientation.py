"""Which way time runs in a table that does not say."""

import numpy as np
import pandas as pd

from corrgan.errors import InputError
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import variable_names
from corrgan.matrix.layouts import has_nilearn_diagonal

_SEEN = 500
# Fewer points than this along an axis say nothing about its smoothness.
_LONG_ENOUGH = 30


class MatrixError(InputError):
    """A file holds matrices where series were expected."""


def oriented(values: Array, orientation: str | None) -> pd.DataFrame:
    """A time-by-variable table of an unnamed array. Variables are numbered from 1."""
    require_no_matrix(values, orientation)
    if orientation is None:
        require_time_down_the_rows(values)
    values = values.T if orientation == "variable-by-time" else values
    return pd.DataFrame(values, columns=variable_names(None, values.shape[1]))


def require_no_matrix(values: Array, orientation: str | None) -> None:
    """Stop at a correlation matrix, whole, half, stacked or as edges, and at a covariance one."""
    rows, dim = values.shape
    if dim < 2 or not rows:
        return
    unit = not rows % dim and np.allclose(values[np.arange(rows), np.arange(rows) % dim], 1)
    unit = (unit and not (abs(values) > 1.001).any()) or has_nilearn_diagonal(values)
    square = rows == dim > 2 and orientation is None
    if unit or (square and np.allclose(values, values.T, equal_nan=True)):
        raise MatrixError(
            f"looks like a {'correlation' if unit else 'symmetric'} matrix already, not series; "
            "`corrgan check` examines one, and data=matrices trains on many"
        )


def require_time_down_the_rows(values: Array) -> None:
    """Stop where the rows are likely to be the variables."""
    rows, columns = values.shape
    corner = values[:_SEEN, :_SEEN]
    across, down = _step(corner.T, 1), _step(corner, 1)
    # Neighbouring regions can have like levels, but neighbouring times lie closer still.
    smoother_across = across < down and roughness(corner.T) < 0.6 * roughness(corner)
    turned = columns >= _LONG_ENOUGH and (smoother_across or 50 * across < down)
    if columns > rows or (turned and 10 * columns > rows):
        sign = "is wider than it is long" if columns > rows else "is smoother along its rows"
        raise InputError(
            f"with {rows:,} rows and {columns:,} columns it {sign}, so its rows may be the "
            "variables; set orientation to variable-by-time if they are, else to time-by-variable"
        )


def roughness(values: Array) -> float:
    """Steps between neighbours on the first axis over those between distant rows: 1 for noise."""
    if len(values) < _LONG_ENOUGH:
        return 1.0
    distant = _step(values, len(values) // 3)
    return _step(values, 1) / distant if distant else 1.0


def _step(values: Array, lag: int) -> float:
    with np.errstate(all="ignore"):
        squares = (values[lag:] - values[:-lag]) ** 2
        return float(np.mean(squares[np.isfinite(squares)])) if np.isfinite(squares).any() else 0.0
