"""Telling levels, such as prices, from their changes."""

from collections.abc import Callable
from itertools import compress

import numpy as np
import pandas as pd

from corrgan.matrix.entries import Array

_FEWEST_PRICES = 20
_COLUMNS_SEEN, _ROWS_SEEN = 50, 1000


def in_most_columns(table: pd.DataFrame | Array, holds: Callable[[Array], object]) -> bool:
    """Whether it holds for the values of most columns that move, judged on a few of them."""
    columns = np.asarray(table).T[_seen(table.shape[1])]
    finite = (values[np.isfinite(values)] for values in columns)
    votes = [bool(holds(v)) for v in finite if len(v) > 1 and v.min() < v.max()]
    return 2 * sum(votes) > len(votes)


def memory(values: Array) -> float:
    """Near 1 for a random walk, and near 0 for independent values."""
    scaled = values / np.abs(values).max()
    return 1 - np.mean(np.diff(scaled) ** 2) / (2 * scaled.var())


def is_price(values: Array) -> bool:
    """Positive, with no pull to a mean, and with steps that forget the last, unlike a scan's."""
    if len(values) < _FEWEST_PRICES or values.min() <= 0:
        return False
    if not memory(values) >= 1 - _most_pull(len(values)):
        return False
    steps = np.diff(np.log(values))
    return bool(np.ptp(steps) > 0 and abs(memory(steps)) < 0.3)


def any_holds_prices(tables: Array, variances: Array) -> bool:
    """For a stack of complete tables whose columns all move. The first rows clear nearly all."""
    rows, dim = tables.shape[1:]
    start, variances = tables[:, :_ROWS_SEEN, _seen(dim)], variances[:, _seen(dim)]
    # A price's steps, all together, are small beside its variance; so those at its start are too.
    calm = (np.diff(start, axis=1) ** 2).sum(axis=1) <= 2 * rows * _most_pull(rows) * variances
    suspects = (calm & (start.min(axis=1) > 0)).mean(axis=1) > 0.5
    return any(in_most_columns(table, is_price) for table in compress(tables, suspects))


def _seen(dim: int) -> slice:
    return slice(None, None, dim // _COLUMNS_SEEN + 1)


def _most_pull(length: int) -> float:
    """How far below 1 the `memory` of a random walk may lie."""
    return min(0.3, 20 / length)
