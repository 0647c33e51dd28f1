"""Telling levels, such as prices, from their changes. Values only ever rule a kind out."""

from collections.abc import Callable
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from corrgan.errors import InputError, name_some, notify, notify_about
from corrgan.matrix.entries import Array

_FEWEST_PRICES = 20
_COLUMNS_SEEN, _ROWS_SEEN, _MOST_ROWS_SEEN = 50, 1000, 20_000
_LEVEL_MEMORY, _LEVEL_ROWS = 0.7, 250
_MOST_INTEREST = 0.02  # that cash earns in a month
_SET_RETURNS = "set the kind to returns (data.kind=returns, or --kind returns)"
_CHANGES = "for yields or spreads, give their changes as returns"


def checked_prices(prices: pd.DataFrame, lows: Array, strict: bool) -> pd.DataFrame:
    """Refuse returns, and strike out a stray zero. Unless `strict`, values about 1 pass."""
    if (lows <= 0).any():
        excess = (prices < 0).sum() - 0.1 * prices.count()
        if (excess > 1).any() or (excess > 0).mean() > 0.5:
            raise InputError(
                f"the values in {name_some(list(prices.columns[excess > 0]))} cannot be prices, "
                f"and look like returns; remove those columns or {_SET_RETURNS}; {_CHANGES}"
            )
        notify_about("took prices of zero or less as missing in", prices.columns[prices.min() <= 0])
        prices = prices.mask(prices <= 0)
    # Between the two spreads lie both stablecoins and the gross returns of currencies.
    if in_most_columns(prices, partial(_hovers_about_one, spread=0.002)):
        if strict and in_most_columns(prices, partial(_hovers_about_one, spread=0.008)):
            raise InputError(
                "the values look like returns, not prices: they hover about 1 with no trend; "
                f"{_SET_RETURNS}, or for pegged prices set clean to False"
            )
        notify("took values that hover about 1 as pegged prices; gross returns need kind returns")
    return prices


def require_returns(returns: pd.DataFrame, strict: bool) -> None:
    """Refuse prices. The returns of cash wander too, but are small, or stand beside losses."""
    low, high, recent = returns.min(), returns.max(), returns.dropna(how="all").tail(_LEVEL_ROWS)
    wandering = (recent.diff() ** 2).mean() < 2 * (1 - _LEVEL_MEMORY) * recent.var()
    levels = (low > 0) & (wandering & (high > _MOST_INTEREST) | (low > 5) & (high < 5 * low))
    if strict and not (low < 0).any() and levels[low < high].mean() > 0.5:
        raise InputError(
            "the values look like prices, not returns: they are all positive and follow a trend; "
            f"set the kind to prices or, {_CHANGES}; for cash in percent, set clean to False"
        )
    if len(returns) >= 30 and (large := list(returns.columns[low > 5])):
        raise InputError(f"the values in {name_some(large)} cannot be returns; {_CHANGES}")
    notify_about(
        f"kept values that wander as levels do, and may correlate by chance ({_CHANGES}), in",
        returns.columns[wandering & (recent.count() >= 30)],
    )


def in_most_columns(table: pd.DataFrame | Array, holds: Callable[[Array], object]) -> bool:
    """Whether it holds for the values of most columns that move, judged on a few of them."""
    columns = np.asarray(table).T[_seen(table.shape[1]), -_MOST_ROWS_SEEN:]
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


def _hovers_about_one(values: Array, spread: float) -> bool:
    near = len(values) >= 30 and 0.98 < values.mean() < 1.02 and values.std() > spread
    return bool(near and memory(values) < 0.3)
