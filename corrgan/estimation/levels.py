"""Telling levels, such as prices, from their changes."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from corrgan.matrix.entries import Array

FEWEST_PRICES = 20
_COLUMNS_SEEN = 50


def in_most_columns(table: pd.DataFrame | Array, holds: Callable[[Array], object]) -> bool:
    """Whether it holds for the values of most columns that move, judged on a few of them."""
    columns = np.asarray(table).T[:: table.shape[1] // _COLUMNS_SEEN + 1]
    finite = (values[np.isfinite(values)] for values in columns)
    votes = [bool(holds(v)) for v in finite if len(v) > 1 and v.min() < v.max()]
    return 2 * sum(votes) > len(votes)


def memory(values: Array) -> float:
    """Near 1 for a random walk, and near 0 for independent values."""
    scaled = values / np.abs(values).max()
    return float(1 - np.mean(np.diff(scaled) ** 2) / (2 * scaled.var()))


def is_price(values: Array) -> bool:
    """Positive, with no pull to a mean, and with steps that forget the last, unlike a scan's."""
    if len(values) < FEWEST_PRICES or values.min() <= 0:
        return False
    if memory(values) < max(0.7, 1 - 20 / len(values)):
        return False
    steps = np.diff(np.log(values))
    return bool(np.ptp(steps) > 0 and abs(memory(steps)) < 0.3)
