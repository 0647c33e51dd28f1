"""The matrix of largest determinant with given row sums, in closed form.

Row sums fix each variable's covariance with the sum of them all, and so the variance r that its
regression on that sum leaves. At the optimum the residuals' covariance is a multiple of
diag(p) - p pᵀ, for weights that add up to 1. So p (1 - p) is proportional to r, and the weight of
the variable with the largest r settles all the others.
"""

from bisect import bisect_left

import numpy as np

from corrgan.errors import InfeasibleError
from corrgan.matrix.definite import clears
from corrgan.matrix.entries import Array, tidy
from corrgan.solvers.frontier import DEFINITE
from corrgan.solvers.targets import EXACT, Targets

GRID = 2**53


def centre_of(targets: Targets) -> Array:
    """For targets that are strengths alone."""
    sums = targets.wanted + 1
    with np.errstate(all="ignore"):  # impossible strengths fail the test below
        explained = np.outer(sums, sums) / sums.sum()
        matrix = tidy(explained + _residuals(1 - explained.diagonal()))
    if np.abs(matrix.sum(axis=1) - sums).max() < EXACT and clears(matrix, DEFINITE):
        return matrix
    raise InfeasibleError(
        "no positive definite matrix has these strengths, as when a few variables determine each "
        "other; shrink them, or the matrix that they come from, a little towards 0"
    )


def _residuals(variances: Array) -> Array:
    """Their covariances, but for the diagonal."""
    first = variances.argmax()
    ratios = variances / variances[first]
    ratios[first] = 0.0

    def others(weight: float) -> Array:
        """Their weights, as shares of what the first one leaves."""
        return 2 * weight * ratios / (1 + np.sqrt(1 - ratios + ratios * (1 - 2 * weight) ** 2))

    # The first weight can be any positive number, so it is searched for as odds.
    step = bisect_left(range(GRID), 1, 1, GRID - 1, key=lambda at: others(at / (GRID - at)).sum())
    shares = others(weight := step / (GRID - step))
    covariances = np.outer(shares, shares) * (1 - 1 / weight)
    covariances[first] = covariances[:, first] = -shares
    return variances[first] * covariances
