"""The short way to a matrix, for tables that hold nothing to leave out or to announce."""

from typing import Any

import numpy as np
import pandas as pd

from corrgan.arguments import MAX_BYTES_IN_MEMORY, MAX_DIM
from corrgan.data.estimators import SHRINKERS, about_means, estimate
from corrgan.data.kinds import any_holds_prices
from corrgan.matrix.entries import Array


def shortcut(series: Any, estimator: str) -> Any:
    """What `correlation` gives, or None if the series need a closer look."""
    if isinstance(series, list):
        return _of_list(series, estimator) if series else None
    if not _is_plain(series) or (matrices := _of_array(np.asarray(series), estimator)) is None:
        return None
    if isinstance(series, pd.DataFrame):
        return pd.DataFrame(matrices, series.columns, series.columns, copy=False)
    return matrices


def _is_plain(table: Any) -> bool:
    """An array without a mask, or a DataFrame whose names tell its columns apart."""
    if isinstance(table, pd.DataFrame):
        return len({*map(str, table.columns)}) == table.shape[1]
    return type(table) is np.ndarray


def _of_list(tables: list[Any], estimator: str) -> Array | None:
    first = tables[0]
    if not _is_plain(first) or first.ndim != 2 or not all(_are_alike(first, t) for t in tables):
        return None
    if 8 * len(tables) * first.shape[1] ** 2 > MAX_BYTES_IN_MEMORY:
        return None
    arrays = [table.to_numpy() if hasattr(table, "columns") else table for table in tables]
    if len({(array.shape, array.dtype) for array in arrays}) == 1:
        return _of_array(np.array(arrays), estimator)
    matrices = [_of_array(array, estimator) for array in arrays]
    return None if any(matrix is None for matrix in matrices) else np.array(matrices)


def _are_alike(first: Any, other: Any) -> bool:
    if type(other) is not type(first) or other.shape[1:] != first.shape[1:]:
        return False
    return not hasattr(first, "columns") or other.columns.equals(first.columns)


@np.errstate(all="ignore")
def _of_array(tables: np.ndarray, estimator: str) -> Array | None:
    if tables.dtype.kind not in "iuf" or tables.ndim not in (2, 3) or not tables.size:
        return None
    rows, dim = tables.shape[-2:]
    singular = rows <= dim and estimator not in SHRINKERS
    if singular or dim > MAX_DIM or 8 * tables.size * max(1, dim / rows) > MAX_BYTES_IN_MEMORY:
        return None
    tables = tables.astype(np.float64, copy=False)
    means = np.full(rows, 1 / rows) @ tables
    if not np.isfinite(means).all():  # a gap or an infinity
        return None
    if estimator == "spearman":
        series = np.ascontiguousarray(tables.mT)
        matrices, variances = estimate(series, estimator), series.var(axis=-1)
    else:
        matrices, norms = about_means(tables.mT, means, estimator)
        variances = norms**2 / rows
    # A constant, a large offset or an extreme scale each shows in its column's variance.
    if not ((variances > 1e-200 + 1e-12 * means**2) & (variances < 1e200)).all():
        return None
    prices = any_holds_prices(tables.reshape(-1, rows, dim), variances.reshape(-1, dim))
    return None if prices else matrices
