"""The random numbers that matrices are made from: Beta and Wishart."""

import math

import numpy as np
from numpy.typing import ArrayLike

from corrgan.generators.normals import normals
from corrgan.generators.triangles import SMALL_DIM, lower_triangles, runs_along_stack
from corrgan.matrix.entries import Array, diagonal

MIN_SHAPE, MAX_SHAPE = 1e-6, 1e12
NOT_ZERO = 1e-300  # a gamma draw of small shape can underflow, and a row of zeros has no direction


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
    pairs = math.comb(dim, 2)
    along_stack = runs_along_stack(count, dim)
    below = normals((pairs, count), rng).T if along_stack else normals((count, pairs), rng)
    factors = lower_triangles(below, dim)
    diagonal(factors)[...] = _chis(count, dim, freedom, rng)
    return factors


def normal_rows(count: int, dim: int, width: int, rng: np.random.Generator) -> Array:
    """Rows with the dot products of `width` standard normals each, in at most `dim` columns."""
    if width <= dim:
        return normals((count, dim, width), rng)
    return bartlett(count, dim, width - dim + 1, rng)


def _chis(count: int, dim: int, freedom: float, rng: np.random.Generator) -> ArrayLike:
    """The factors' diagonals, whose degrees of freedom fall by one from row to row."""
    if dim > SMALL_DIM:
        return np.sqrt(rng.chisquare(freedom + np.arange(dim)[::-1], (count, dim)) + NOT_ZERO)
    # NumPy is quicker with one number for the freedom, and quicker still with no arrays at all.
    freedoms = [freedom + later for later in reversed(range(dim))]
    if count == 1:
        return [math.sqrt(rng.chisquare(each) + NOT_ZERO) for each in freedoms]
    return np.sqrt(np.array([rng.chisquare(each, count) for each in freedoms]) + NOT_ZERO).T
