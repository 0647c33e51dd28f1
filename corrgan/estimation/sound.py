"""The short way to Pearson's r, for tables that hold nothing to leave out or to announce."""

from typing import Any

import numpy as np
import pandas as pd

from corrgan.arguments import MAX_BYTES_IN_MEMORY, MAX_DIM
from corrgan.estimation.levels import any_holds_prices
from corrgan.matrix.entries import Array, diagonal, seal


def sound_pearson(series: Any) -> Any:
    """What `correlation` gives, or None if the series need a closer look."""
    if isinstance(series, pd.DataFrame):
        names = series.columns
        matrix = _of_array(series.to_numpy()) if len({*map(str, names)}) == len(names) else None
        return None if matrix is None else pd.DataFrame(matrix, names, names, copy=False)
    if isinstance(series, list) and all(type(table) is np.ndarray for table in series):
        alike = len({table.shape for table in series}) == 1
        return _of_array(np.array(series)) if alike else None
    return _of_array(series) if type(series) is np.ndarray else None


@np.errstate(all="ignore")
def _of_array(tables: np.ndarray) -> Array | None:
    if tables.dtype.kind not in "iuf" or tables.ndim not in (2, 3):
        return None
    rows, dim = tables.shape[-2:]
    if not 0 < 8 * tables.size <= MAX_BYTES_IN_MEMORY or dim > min(rows - 1, MAX_DIM):
        return None
    tables = tables.astype(np.float64, copy=False)
    means = np.full(rows, 1 / rows) @ tables
    centred = tables - means[..., None, :]
    products = centred.swapaxes(-1, -2) @ centred
    norms = np.sqrt(diagonal(products))
    # A gap, an infinity, a constant or an extreme scale each shows in its column's norm.
    if not ((norms > 1e-100 + 1e-6 * rows**0.5 * np.abs(means)) & (norms < 1e100)).all():
        return None
    if any_holds_prices(tables.reshape(-1, rows, dim)):
        return None
    products /= norms[..., None] * norms[..., None, :]
    return seal(products)
