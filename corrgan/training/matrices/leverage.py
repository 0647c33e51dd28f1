"""Which covariates can be learned without giving a subject away.

Whoever holds the mean and the effects can form any blend of the subjects' matrices that the design
spans. A subject's leverage is the largest share that it has in any such blend.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.errors import InputError, notify_about
from corrgan.matrix.entries import Array
from corrgan.networks.covariates import Covariates

MOST_LEVERAGE = 0.4  # each of three subjects in a class has 1/3, and each of two has 1/2
MOST_BLANKED = 0.25  # of the subjects: a covariate that needs more is left out instead
QUANTILES = 32
SUBJECTS_PER_QUANTILE = 3

Rows = NDArray[np.bool_]


def guarded(table: pd.DataFrame, subjects: NDArray[Any]) -> pd.DataFrame:
    """The table with the rows blanked of subjects whose leverage is too high.

    `subjects` says whose each row is. The covariates join in turn, and one that cannot be learned
    from the other rows is left out.
    """
    kept: list[str] = []
    blanked = np.zeros(len(table), bool)
    for name in table:
        needed = _to_blank(table[[*kept, name]], subjects, blanked)
        if needed is not None:
            kept, blanked = [*kept, name], needed
    unused = [name for name in table if name not in kept]
    reason = "too few subjects show their effects to hide each of them"
    if not kept:
        raise InputError(f"no covariate can be learned, since {reason}: {', '.join(unused)}")
    notify_about(f"left out covariates, since {reason}", unused)
    rows = table.loc[blanked, kept].to_dict("records")
    notify_about(
        "the effects would give away the subjects with these covariates, which count as blank",
        (" and ".join(f"{name} {value}" for name, value in row.items()) for row in rows),
    )
    return _without(table[kept], blanked)


def guarded_slopes(codes: Array, rest: Array, subjects: NDArray[Any]) -> Array:
    """The effects on `rest`, a row of entries for each row of codes, by least squares.

    A subject who is far from all others shows through at any leverage, and shrinkage would have
    hidden it. So where its distance lifts its share over the limit, it counts at the usual one.
    """
    codes, rest = codes - codes.mean(axis=0), rest - rest.mean(axis=0)
    solver, sizes = np.linalg.pinv(codes, rtol=1e-6), np.linalg.norm(rest, axis=1) + 1e-12
    excess = np.maximum(sizes / np.median(sizes), 1)
    leverages = 1 / len(codes) + np.vecdot(codes, solver.T)
    return (solver / np.where(_exposed(leverages * excess**2, subjects), excess, 1)) @ rest


def described(table: pd.DataFrame) -> list[dict[str, Any]]:
    """What a checkpoint keeps of each covariate."""
    return [{"name": name, "observed": True} | _facts(table[name].dropna()) for name in table]


def _to_blank(table: pd.DataFrame, subjects: NDArray[Any], blanked: Rows) -> Rows | None:
    """The rows that must be blank for the last covariate to join, or None if it cannot."""
    while blanked.mean() <= MOST_BLANKED:
        known = _without(table, blanked)
        values = known.nunique()
        effects = (values - 1).where(known.dtypes != "float64", 1).sum()
        # The leverages add up to the number of effects, and one for the mean.
        if values.min() < 2 or effects + 1 > MOST_LEVERAGE * len(set(subjects)):
            return None
        axes, sizes, _ = np.linalg.svd(Covariates(described(known)).coded(known), False)
        if sizes[effects - 1] < 1e-6 * sizes[0]:
            if blanked.any():
                return None
            raise InputError(
                f"the covariate {table.columns[-1]} follows from those before it, so their "
                "effects cannot be told apart; leave one out"
            )
        exposed = _exposed(1 / len(table) + np.square(axes[:, :effects]).sum(axis=1), subjects)
        if not (exposed & ~blanked).any():
            return blanked
        blanked = blanked | exposed
    return None


def _exposed(shares: Array, subjects: NDArray[Any]) -> Rows:
    return pd.Series(shares).groupby(subjects).transform("sum").to_numpy() > MOST_LEVERAGE


def _without(table: pd.DataFrame, rows: Rows) -> pd.DataFrame:
    return table.mask(np.broadcast_to(rows[:, None], table.shape))


def _facts(known: pd.Series) -> dict[str, Any]:
    if known.dtype != float:
        shares = known.value_counts(normalize=True).sort_index()
        return {"classes": shares.index.tolist(), "shares": shares.tolist()}
    values = np.sort(known.to_numpy())
    # Means over equal bands of several subjects: true quantiles would list a small study's values.
    count = min(QUANTILES, max(1, len(values) // SUBJECTS_PER_QUANTILE))
    return {
        "quantiles": values.repeat(count).reshape(count, -1).mean(axis=1).tolist(),
        "mean": values.mean(),
        "std": values.std(),
        "range": [values[0], values[-1]],
    }
