"""Random triangular factors and their variates, laid out and multiplied to skip their zeros."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array, diagonal, from_factor, seal

MIN_SHAPE, MAX_SHAPE = 1e-6, 1e12
NOT_ZERO = 1e-300  # a gamma draw of small shape can underflow, and a row of zeros has no direction
SMALL_DIM = 16  # up to this, loops that run along the stack beat a call to BLAS for each matrix
MANY = 200  # matrices, to make those loops long
PANELLED_DIM = 48  # from here, skipping the zeros repays the extra calls
NARROW_PANEL, WIDE_PANEL = 32, 64  # columns per step of a product
CLEAR_OF_ONE = 1e-5  # a row's last entry; above it, rounding cannot take a correlation past ±1


def signed_beta(
    alpha: Array | float, beta: Array | float, shape: tuple[int, ...], rng: np.random.Generator
) -> Array:
    """Beta variates stretched to [-1, 1]."""
    if np.array_equal(alpha, beta) and np.all(alpha > 0.5):
        # Ulrich (1984): one coordinate of a point in the unit disc, several times as fast.
        radius, angle = rng.random((2, *shape))
        radius = np.sqrt(-np.expm1(np.log(1.0 - radius) / (alpha - 0.5)))
        return radius * np.sin(np.pi * (angle - 0.5))
    return 2.0 * rng.beta(alpha, beta, shape) - 1.0


def bartlett(count: int, dim: int, freedom: float, rng: np.random.Generator) -> Array:
    """Cholesky factors of Wishart matrices with `dim - 1 + freedom` degrees of freedom."""
    below = rng.standard_normal(count * math.comb(dim, 2))
    order: Any = "F" if runs_along_stack(count, dim) else "C"
    factors = lower_triangles(below.reshape((count, math.comb(dim, 2)), order=order), dim)
    squares = rng.chisquare(freedom + np.arange(dim)[::-1], (count, dim))
    diagonal(factors)[...] = np.sqrt(squares + NOT_ZERO)
    return factors


def normal_rows(count: int, dim: int, width: int, rng: np.random.Generator) -> Array:
    """Rows with the dot products of `width` standard normals each, in at most `dim` columns."""
    if width <= dim:
        return rng.standard_normal((count, dim, width))
    return bartlett(count, dim, width - dim + 1, rng)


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
