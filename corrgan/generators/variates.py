"""The random numbers that matrices are made from: Beta and Wishart."""

import functools

import numpy as np
from numpy.typing import NDArray

from corrgan.generators.normals import normals
from corrgan.matrix.entries import MANY, SMALL_DIM, Array, diagonal

MIN_SHAPE, MAX_SHAPE = 1e-6, 1e12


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
    factors = lower_triangles(normals((count, dim * (dim - 1) // 2), rng), dim)
    # A gamma draw of small shape can underflow, and a row of zeros has no direction.
    squares = rng.chisquare(np.arange(dim - 1, -1, -1) + freedom, (count, dim)) + 1e-300
    diagonal(factors)[...] = np.sqrt(squares)
    return factors


def normal_rows(count: int, dim: int, width: int, rng: np.random.Generator) -> Array:
    """Rows with the dot products of `width` standard normals each, in at most `dim` columns."""
    if width <= dim:
        return normals((count, dim, width), rng)
    return bartlett(count, dim, width - dim + 1, rng)


def lower_triangles(values: Array, dim: int) -> Array:
    """Matrices with each row of `values` below the diagonal, row by row, and zeros elsewhere."""
    if dim <= SMALL_DIM and len(values) >= MANY:  # the stack innermost makes loops long
        matrices = np.zeros((dim, dim, len(values)))
        matrices[np.tri(dim, k=-1, dtype=bool)] = values.T
        return matrices.transpose(2, 0, 1)
    matrices = np.zeros((len(values), dim, dim))
    matrices.reshape(-1)[_below_diagonal(len(values), dim)] = values.reshape(-1)
    return matrices


@functools.lru_cache(maxsize=4)
def _below_diagonal(count: int, dim: int) -> NDArray[np.bool_]:
    # One flat mask for the whole block: NumPy then copies each row's run in one piece.
    return np.tile(np.tri(dim, k=-1, dtype=bool).reshape(-1), count)
