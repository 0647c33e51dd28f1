"""A number for each asset, as users give them: a portfolio's weights, or a drift."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from corrgan.arguments import finite_number
from corrgan.errors import InputError
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels, name_some
from corrgan.matrix.variables import finder, per_variable
from corrgan.matrix.vectors import finite_vector


def weights_of(portfolio: Any, dim: int, labels: Labels) -> Array:
    """From one for each asset, a mapping of some assets to theirs, or one asset's label."""
    if np.ndim(portfolio) == 0 and not hasattr(portfolio, "items"):
        return np.eye(1, dim, finder(labels, dim, [portfolio])(portfolio))[0]
    given = per_variable("the portfolio", portfolio, dim, labels)
    if hasattr(portfolio, "items"):
        finite_vector("the portfolio", [weight for _, weight in portfolio.items()])
        if len(portfolio) > sum(each is not None for each in given):
            unknown = [str(key) for key, _ in portfolio.items() if str(key) not in (labels or ())]
            raise InputError(f"the portfolio holds {name_some(unknown)}, which the history lacks")
        given = [each or 0 for each in given]
    if not (weights := finite_vector("the portfolio", given)).any():
        raise InputError("the portfolio holds nothing: all its weights are 0")
    return weights


def drift_of(drift: Any, history: pd.DataFrame, labels: Labels) -> Array:
    dim = history.shape[1]
    if isinstance(drift, str):
        if drift != "history":
            raise InputError(f"drift is a number, one for each asset, or 'history', not {drift!r}")
        return np.nanmean(history.to_numpy(), axis=0)
    if isinstance(drift, Real):
        return np.full(dim, finite_number("drift", drift))
    given = per_variable("drift", drift, dim, labels)
    if missing := [str(name) for name, x in zip(history, given, strict=True) if x is None]:
        raise InputError(f"drift has no value for {name_some(missing)}")
    return finite_vector("drift", given)
