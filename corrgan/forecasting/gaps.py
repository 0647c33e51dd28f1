"""Stand-ins for the values that a history lacks, so that everything after it sees a full table."""

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array, row_dots

RIDGE = 1e-3
CLEAR_LINK = 4.0  # standard errors, which the best of many unrelated assets seldom reaches


def filled(scores: Array, present: NDArray[np.bool_], weights: Array) -> Array:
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


def _market_series(
    scores: Array, present: NDArray[np.bool_], market: Array, matrix: Array
) -> Array:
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
