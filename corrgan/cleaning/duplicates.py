"""Find series that copy others, wholly or for a stretch, without comparing every pair."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array
from corrgan.matrix.threads import one_blas_thread

# Two funds on one index stay above 1e-4 in 1 - |r|; a copy rounded to float32 is below 1e-10.
_SAME = 1e-8
_SAME_SHADOW = 1e-3
_NEIGHBOURS = 6
# Sparse or short series agree by chance.
_FEWEST_CHANGES = 16


@one_blas_thread()  # the products are small, and idle BLAS threads spin
@np.errstate(all="ignore")
def copied_stretches(series: Array, stretch: int) -> dict[tuple[int, int], NDArray[np.bool_]]:
    """For each (original, copy) among the rows of `series`, the times at which they agree."""
    length = series.shape[1]
    weights = np.random.default_rng(0).standard_normal((min(stretch, length), 6))
    copied: dict[tuple[int, int], NDArray[np.bool_]] = {}
    for start in range(0, length, stretch):
        block = series[:, start : start + stretch]
        suspects = _suspects(block, weights[: block.shape[1]])
        if len(suspects) < 2:
            continue
        # The longer series counts as the original, and among equals the first.
        ranked = sorted(suspects, key=lambda j: np.count_nonzero(np.isnan(series[j])))
        for pair in _equal_pairs(block, np.array(ranked, int)):
            copied.setdefault(pair, np.zeros(length, bool))[start : start + stretch] = True
    return copied


def _suspects(block: Array, weights: Array) -> NDArray[np.intp]:
    """Series equal but for scale and offset cast one shadow on directions that sum to zero."""
    shadows = block @ (weights - weights.mean(axis=0))
    gappy = np.isnan(shadows[:, 0]) & ~np.isnan(block[:, [0, len(weights) // 2, -1]]).all(axis=1)
    shadows[gappy] = _steps(block[gappy]) @ weights[1:]
    shadows = np.abs(shadows) / np.sqrt(np.einsum("ij,ij->i", shadows, shadows))[:, None]
    order = np.flatnonzero(~np.isnan(shadows[:, 0]))  # NaN slows a sort down
    order = order[np.argsort(shadows[order, 0])]
    shadows, close = shadows.T.astype(np.float32).take(order, axis=1), np.zeros(len(order), bool)
    for lag in range(1, _NEIGHBOURS + 1):
        alike = np.abs(shadows[:, lag:] - shadows[:, :-lag]).max(axis=0) < _SAME_SHADOW
        close[lag:] |= alike
        close[:-lag] |= alike
    return np.sort(order[close])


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
