"""Telling levels, such as prices, from their changes."""

from collections.abc import Callable
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from corrgan.matrix.entries import Array

_FEWEST_PRICES = 20
_COLUMNS_SEEN = 50


def in_most_columns(table: pd.DataFrame | Array, holds: Callable[[Array], object]) -> bool:
    """Whether it holds for the values of most columns that move, judged on a few of them."""
    finite = (values[np.isfinite(values)] for values in _seen(table))
    votes = [bool(holds(v)) for v in finite if len(v) > 1 and v.min() < v.max()]
    return 2 * sum(votes) > len(votes)


def memory(values: Array) -> Any:
    """Near 1 for a random walk, and near 0 for independent values, along the last axis."""
    scaled = values / np.abs(values).max(axis=-1, keepdims=True)
    return 1 - np.mean(np.diff(scaled) ** 2, axis=-1) / (2 * scaled.var(axis=-1))


def is_price(values: Array) -> bool:
    """Positive, with no pull to a mean, and with steps that forget the last, unlike a scan's."""
    if len(values) < _FEWEST_PRICES or values.min() <= 0 or not _wanders(values):
        return False
    steps = np.diff(np.log(values))
    return bool(np.ptp(steps) > 0 and abs(memory(steps)) < 0.3)


def any_holds_prices(tables: Array) -> bool:
    """For a stack of complete tables whose columns all move. Few need a look at each column."""
    positive = tables[:, :_FEWEST_PRICES].min(axis=1).max(axis=1) > 0
    return any(
        2 * _wanders(_seen(table)).mean() > 1 and in_most_columns(table, is_price)
        for table in compress(tables, positive)
    )


def _seen(table: pd.DataFrame | Array) -> Array:
    return np.asarray(table).T[:: table.shape[1] // _COLUMNS_SEEN + 1]


def _wanders(values: Array) -> Any:
    return memory(values) >= max(0.7, 1 - 20 / values.shape[-1])
