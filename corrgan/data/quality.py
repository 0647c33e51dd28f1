"""Find constant, stale and duplicate columns, name them, and set them to NaN.

Each rule is narrow enough to pass a thinly traded stock, a neuron that seldom fires, and two
regions that move almost as one.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.data.estimators import constant
from corrgan.data.screen import Mask, Screen, long_runs
from corrgan.io.options import FINANCIAL
from corrgan.matrix.entries import Array
from corrgan.matrix.threads import one_blas_thread

# Adjusted prices in float32 wobble by about 1e-7 where the quote did not move.
_UNMOVED = 1e-6
_FLAT_STRETCH = 20
_COARSE_TICK = 0.1  # a price of a few ticks, such as a rate near zero, rests until it can move one
# Two funds on one index stay above 1e-4 in 1 - |r|; a copy rounded to float32 is below 1e-10.
_SAME = 1e-8
_SAME_SHADOW = 1e-3
_NEIGHBOURS = 6
# Sparse or short series agree by chance.
_FEWEST_CHANGES = 16


def screened(screen: Screen, kind: str) -> pd.DataFrame:
    """The table with NaN for what cannot be trusted. A faulty column is all NaN."""
    # A logarithm's rounding is absolute: steady growth must not pass for movement.
    steady = (screen.high - screen.low < 1e-12) & (kind == "prices")
    still = constant(np.array([screen.low, screen.high]).T) | steady
    for j in np.flatnonzero(still):
        screen.drop_column(j, "empty" if np.isnan(screen.low[j]) else "constant")
    if kind in FINANCIAL:
        _stale_prices(screen, coarse=_COARSE_TICK if kind == "prices" else np.inf)
    _duplicates(screen, stretch=64 if kind in FINANCIAL else screen.series.shape[1])
    return screen.reported()


def _stale_prices(screen: Screen, coarse: float) -> None:
    for j, size in enumerate(map(np.abs, screen.series)):
        unmoved = size < _UNMOVED
        if (idle := np.count_nonzero(unmoved)) < _FLAT_STRETCH:
            continue
        moves = np.count_nonzero(moved := size >= _UNMOVED)
        is_stale = idle > moves and _mostly_idle(unmoved, moved)
        if not (is_stale or b"\1" * _FLAT_STRETCH in unmoved.tobytes()):  # the quickest search
            continue
        if moves >= _FLAT_STRETCH and size[moved].min() > coarse:
            continue
        if is_stale:
            screen.drop_column(j, "stale", f"unchanged {idle / (idle + moves):.0%} of the time")
        else:
            screen.drop_rows(j, flat_stretches(unmoved), "stretches of stale, flat prices")


def _mostly_idle(unmoved: Mask, moved: Mask) -> bool:
    """Flat ends are padding before a listing or after a delisting, not a lack of trades."""
    rows = np.flatnonzero(moved)
    return len(rows) < 2 or bool(unmoved[rows[0] : rows[-1]].sum() > len(rows))


def flat_stretches(unmoved: Mask) -> Mask:
    """Long runs without a move, each with the move that catches up after it."""
    return long_runs(unmoved, _FLAT_STRETCH, after=1)


def _duplicates(screen: Screen, stretch: int) -> None:
    for (original, j), stretches in copied_stretches(screen.series, stretch).items():
        present = np.isfinite(screen.series[j])
        rows, detail = stretches & present, f"a duplicate of {screen.labels[original]}, "
        if 2 * rows.sum() >= present.sum() > 0:
            screen.drop_column(j, "duplicate", detail + screen.when(rows))
        else:
            screen.drop_rows(j, rows, "duplicate stretches", detail)


@one_blas_thread()  # the products are small, and idle BLAS threads spin
@np.errstate(all="ignore")
def copied_stretches(series: Array, stretch: int) -> dict[tuple[int, int], Mask]:
    """For each (original, copy) among the rows of `series`, the times at which they agree."""
    dim, length = series.shape
    gaps = cache(lambda j: np.count_nonzero(np.isnan(series[j])))
    copied: dict[tuple[int, int], Mask] = defaultdict(lambda: np.zeros(length, bool))
    for first, stop in pairwise(sorted({0, length - length % stretch, length})):  # one is short
        blocks = series[:, first:stop].reshape(dim, -1, min(stretch, stop - first)).swapaxes(0, 1)
        suspect = _suspects(blocks)
        for n in np.flatnonzero(suspect.any(axis=1)):
            start, suspects = first + n * stretch, np.flatnonzero(suspect[n])
            # The longer series counts as the original, and among equals the first.
            for pair in _equal_pairs(blocks[n], np.array(sorted(suspects, key=gaps))):
                copied[pair][start : start + stretch] = True
    return copied


def _suspects(blocks: Array) -> Mask:
    """Series equal but for scale and offset cast one shadow on directions that sum to zero."""
    weights = np.random.default_rng(0).standard_normal((blocks.shape[-1], 6))
    shadows = blocks @ (weights - weights.mean(axis=0))
    unlisted = np.isnan(blocks[..., [0, len(weights) // 2, -1]]).all(axis=-1)
    gappy = np.isnan(shadows[..., 0]) & ~unlisted
    shadows[gappy] = _steps(blocks[gappy]) @ weights[1:]
    shadows = np.abs(shadows) / np.sqrt(np.einsum("...j,...j", shadows, shadows))[..., None]
    order = np.argsort(np.fmin(shadows[..., 0], 2))  # NaN would slow the sort down
    order += np.arange(0, order.size, order.shape[1])[:, None]
    shadows = shadows.reshape(order.size, -1).T.astype(np.float32).take(order, axis=1)
    close = np.zeros(order.shape, bool)
    for lag in range(1, _NEIGHBOURS + 1):
        alike = np.abs(shadows[..., lag:] - shadows[..., :-lag]).max(axis=0) < _SAME_SHADOW
        close[:, lag:] |= alike
        close[:, :-lag] |= alike
    suspect = np.zeros_like(close)
    suspect.put(order, close)
    return suspect


def _equal_pairs(block: Array, suspects: NDArray[np.intp]) -> Iterator[tuple[int, int]]:
    steps = _steps(block[suspects])
    unit = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    left = np.flatnonzero(np.count_nonzero(steps, axis=1) >= _FEWEST_CHANGES)
    while len(left) > 1:
        original, left = left[0], left[1:]
        copies = np.abs(unit[left] @ unit[original]) > 1 - _SAME
        yield from ((suspects[original], copy) for copy in suspects[left[copies]])
        left = left[~copies]


def _steps(block: Array) -> Array:
    """Steps, unlike levels, need no centring, and a gap in them can count as zero."""
    steps = np.diff(block, axis=1)
    steps[np.isnan(steps)] = 0.0
    return steps
