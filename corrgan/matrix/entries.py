"""The entries of a matrix, or of each matrix in a stack."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def off_diagonal(matrices: Array) -> Array:
    """The upper triangle, row by row, along the last axis."""
    rows, columns = np.triu_indices(matrices.shape[-1], 1)
    return matrices[..., rows, columns]


def entry_moments(matrices: Array) -> tuple[Array, Array]:
    """The mean and standard deviation of each matrix's upper triangle."""
    entries = off_diagonal(matrices)
    return entries.mean(axis=-1), entries.std(axis=-1)


def tidy(matrices: Array) -> Array:
    """A copy with rounding removed: symmetric to the bit, unit diagonal, entries in [-1, 1]."""
    exact = matrices + matrices.swapaxes(-1, -2)
    exact *= 0.5
    np.einsum("...ii->...i", exact)[...] = 1.0
    return np.clip(exact, -1.0, 1.0, out=exact)


def gram(rows: Array) -> Array:
    """The correlation matrix of cosines between rows."""
    unit = rows / np.linalg.norm(rows, axis=-1, keepdims=True)
    return tidy(unit @ unit.swapaxes(-1, -2))
