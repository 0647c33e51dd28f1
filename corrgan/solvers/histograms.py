"""A quick way onto given quantiles for a whole stack, which is enough for most targets.

The rows are turned in single precision, and the entries are ranked by counting them into bins.
Neither shows in the result, whose entries are the quantiles themselves.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.definite import clears
from corrgan.matrix.entries import Array, diagonal, row_dots
from corrgan.solvers.descent import Descent
from corrgan.solvers.quantiles import QuantileSolver
from corrgan.solvers.rows import MAX_STEPS, loss

BINS_PER_VARIABLE = 12
CHECK_EVERY = 3
AIM = 1.5  # rows that aim at a higher floor need not come as near
PROGRESS = 0.9  # the error must fall by this factor from check to check


def match(
    solver: QuantileSolver, rows: Array, out: Array, near: float, floors: tuple[float, float]
) -> Iterator[tuple[int, Array]]:
    """Fill `out` from each set of rows. For a set that fails, yield its place and its rows.

    The quantiles are tried once the error is `near`, and again when it stalls. Each of the two
    tries has one of the `floors` under its eigenvalues.
    """
    cost = partial(_by_bins, np.append(0.0, solver.quantiles.cumsum()))
    descent = Descent(partial(loss, cost, AIM * solver.floors[0]), rows.astype(np.float32))
    places, before = np.arange(len(rows)), np.full(len(rows), np.inf)
    for step in range(0, MAX_STEPS + 1, CHECK_EVERY):
        errors = np.sqrt(2 * descent.values)
        stalled = (errors >= PROGRESS * before) | (step + CHECK_EVERY > MAX_STEPS)
        done = np.zeros_like(stalled)
        for tried, floor in zip((~stalled & (errors < near), stalled), floors, strict=True):
            if tried.any():
                out[places[tried]] = exact = solver.snapped(descent.points[tried])
                done[tried] = clears(exact, floor)
        for place in np.flatnonzero(stalled & ~done):
            yield places[place], descent.points[place].astype(np.float64)
        going = ~(done | stalled)
        if not going.any():
            return
        if not going.all():
            descent.keep(going)
        places, before = places[going], errors[going]
        descent.advance(CHECK_EVERY)


def _by_bins(running_sums: Array, matrices: Array) -> tuple[Array, Array]:
    """Each bin's entries are to move from its centre to the mean of the quantiles at its ranks.

    The matrices are overwritten.
    """
    count, dim, _ = matrices.shape
    half = BINS_PER_VARIABLE * dim // 2
    size = 2 * half + 2  # the last bin is for the diagonal
    matrices *= half
    matrices += half + 0.5
    bins: NDArray[np.intp] = matrices.astype(np.intp)
    diagonal(bins)[...] = size - 1
    bins[1:] += size * np.arange(1, count)[:, None, None]
    counts = np.bincount(bins.ravel()).reshape(count, size)
    counts[:, -1] = 0
    ends = counts.cumsum(axis=1) // 2
    pairs = np.diff(ends, prepend=0)
    gaps = np.arange(size) / half - 1
    gaps = (gaps * pairs - running_sums[ends] + running_sums[ends - pairs]) / pairs.clip(min=1)
    return row_dots(pairs * gaps, gaps) / 2, gaps.astype(matrices.dtype).take(bins)
