"""Stand-ins for the values that a history lacks, so that everything after it sees a full table."""

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array

RIDGE = 1e-3
CLEAR_LINK = 4.0  # standard errors, which the best of many unrelated assets seldom reaches


def filled(scores: Array, present: NDArray[np.bool_], weights: Array) -> Array:
    """Regress each asset with gaps on the market and on its closest longer neighbour.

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
    level = scores @ market
    result = scores.copy()
    for asset in gapped[np.argsort(-counts[gapped], kind="stable")]:
        seen = present[:, asset]
        regressors = [level - market[asset] * scores[:, asset]]
        longer = np.abs(links[asset]) * (counts > counts[asset])
        if np.arctanh(0.999 * longer.max()) * np.sqrt(counts[asset]) > CLEAR_LINK:
            regressors.append(result[:, longer.argmax()])
        design = np.column_stack(regressors)
        known = design[seen] * weights[seen, None]
        normal = known.T @ design[seen]
        normal += np.diag(RIDGE * normal.diagonal() + 1e-12)
        fitted = design @ np.linalg.solve(normal, known.T @ scores[seen, asset])
        residuals = (scores[:, asset] - fitted)[seen]
        result[~seen, asset] = fitted[~seen] + np.resize(residuals, len(seen) - counts[asset])
    return result


def _market_weights(products: Array) -> Array:
    """Nearly the first eigenvector, from a start that no order of the assets changes."""
    weights = products[np.square(products).sum(axis=0).argmax()]
    for _ in range(3):
        weights = products @ weights
        weights /= np.linalg.norm(weights)
    return weights
