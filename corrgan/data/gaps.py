"""Missing values: which rows and columns to give up, and the one way to fill what is left."""

import numpy as np
import pandas as pd

from corrgan.data.screen import Mask
from corrgan.errors import InputError, notify, notify_about
from corrgan.matrix.entries import Array, row_dots

VOLATILITY_ROWS = 21
RIDGE = 1e-3
CLEAR_LINK = 4.0  # standard errors, which the best of many unrelated assets seldom reaches


def long_columns(present: pd.DataFrame) -> pd.Index:
    """The columns to keep. Short ones go only if they would cost the rest half of their history."""
    counts = present.sum()
    usable, counts = present.loc[:, counts > 0], counts[counts > 0]
    half = counts.quantile(0.5, interpolation="higher") / 2
    short = counts < half
    if usable.all(axis=1).sum() >= half or (~short).sum() < 2:
        return usable.columns
    notify_about("left out columns too short to share most of the history", counts.index[short])
    return counts.index[~short]


def complete_rows(frame: pd.DataFrame, way_out: str) -> pd.DataFrame:
    present = frame.notna().to_numpy()
    complete = present.all(axis=1)
    if complete.sum() < max(2, np.median(present.sum(axis=0)) / 10):
        raise InputError(
            f"only {complete.sum():,} of {len(frame):,} rows have no missing value; {way_out}"
        )
    if lost := present.any(axis=1).sum() - complete.sum():
        notify(f"left out {lost:,} of {len(frame):,} rows, in which some value is missing")
    return frame if complete.all() else frame[complete]


def filled(returns: pd.DataFrame) -> pd.DataFrame:
    """With `stand_ins` in the gaps, as large as the other assets' own moves were at the time."""
    if (present := returns.notna().to_numpy()).all():
        return returns
    centre, scale = returns.mean().to_numpy(), returns.std().replace(0, 1).to_numpy()
    scores = (returns - centre) / scale
    unrest = scores.var(axis=1).rolling(VOLATILITY_ROWS, min_periods=1, center=True).mean()
    unrest = np.sqrt((unrest / unrest.mean()).fillna(1).clip(0.01).to_numpy())[:, None]
    calmed = np.nan_to_num(scores.to_numpy() / unrest)
    made = stand_ins(calmed, present, np.full(len(returns), 1 / len(returns)))
    return returns.where(present, centre + scale * unrest * made)


def stand_ins(scores: Array, present: Mask, weights: Array) -> Array:
    """Regress each asset with gaps on the market and on the closest neighbour that covers them.

    The gaps get the fitted values, and the asset's own residuals in turn. Zeros would fade its
    correlations, and fitted values alone would inflate them. `scores` is 0 where not `present`.
    """
    counts = present.sum(axis=0)
    gapped = np.flatnonzero(counts < len(scores))
    if not len(gapped):
        return scores
    weighted = scores * weights[:, None]
    products = weighted.T @ scores
    overlap = (weighted * scores).T @ present + 1e-12
    links = products / np.sqrt(overlap * overlap.T)
    np.fill_diagonal(links, 0)
    market = _market_weights(products)
    level = _market_series(scores, present, market, links + np.eye(len(links)))
    gapped = gapped[np.argsort(-counts[gapped], kind="stable")]
    covers = (~present[:, gapped]).T.astype(np.float32) @ present.astype(np.float32)
    result = scores.copy()
    for asset, cover in zip(gapped, covers, strict=True):
        seen = present[:, asset]
        regressors = [level - market[asset] * scores[:, asset]]
        longer = counts > counts[asset]  # those have been filled, whatever the assets' order
        useful = np.abs(links[asset]) * (longer | (2 * cover > len(seen) - counts[asset]))
        if np.arctanh(0.999 * useful.max()) * np.sqrt(counts[asset]) > CLEAR_LINK:
            closest = useful.argmax()
            regressors.append((result if longer[closest] else scores)[:, closest])
        design = np.column_stack(regressors)
        known = design[seen] * weights[seen, None]
        normal = known.T @ design[seen]
        normal += np.diag(RIDGE * normal.diagonal() + 1e-12)
        fitted = design @ np.linalg.solve(normal, known.T @ scores[seen, asset])
        residuals = (scores[:, asset] - fitted)[seen]
        result[~seen, asset] = fitted[~seen] + np.resize(residuals, len(seen) - counts[asset])
    return result


def _market_series(scores: Array, present: Mask, market: Array, matrix: Array) -> Array:
    """The market's best estimate from the assets in each row, with the variance that they miss.

    That variance is borrowed from the fullest rows. Without it, a stretch in which few assets
    were listed would have no market.
    """
    held, loadings = present * market, matrix @ market
    shared, own = held @ loadings, row_dots(held @ matrix, held).clip(min=1e-12)
    missed = (market @ loadings - shared**2 / own).clip(min=0)
    level = scores @ market * shared / own
    donors = level[missed <= np.quantile(missed, 0.02) + 1e-9]
    donors = np.resize(donors / np.sqrt(np.mean(donors**2) + 1e-12), len(level))
    return level + np.sqrt(missed) * donors


def _market_weights(products: Array) -> Array:
    """Nearly the first eigenvector, from a start that no order of the assets changes."""
    weights = products[np.square(products).sum(axis=0).argmax()]
    for _ in range(3):
        weights = products @ weights
        weights /= np.linalg.norm(weights)
    return weights
