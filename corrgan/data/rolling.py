"""Ready-made matrices that are rolling windows, and so share rows across a holdout.

A step from one window to the next adds some rows, and a later step drops the same. Those two steps
point in opposite directions, which shows the window's length without any date.
"""

import math

import numpy as np

from corrgan.errors import InputError, notify
from corrgan.matrix.entries import Array

_MOST_MATRICES, _MOST_ENTRIES, _FEWEST_STEPS = 2000, 300, 12
_OPPOSED = -0.15  # a cosine; steps that undo each other have -0.5, and others 0
_CLEAR = 4  # standard errors
_CLOSE = 0.15  # of the usual squared distance
_FEWEST_ENTRIES = 28  # for angles to mean anything


def without_shared_rows(seen: Array, unseen: Array) -> Array:
    """The held-out matrices, less those whose windows reach into the training data's."""
    rows, columns = np.triu_indices(seen.shape[-1], 1)
    some = slice(None, None, len(rows) // _MOST_ENTRIES + 1)
    ours, theirs = (stack[:, rows[some], columns[some]] for stack in (seen, unseen))
    if len(ours) <= _FEWEST_STEPS or ours.shape[1] < 3:
        return unseen
    # The held-out stretch follows the training data, or else comes before them.
    later = math.dist(ours[-1], theirs[0]) <= math.dist(theirs[-1], ours[0])
    first, last = _overlap(ours, theirs, later), _overlap(ours[::-1], theirs[::-1], not later)
    if (shared := first + last) >= len(unseen) or _lie_between(ours, theirs):
        raise InputError(
            "the matrices are rolling windows, and the held-out ones share rows with the others; "
            "hold out a later stretch that is longer than a window, or give the series themselves"
        )
    if shared:
        notify(
            f"left out {shared:,} of the {len(unseen):,} held-out matrices, as rolling "
            "windows that share rows with the training data"
        )
    return unseen[first : len(unseen) - last]


def _roll(entries: Array) -> bool:
    """Whether each window meets the next. Otherwise every step undoes the last one's noise."""
    steps = _unit(np.diff(entries, axis=0))
    return bool((steps[1:] * steps[:-1]).sum(axis=1).mean() > 2 * _OPPOSED)


def _overlap(seen: Array, unseen: Array, may_adjoin: bool) -> int:
    """How many of the first held-out windows share rows with the last training window."""
    if not _roll(seen):
        return 0
    seen, unseen = seen[-_MOST_MATRICES:], unseen[:_MOST_MATRICES]
    steps = np.diff(np.concatenate([seen, unseen]), axis=0)
    sizes, count = (steps**2).sum(axis=1), len(seen) - 1
    cosines = _unit(steps[:count]) @ _unit(steps).T
    adjoins = may_adjoin and sizes[count] <= np.quantile(sizes[:count], 0.98)
    if length := _opposed_lag(cosines, range(2, len(steps))):
        # A window need not be a whole number of steps.
        length += int(np.diagonal(cosines, length + 1).sum() < _OPPOSED * count)
        # If windows were skipped, the held-out steps show how many rows are still to be dropped.
        lag = _opposed_lag(cosines[:, count + 1 :], range(1 - count, length - count))
        return length - 1 if adjoins else 0 if lag is None else lag + count
    # Weights that fade drop no rows. Their memory is over once they have moved as far as they do.
    usual = np.median(_distances(seen[-1:], seen))
    if not adjoins or np.median(sizes) > _CLOSE * usual:
        return 0
    return int(np.cumprod(_distances(seen[-1:], unseen) < usual).sum())


def _opposed_lag(cosines: Array, lags: range) -> int | None:
    """The diagonal whose steps clearly undo each other."""
    diagonals = [np.diagonal(cosines, lag) for lag in lags]
    clarity = np.array([each.sum() / np.sqrt(max(len(each), 1)) for each in diagonals])
    if not cosines.size or clarity.min() > -_CLEAR * cosines.std():
        return None
    return lags[clarity.argmin()] if diagonals[clarity.argmin()].mean() < _OPPOSED else None


def _lie_between(seen: Array, unseen: Array) -> bool:
    """Whether most lie close between two training windows, as after a shuffle.

    A matrix with noise of its own sees its two nearest neighbours 60 degrees apart. A window sees
    them at a right angle, and in directions that are new for each.
    """
    if seen.shape[1] < _FEWEST_ENTRIES or len(unseen) < 5:
        return False
    unseen = unseen[:: len(unseen) // 200 + 1]
    distances = _distances(unseen, seen)
    nearest = np.argpartition(distances, 1, axis=1)[:, :2]
    if np.median(distances.min(axis=1)) >= _CLOSE * np.median(distances):
        return False
    one, other = (_unit(seen[column] - unseen) for column in nearest.T)
    are_new = np.mean((one @ one.T)[np.triu_indices(len(one), 1)] ** 2) < 0.2
    return bool(are_new and (_roll(seen) or np.median((one * other).sum(axis=1)) < 0.3))


def _distances(some: Array, others: Array) -> Array:
    """Squared."""
    return (some**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * some @ others.T


def _unit(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-300)
