"""The entries of a matrix, or of each matrix in a stack."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

PANEL = 64  # columns per step of a triangular product
SMALL_DIM = 16  # up to this, loops that run along the stack beat a call to BLAS for each matrix
MANY = 200  # matrices, to make those loops long


def diagonal(matrices: NDArray) -> NDArray:
    """A view of each diagonal that can be written to."""
    return np.einsum("...ii->...i", matrices)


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
    return upper + upper.swapaxes(-1, -2)


def entry_moments(matrices: Array) -> tuple[Array, Array]:
    """The mean and standard deviation of each matrix's upper triangle."""
    entries = off_diagonal(matrices)
    return entries.mean(axis=-1), entries.std(axis=-1)


def tidy(matrices: Array) -> Array:
    """A copy with rounding removed: symmetric to the bit, unit diagonal, entries in [-1, 1]."""
    exact = matrices + matrices.swapaxes(-1, -2)
    exact *= 0.5
    return seal(exact)


def seal(symmetric: Array) -> Array:
    """Set the diagonal to 1 and clip the other entries to [-1, 1], in place."""
    diagonal(symmetric)[...] = 1.0
    return symmetric.clip(-1.0, 1.0, out=symmetric)


def row_dots(first: Array, second: Array) -> Array:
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
    return seal(np.matmul(rows, rows.swapaxes(-1, -2), out=out))


def from_cholesky(lower: Array, out: Array) -> Array:
    """`from_factor` for lower triangular factors, in a third of the arithmetic."""
    dim = lower.shape[-1]
    if dim <= SMALL_DIM and len(lower) >= MANY:
        factors, products = np.moveaxis(lower, 0, -1), np.empty((dim, dim, len(lower)))
        for row in range(dim - 1):
            own, later = slice(row + 1), slice(row + 1, dim)
            products[later, row] = np.einsum(
                "kn,jkn->jn", factors[row, own], factors[later, own], out=products[row, later]
            )
        out[...] = np.moveaxis(products, -1, 0)
        return seal(out)
    if dim <= 2 * PANEL:
        return from_factor(lower, out)
    for start in range(0, dim, PANEL):
        stop = start + PANEL
        panel = lower[..., start:stop, :stop]
        across = panel.swapaxes(-1, -2)
        np.matmul(panel, across, out=out[..., start:stop, start:stop])
        below = np.matmul(lower[..., stop:, :stop], across, out=out[..., stop:, start:stop])
        out[..., start:stop, stop:] = below.swapaxes(-1, -2)
    return seal(out)
