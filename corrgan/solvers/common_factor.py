"""Reaching a mean by strengthening or weakening what the variables have in common.

Each variable gains a multiple of the average of them all, and is scaled back to unit variance. That
is a change of basis, so the rank stays, and the small eigenvalues keep their proportions, where a
shift of the entries would lift them all alike. It needs no decomposition.
"""

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array, row_dots, seal

MAX_LOG_GAIN = 2.0  # of the average; beyond it, the matrix would be all common or nearly singular
MAX_STEPS = 12
EXACT = 1e-14


@np.errstate(all="ignore")  # an average without variance cannot be scaled, and is left as missed
def scale_common(stack: Array, mean: float | Array) -> NDArray[np.bool_]:
    """Move each matrix onto the mean, in place, and say which could not be, and were left."""
    dim = stack.shape[-1]
    links = stack.mean(axis=2)  # each variable's covariance with the average
    variances, goal = links.mean(axis=1, keepdims=True), (1 + (dim - 1) * mean) / dim
    # The secant method. The log odds of the average's variance rise about twice as fast as this.
    log_gains, slopes = np.zeros_like(variances), np.full_like(variances, 2.0)
    misses = _log_odds(variances) - _log_odds(goal)
    for _ in range(MAX_STEPS):
        steps = -misses / slopes
        log_gains = (log_gains + steps).clip(-MAX_LOG_GAIN, MAX_LOG_GAIN)
        added = np.expm1(log_gains)
        shifts = added * (links + added * variances / 2)
        scales = (1 + 2 * shifts) ** -0.5
        sums = row_dots(np.vecdot(stack, scales[:, None]), scales)
        reached = (sums + 2 * row_dots(shifts, scales) * scales.sum(axis=1))[:, None] / dim**2
        if (met := np.abs(reached - goal)[:, 0] < EXACT).all():
            break
        before, misses = misses, _log_odds(reached) - _log_odds(goal)
        slopes = np.where(np.abs(steps) > 1e-9, (misses - before) / steps, slopes)
    shifts[~met], scales[~met] = 0.0, 1.0
    stack += shifts[:, None] + shifts[..., None]
    stack *= scales[:, None] * scales[..., None]
    seal(stack)
    return ~met


def _log_odds(share: Array | float) -> Array:
    return np.log(share) - np.log1p(-share)
