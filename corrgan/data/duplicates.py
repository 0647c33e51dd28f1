"""Find series that copy others, wholly or for a stretch, without comparing every pair."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from corrgan.data.screen import Mask
from corrgan.matrix.entries import Array
from corrgan.matrix.threads import one_blas_thread

# Two funds on one index stay above 1e-4 in 1 - |r|; a copy rounded to float32 is below 1e-10.
_SAME = 1e-8
_SAME_SHADOW = 1e-3
_NEIGHBOURS = 6
# Sparse or short series agree by chance.
_FEWEST_CHANGES = 16
_BATCH = 2**17  # values, so that a narrow table takes many stretches in one step


@one_blas_thread()  # the products are small, and idle BLAS threads spin
@np.errstate(all="ignore")
def copied_stretches(series: Array, stretch: int) -> dict[tuple[int, int], Mask]:
    """For each (original, copy) among the rows of `series`, the times at which they agree."""
    length = series.shape[1]
    weights = np.random.default_rng(0).standard_normal((min(stretch, length), 6))
    gaps = cache(lambda j: np.count_nonzero(np.isnan(series[j])))
    copied: dict[tuple[int, int], Mask] = defaultdict(lambda: np.zeros(length, bool))
    for first, blocks in _batches(series, stretch):
        suspect = _suspects(blocks, weights[: blocks.shape[-1]])
        for n in np.flatnonzero(suspect.any(axis=1)):
            start, suspects = first + n * stretch, np.flatnonzero(suspect[n])
            # The longer series counts as the original, and among equals the first.
            for pair in _equal_pairs(blocks[n], np.array(sorted(suspects, key=gaps))):
                copied[pair][start : start + stretch] = True
    return copied


def _batches(series: Array, stretch: int) -> Iterator[tuple[int, Array]]:
    """Views of shape `(stretches, dim, stretch)`, with their first times. One may be short."""
    dim, length = series.shape
    whole, step = length - length % stretch, stretch * (1 + _BATCH // (dim * stretch))
    for first, stop in pairwise(sorted({*range(0, whole, step), whole, length})):
        yield (
            first,
            series[:, first:stop].reshape(dim, -1, min(stretch, stop - first)).swapaxes(0, 1),
        )


def _suspects(blocks: Array, weights: Array) -> Mask:
    """Series equal but for scale and offset cast one shadow on directions that sum to zero."""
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
