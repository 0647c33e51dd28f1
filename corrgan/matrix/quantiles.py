"""Quantiles of values that are sorted already, which NumPy would sort again."""

import numpy as np

from corrgan.matrix.entries import Array


def quantiles(ordered: Array, levels: Array) -> Array:
    """Quantiles along the last axis, by Hazen's midpoint rule."""
    last = ordered.shape[-1] - 1
    places = np.clip(levels * (last + 1) - 0.5, 0, last)
    below = places.astype(int)
    low, high = ordered[..., below], ordered[..., np.minimum(below + 1, last)]
    return low + (places - below) * (high - low)


def midpoints(count: int) -> Array:
    return (np.arange(count) + 0.5) / count
