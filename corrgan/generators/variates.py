"""The random numbers that matrices are made from: normal, Beta and Wishart."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array, diagonal

FEW_NORMALS = 2_000  # below this, one call to NumPy's sampler beats ten vectorised ones
MIN_SHAPE, MAX_SHAPE = 1e-6, 1e12


def normals(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Standard normals by Box and Muller's transform, which vectorises as a ziggurat does not.

    Sine and cosine come from the tangent of the half angle, since NumPy vectorises only that.
    """
    count = math.prod(shape)
    if count < FEW_NORMALS:
        return rng.standard_normal(shape)
    pairs = rng.random((2, (count + 1) // 2))
    radius, tangent = pairs
    np.log(np.subtract(1.0, radius, out=radius), out=radius)
    radius *= -2.0
    np.sqrt(radius, out=radius)
    tangent *= np.pi
    np.tan(tangent, out=tangent)
    scale = tangent * tangent
    scale *= 0.5
    scale += 0.5
    np.divide(radius, scale, out=scale)  # r (1 + cos)
    tangent *= scale
    np.subtract(scale, radius, out=radius)
    return pairs.reshape(-1)[:count].reshape(shape)


def signed_beta(
    alpha: Array | float, beta: Array | float, shape: tuple[int, ...], rng: np.random.Generator
) -> Array:
    """Beta variates stretched to [-1, 1]."""
    if np.array_equal(alpha, beta) and np.all(alpha > 0.5):
        # Ulrich (1984): one coordinate of a point in the unit disc, several times as fast.
        radius, angle = rng.random((2, *shape))
        radius = np.sqrt(-np.expm1(np.log(1.0 - radius) / (alpha - 0.5)))
        return radius * (2.0 / (1.0 + np.tan(np.pi * angle) ** 2) - 1.0)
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
    matrices = np.zeros((len(values), dim, dim))
    matrices.reshape(-1)[_below_diagonal(len(values), dim)] = values.reshape(-1)
    return matrices


@functools.lru_cache(maxsize=4)
def _below_diagonal(count: int, dim: int) -> NDArray[np.bool_]:
    # One flat mask for the whole block: NumPy then copies each row's run in one piece.
    return np.tile(np.tri(dim, k=-1, dtype=bool).reshape(-1), count)
