"""Which way time runs in a table that does not say."""

import numpy as np

from corrgan.errors import InputError
from corrgan.io.options import SUBJECTS_LAST
from corrgan.matrix.entries import Array, off_diagonal
from corrgan.matrix.layouts import has_nilearn_diagonal

_SEEN = 500
# Fewer points than this along an axis say nothing about its smoothness.
_LONG_ENOUGH = 30
_FEWEST = 10  # samples in a recording, or regions in an atlas
_LIKE_A_RECORDING = 60  # so many columns may as well be samples
_SMOOTH = 1.2
_BEYOND_CHANCE = 5


class MatrixError(InputError):
    """A file holds matrices where series were expected."""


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


def require_time_down_the_rows(values: Array, *, in_file: bool = False) -> None:
    """Stop where the rows may be the variables.

    In memory, a table that is longer than wide has the documented shape; a file must show more.
    """
    rows, columns = values.shape
    corner = values[:_SEEN, :_SEEN]
    if columns > rows:
        sign = "is wider than it is long"
    elif columns < _FEWEST or _step(corner.T) > 50 * _step(corner):
        return  # in the last case each column keeps a level of its own, as no moment does
    elif _LONG_ENOUGH <= columns >= rows / 10 and (
        _smoothness(corner.T) > max(_SMOOTH, _smoothness(corner))
        or _step(corner) > 50 * _step(corner.T)
    ):
        sign = "is smoother along its rows"
    elif not in_file or _smoothness(corner) > _SMOOTH or _move_together(corner):
        return
    elif _move_together(corner.T):
        sign = "has rows that move together, and columns that do not"
    elif _LIKE_A_RECORDING <= columns >= rows / 10:
        sign = "does not show which way time runs"
    else:
        return
    raise InputError(
        f"with {rows:,} rows and {columns:,} columns it {sign}, so its rows may be the "
        "variables; set orientation to variable-by-time if they are, else to time-by-variable"
    )


def require_subjects_first(stack: Array, named: bool) -> None:
    """Stop unless it is likely to be subjects by time by variables. The subjects may be `named`."""
    corner = np.array(stack[:200, :200, :200], np.float64)
    first, *others = (_smoothness(np.moveaxis(corner, axis, 0)) for axis in range(3))
    along_first, along_last = _likeness(corner.T), _likeness(corner)
    if first > max(_SMOOTH, *others):
        sign = "is smoothest along its first axis"
    elif along_last > 3 * along_first:  # subjects share no correlations
        return require_time_down_the_rows(np.array(stack[0], np.float64))
    elif not named and len(stack) > min(stack.shape[1], max(stack.shape[2], _FEWEST)):
        sign = "is longer along its first axis than another"
    elif not named and along_first > 3 * along_last:
        sign = "is more correlated along its first axis than its last"
    else:
        return require_time_down_the_rows(np.array(stack[0], np.float64), in_file=True)
    raise InputError(
        f"the array of shape {stack.shape} {sign}, so its subjects may come last; set orientation "
        f"to {' or '.join(SUBJECTS_LAST)} if they do, and to time-by-variable if they come first"
    )


@np.errstate(all="ignore")
def _likeness(scans: Array) -> float:
    """How much correlation between the variables the scans share; 0 if chance could give that."""
    if min(scans.shape) < 3:
        return 0.0
    steps = np.nan_to_num(np.diff(scans[:20, :, :50], axis=1))
    steps = np.nan_to_num(steps / np.linalg.norm(steps, axis=1, keepdims=True))
    entries = off_diagonal(steps.mT @ steps)
    excess = (
        np.mean(entries.mean(axis=0) ** 2) / np.mean(entries.var(axis=0, ddof=1)) * len(steps) - 1
    )
    return float(excess) if excess > _BEYOND_CHANCE * (2 / entries.shape[1]) ** 0.5 else 0.0


def _move_together(values: Array) -> bool:
    """Whether its columns share a signal and its rows do not. Baselines would pass for one."""
    values = np.nan_to_num(values).clip(-1e99, 1e99)
    down, across = (values.mean(axis).var() * values.shape[axis] for axis in (1, 0))
    return abs(values.mean()) < values.std() / 2 and down > max(
        _BEYOND_CHANCE / 2 * values.var(), 2 * across
    )


def _smoothness(values: Array) -> float:
    """Steps over two rows against steps over one: 1 for noise, and for groups of like variables."""
    near = _step(values) if len(values) >= _LONG_ENOUGH else 0
    return _step(values, 2) / near if near else 1.0


@np.errstate(all="ignore")
def _step(values: Array, lag: int = 1) -> float:
    squares = (values[lag:] - values[:-lag]) ** 2
    return float(np.mean(squares[np.isfinite(squares)])) if np.isfinite(squares).any() else 0.0
