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
_CHANGES = "for yields or spreads, give their changes as returns"


def require_prices(prices: pd.DataFrame, strict: bool) -> None:
    """Refuse returns. Unless `strict`, values that hover about 1 pass."""
    # Between the two spreads lie both stablecoins and the gross returns of currencies.
    hovering = in_most_columns(prices, partial(_is_return, spread=0.002))
    if hovering and in_most_columns(
        prices, partial(_is_return, spread=0.008 if strict else np.inf)
    ):
        raise InputError(
            "the values look like returns, not prices: they hover about 0 or 1 with no trend; "
            "set the kind to returns (data.kind=returns, or --kind returns), or for pegged "
            "prices set clean to False"
        )
    if hovering:
        notify("took values that hover about 1 as pegged prices; gross returns need kind returns")


def positive_prices(prices: pd.DataFrame) -> pd.DataFrame:
    impossible = prices <= 0
    _refuse_among("prices", prices.columns[(prices < 0).sum() > 0.1 * prices.count() + 1])
    notify_about("took prices of zero or less as missing in", prices.columns[impossible.any()])
    return prices.mask(impossible)


def require_returns(returns: pd.DataFrame, strict: bool) -> None:
    """Refuse prices. The returns of cash wander too, but are small, or stand beside losses."""
    lows = returns.min()
    if strict and not (lows < 0).any() and in_most_columns(returns, _is_level):
        raise InputError(
            "the values look like prices, not returns: they are all positive and follow a trend; "
            f"set the kind to prices or, {_CHANGES}; for cash in percent, set clean to False"
        )
    _refuse_among("returns", returns.columns[(lows > 5) & (len(returns) >= 30)])
    recent = returns.dropna(how="all").tail(_LEVEL_ROWS)
    wandering = (recent.diff() ** 2).mean() < 2 * (1 - _LEVEL_MEMORY) * recent.var()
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


def _refuse_among(kind: str, others: pd.Index) -> None:
    if len(others):
        raise InputError(
            f"the values in {name_some(list(others))} cannot be {kind}; "
            f"remove or convert those columns ({_CHANGES})"
        )


def _is_return(values: Array, spread: float) -> bool:
    near_one = len(values) >= 30 and 0.98 < values.mean() < 1.02 and values.std() > spread
    wandering = len(values) >= 30 and memory(values) > _LEVEL_MEMORY  # as a spread does, about 0
    return bool(
        ((values < 0).mean() > 0.1 and not wandering) or (near_one and memory(values) < 0.3)
    )


def _is_level(values: Array) -> bool:
    low, high = values.min(), values.max()
    wanders = high > _MOST_INTEREST and memory(values) > _LEVEL_MEMORY
    return bool(low > 0 and (wanders or low > 5 > high / low))
