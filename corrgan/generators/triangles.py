"""Stacks of lower triangular factors, laid out and multiplied so as to skip their zeros."""

import functools

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array, diagonal, from_factor, row_dots, seal

SMALL_DIM = 16  # up to this, loops that run along the stack beat a call to BLAS for each matrix
MANY = 200  # matrices, to make those loops long
PANELLED_DIM = 48  # from here, skipping the zeros repays the extra calls
NARROW_PANEL, WIDE_PANEL = 32, 64  # columns per step of a product
LONG_LOOP = 256
CLEAR_OF_ONE = 1e-5  # a row's last entry; above it, rounding cannot take a correlation past ±1


def runs_along_stack(count: int, dim: int) -> bool:
    """Whether such a stack is stored with its matrices innermost."""
    return dim <= SMALL_DIM and count >= MANY


def lower_triangles(values: Array, dim: int) -> Array:
    """Matrices with each row of `values` below the diagonal, row by row, and zeros elsewhere."""
    if runs_along_stack(len(values), dim):
        matrices = np.zeros((dim, dim, len(values)))
        matrices[np.tri(dim, k=-1, dtype=bool)] = values.T
        return matrices.transpose(2, 0, 1)
    matrices = np.zeros((len(values), dim, dim))
    matrices.reshape(-1)[_below_diagonal(len(values), dim)] = values.reshape(-1)
    return matrices


def to_unit_rows(lower: Array) -> Array:
    """Scale each row to length 1, in place."""
    along_stack = runs_along_stack(*lower.shape[:2])
    scales = np.reciprocal(np.sqrt((row_dots if along_stack else np.vecdot)(lower, lower)))
    if not along_stack and lower.shape[-1] < LONG_LOOP:
        return np.multiply(lower, scales[..., None], out=lower)
    with np.errstate():  # which restores the buffer's size
        np.setbufsize(LONG_LOOP)  # or NumPy would copy the scales out, to make long loops longer
        return np.multiply(lower, scales[..., None], out=lower)


def from_cholesky(lower: Array, out: Array) -> Array:
    """`from_factor` for lower triangles with unit rows, in a third of the arithmetic."""
    count, dim, _ = lower.shape
    if runs_along_stack(count, dim):
        _multiply_along_stack(lower, out)
    elif dim >= PANELLED_DIM:
        _multiply_by_panels(lower, out)
    else:
        return from_factor(lower, out)
    diagonal(out)[...] = 1.0
    return out if diagonal(lower).min() > CLEAR_OF_ONE else seal(out)


def _multiply_along_stack(lower: Array, out: Array) -> None:
    count, dim, _ = lower.shape
    factors = lower.transpose(1, 2, 0)
    # With a power of two for a stride, a matrix's entries would all compete for one cache line.
    products = np.empty((dim, dim, count + 8))[..., :count]
    for row in range(dim - 1):
        own, later = slice(row + 1), slice(row + 1, dim)
        products[later, row] = np.einsum(
            "kn,jkn->jn", factors[row, own], factors[later, own], out=products[row, later]
        )
    out[...] = products.transpose(2, 0, 1)


def _multiply_by_panels(lower: Array, out: Array) -> None:
    dim = lower.shape[-1]
    width = NARROW_PANEL if dim < 4 * WIDE_PANEL else WIDE_PANEL
    for start in range(0, dim, width):
        stop = start + width
        panel = lower[:, start:stop, :stop]
        np.matmul(panel, panel.mT, out=out[:, start:stop, start:stop])
        below = np.matmul(lower[:, stop:, :stop], panel.mT, out=out[:, stop:, start:stop])
        out[:, start:stop, stop:] = below.mT


@functools.lru_cache(maxsize=4)
def _below_diagonal(count: int, dim: int) -> NDArray[np.bool_]:
    # One flat mask for the whole block: NumPy then copies each row's run in one piece.
    return np.tile(np.tri(dim, k=-1, dtype=bool).reshape(-1), count)
