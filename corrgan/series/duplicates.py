"""Find series that copy others, wholly or for a stretch, without comparing every pair."""

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array

# Two funds on one index stay above 1e-4 in 1 - |r|; a copy rounded to float32 is below 1e-10.
_SAME = 1e-8
# Sparse or short series agree by chance.
_FEWEST_CHANGES = 16


def copied_stretches(series: Array, stretch: int) -> dict[tuple[int, int], NDArray[np.bool_]]:
    """For each (original, copy) among the rows of `series`, the times at which they agree."""
    length = series.shape[1]
    # The longer series counts as the original, and among equals the first.
    rank = np.argsort(np.argsort(np.isnan(series).sum(axis=1), kind="stable"))
    copied: dict[tuple[int, int], NDArray[np.bool_]] = {}
    for start in range(0, length, stretch):
        for pair in _equal_pairs(series[:, start : start + stretch], rank):
            rows = copied.setdefault(pair, np.zeros(length, bool))
            rows[start : start + stretch] = True
    return copied


def _equal_pairs(block: Array, rank: NDArray[np.intp]) -> list[tuple[int, int]]:
    # Steps, unlike levels, need no centring, and a gap in them can count as zero.
    steps = np.diff(block, axis=1)
    steps[np.isnan(steps)] = 0.0
    with np.errstate(all="ignore"):
        lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps))
        # Equal series cast equal shadows, so only neighbours in shadow need comparing.
        directions = np.random.default_rng(0).standard_normal((steps.shape[1], 4))
        shadows = np.abs(steps @ directions) / lengths[:, None]
    rich = np.flatnonzero(np.count_nonzero(steps, axis=1) >= _FEWEST_CHANGES)
    order = rich[np.argsort(shadows[rich, 0])]
    reach = 5 * np.sqrt(2 * _SAME)
    originals: dict[int, int] = {}
    for lag in range(1, len(order)):
        a, b = order[:-lag], order[lag:]
        near = shadows[b, 0] - shadows[a, 0] < reach
        if not near.any():
            break
        a, b = a[near], b[near]
        close = (np.abs(shadows[a] - shadows[b]) < reach).all(axis=1)
        for pair in zip(a[close], b[close], strict=True):
            original, copy = sorted(pair, key=rank.__getitem__)
            cosine = abs(steps[original] @ steps[copy]) / (lengths[original] * lengths[copy])
            if cosine > 1 - _SAME and rank[original] < rank[originals.get(copy, copy)]:
                originals[copy] = original
    return [(original, copy) for copy, original in originals.items()]
