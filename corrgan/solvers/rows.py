"""Matrices held as the cosines between rows, which stay valid however the rows are turned.

Targets that are not convex, a spread or a histogram, are reached this way. The cosines are scaled
by 1 - floor, so once they are nearer to a target than that floor can absorb, the target is valid.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from corrgan.matrix.entries import Array, diagonal, unit_rows
from corrgan.solvers.descent import Descent, Objective

LEAST_FLOOR = 1e-7
MAX_STEPS = 1_000
CHECK_EVERY = 10
CLOSE_ENOUGH = 1e-5
JITTER = 1e-3


def turn(
    cost: Objective, floor: float, rows: Array, progress: float, enough: float = CLOSE_ENOUGH
) -> Iterator[tuple[Array, float]]:
    """The rows and their error every few steps, while the error keeps falling by this factor.

    `cost` takes a stack, and gives a sum over each upper triangle and the slope for each entry.
    """
    before, descent = math.inf, Descent(partial(loss, cost, floor), rows[None])
    for _ in range(0, MAX_STEPS, CHECK_EVERY):
        error = math.sqrt(2 * descent.values[0])
        yield descent.points[0], error
        if not (enough < error < progress * before and descent.advance(CHECK_EVERY)):
            return
        before = error


def cosines(rows: Array, floor: float) -> Array:
    return _products(rows * _scales(rows, floor))


def rows_of(matrices: Array, rooms: Array) -> Array:
    """Rows that give these matrices, but for a floor of at most a quarter of each one's room."""
    values, vectors = np.linalg.eigh(matrices)
    floors = values[:, :1].clip(np.minimum(1e-6, rooms / 4), rooms / 4)
    root = (vectors * np.sqrt((values - floors).clip(min=0))[:, None]) @ vectors.swapaxes(1, 2)
    # A constant or block-constant matrix sits on a saddle, which a fixed jitter tips it off.
    dim = matrices.shape[-1]
    root += JITTER / np.sqrt(dim) * np.random.default_rng(0).standard_normal((dim, dim))
    return unit_rows(root) * np.sqrt(1 - floors)[..., None]


def loss(cost: Objective, floor: float, rows: Array) -> tuple[Array, Array]:
    """For each set of rows, the cost per entry and its slope with respect to the rows."""
    scales, pairs = _scales(rows, floor), math.comb(rows.shape[1], 2)
    scaled = rows * scales
    totals, slopes = cost(_products(scaled))
    pull = slopes @ scaled
    pull -= scaled * (np.vecdot(pull, scaled)[..., None] / (1 - floor))
    pull *= scales / pairs
    return totals / pairs, pull


def _scales(rows: Array, floor: float) -> Array:
    return np.sqrt((1 - floor) / np.vecdot(rows, rows)[..., None])


def _products(rows: Array) -> Array:
    matrices = rows @ rows.mT
    diagonal(matrices)[...] = 1.0
    return matrices
