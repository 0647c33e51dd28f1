"""The entries of a matrix, or of each matrix in a stack."""

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def diagonal(matrices: NDArray) -> NDArray:
    """A view of each diagonal that can be written to."""
    view = matrices.diagonal(0, -2, -1)
    view.setflags(write=matrices.flags.writeable)
    return view


def off_diagonal(matrices: Array) -> Array:
    """The upper triangle, row by row, along the last axis."""
    dim = matrices.shape[-1]
    flat = matrices.reshape(*matrices.shape[:-2], dim * dim)
    return flat.compress(~np.tri(dim, dtype=bool).reshape(-1), axis=-1)


def from_off_diagonal(entries: Array, dim: int) -> Array:
    """Symmetric matrices with these upper triangles and zeros on the diagonal."""
    upper = np.zeros((*entries.shape[:-1], dim * dim))
    upper[..., np.flatnonzero(~np.tri(dim, dtype=bool))] = entries
    upper = upper.reshape(*entries.shape[:-1], dim, dim)
    return upper + upper.mT


def dim_with(pairs: int) -> int:
    """The number of variables that have so many pairs, or 0 if there is none."""
    dim = (1 + math.isqrt(1 + 8 * pairs)) // 2
    return dim if math.comb(dim, 2) == pairs else 0


def entry_moments(matrices: Array) -> tuple[Array, Array]:
    """The mean and standard deviation of each matrix's upper triangle."""
    entries = off_diagonal(matrices)
    return entries.mean(axis=-1), entries.std(axis=-1)


def quantiles(ordered: Array, levels: Array) -> Array:
    """By Hazen's midpoint rule, along a last axis that is sorted, which NumPy would sort again."""
    last = ordered.shape[-1] - 1
    places = np.clip(levels * (last + 1) - 0.5, 0, last)
    below = places.astype(int)
    low, high = ordered[..., below], ordered[..., np.minimum(below + 1, last)]
    return low + (places - below) * (high - low)


def midpoints(count: int) -> Array:
    return (np.arange(count) + 0.5) / count


def tidy(matrices: Array) -> Array:
    """A copy with rounding removed: symmetric to the bit, unit diagonal, entries in [-1, 1]."""
    exact = matrices + matrices.mT
    exact *= 0.5
    return seal(exact)


def seal(symmetric: Array) -> Array:
    """Set the diagonal to 1 and clip the other entries to [-1, 1], in place."""
    diagonal(symmetric)[...] = 1.0
    return symmetric.clip(-1.0, 1.0, out=symmetric)


def row_dots(first: Array, second: Array) -> Array:
    """`np.vecdot`, but quicker where rows are shorter than about 30 or are not contiguous."""
    return np.einsum("...i,...i->...", first, second)


def matrix_dots(first: Array, second: Array) -> Array:
    """The sum of the products of the entries, for each pair of matrices in two stacks."""
    return np.vecdot(first.reshape(len(first), -1), second.reshape(len(second), -1))


def unit_rows(rows: Array, out: Array | None = None) -> Array:
    return np.multiply(rows, 1.0 / np.sqrt(row_dots(rows, rows))[..., None], out=out)


def gram(rows: Array) -> Array:
    """The correlation matrix of cosines between rows."""
    return from_factor(unit_rows(rows))


def from_factor(rows: Array, out: Array | None = None) -> Array:
    """The correlation matrix whose entries are the dot products of rows no longer than 1."""
    # NumPy computes one triangle of an array times its own transpose and mirrors it, provided
    # that BLAS can read the array where it lies.
    rows = np.ascontiguousarray(rows)
    return seal(np.matmul(rows, rows.mT, out=out))
