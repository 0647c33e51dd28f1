"""Keeping the years before some of a labelled model's variables were listed."""

import numpy as np
import pandas as pd

from corrgan.data.estimators import constant, estimate
from corrgan.data.missing import complete_rows
from corrgan.errors import InputError, notify, notify_about
from corrgan.matrix.entries import Array

WAY_OUT = "set data.dim to learn from random subsets"
SMALL_LOSS = 0.05  # of the rows, which is better borne than made up for
FEWEST_COMPLETE = 0.1  # of the rows, to learn the regressions from
VOLATILITY_ROWS = 21
SHRINKAGE = 1e-3  # so that twins leave a matrix that can be inverted
CROWDED_SHRINKAGE = 0.25  # with as many variables as rows, where OAS alone leaves them overfitted


def usable_rows(frame: pd.DataFrame, fill: bool) -> pd.DataFrame:
    """The complete rows or, where those lose much, every row that has half of the variables."""
    present = frame.notna().to_numpy()
    most, complete = 2 * present.sum(axis=1) >= frame.shape[1], present.all(axis=1).sum()
    if not fill or not FEWEST_COMPLETE * most.sum() < complete < (1 - SMALL_LOSS) * most.sum():
        return complete_rows(frame, WAY_OUT)
    if lost := present.any(axis=1).sum() - most.sum():
        notify(f"left out {lost:,} of {len(frame):,} rows, in which most values are missing")
    return frame[most]


def filled(frame: pd.DataFrame) -> pd.DataFrame:
    """Each missing return drawn from its regression on that row's others, plus its own noise.

    The regressions are those of the complete rows, and the noise follows the period's volatility.
    """
    missing = frame.isna().to_numpy()
    if not missing.any():
        return frame
    notify_about(
        f"to keep {missing.any(axis=1).sum():,} more rows, {missing.mean():.1%} of the returns are "
        "simulated from their regression on the rest (data.fill=false keeps complete rows), in",
        frame.columns[missing.any(axis=0)],
    )
    is_complete = ~missing.any(axis=1)
    complete = frame.to_numpy()[is_complete]
    centre, scale = complete.mean(axis=0), complete.std(axis=0)
    scores = np.nan_to_num((frame.to_numpy() - centre) / scale)
    crowding = min(1, len(scale) / len(complete))
    shrinkage = SHRINKAGE + CROWDED_SHRINKAGE * crowding**2
    correlations = (1 - shrinkage) * estimate(complete.T, "oas") + shrinkage * np.eye(len(scale))
    precision = np.linalg.inv(correlations)

    noise, rng = np.zeros_like(scores), np.random.default_rng(0)
    for rows in _alike(missing):
        gaps = np.flatnonzero(missing[rows[0]])
        left = np.linalg.inv(precision[np.ix_(gaps, gaps)])
        scores[np.ix_(rows, gaps)] = -scores[rows] @ precision[:, gaps] @ left
        draws = rng.standard_normal((len(rows), len(gaps)))
        noise[np.ix_(rows, gaps)] = draws @ np.linalg.cholesky(left).T
    # Outside the rows that they were fitted to, the regressions' own errors are noise already.
    scores += noise * max(0.5, 1 - crowding) * _volatility(scores @ precision, missing)[:, None]
    return frame.where(~missing, centre + scale * scores)


def fillable(frame: pd.DataFrame) -> pd.Index:
    """The variables that move in the complete rows, and so have a regression."""
    complete = frame.dropna().to_numpy()
    if len(complete) < FEWEST_COMPLETE * len(frame):
        raise InputError(
            f"only {len(complete):,} of {len(frame):,} training rows are complete; {WAY_OUT}"
        )
    still = constant(complete.T)
    notify_about("left out columns that are constant in the complete rows", frame.columns[still])
    return frame.columns[~still]


def _alike(missing: np.ndarray) -> list[np.ndarray]:
    """The incomplete rows, grouped by which variables they lack."""
    rows = np.flatnonzero(missing.any(axis=1))
    patterns = pd.Series([missing[row].tobytes() for row in rows])
    return [rows[group] for group in patterns.groupby(patterns).indices.values()]


def _volatility(residuals: Array, missing: np.ndarray) -> Array:
    """How large a typical known residual is around each row, beside its size in complete rows."""
    is_complete = ~missing.any(axis=1)
    squares = np.where(missing, np.nan, residuals**2)
    relative = pd.DataFrame(squares / squares[is_complete].mean(axis=0))
    typical = relative.rolling(VOLATILITY_ROWS, min_periods=1, center=True).mean().median(axis=1)
    return np.sqrt(typical.to_numpy() / typical[is_complete].mean())
