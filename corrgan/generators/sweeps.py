"""A compiled Markov chain whose law is the LKJ law within bounds.

Given the other rows, a row r lies in the ellipsoid rᵀQr < 1, where Q is their inverse, and the
determinant is proportional to the slack 1 - rᵀQr. Each move slides the row along a line, inside
the ellipsoid and the bounds. With w = Qr kept up to date, a move costs `dim` and a sweep `dim`³.

Moves along single entries are short where the matrix is nearly singular, and slow to shift the
mean. Moves along another variable's own row are long just there, so a sweep has both.
"""

from typing import Any

import numpy as np

from corrgan.matrix.compiled import compiled
from corrgan.matrix.entries import Array

REFLECTED = 0.7  # the share of moves that jump to the far side of their interval, and so go further
LEAST_SLACK = 1e-10
REFRESH = 8  # sweeps between fresh inverses


@compiled
def run_chain(
    matrix: Array, low: Array, high: Array, eta: float, gap: int, out: Array, rng: Any
) -> None:
    """Move `matrix` in place, and copy it to each matrix of `out` after `gap` more sweeps."""
    inverse, trusted, w = np.empty_like(matrix), matrix.copy(), np.empty(len(matrix))
    _invert(matrix, inverse, w)
    for draw in range(len(out)):
        for sweep in range(1, gap + 1):
            for row in range(len(matrix)):
                _move_row(matrix, inverse, w, row, low[row], high[row], eta, rng)
            if sweep % REFRESH == 0 or sweep == gap:
                if not _invert(matrix, inverse, w):  # rounding has carried it over the edge
                    _copy(trusted, matrix)
                    _invert(matrix, inverse, w)
                _copy(matrix, trusted)
        _copy(matrix, out[draw])


@compiled
def _move_row(
    matrix: Array, inverse: Array, w: Array, row: int, low: Array, high: Array, eta: float, rng: Any
) -> None:
    dim, entries, free = len(matrix), matrix[row], 0
    for column in range(dim):
        free += low[column] < high[column]
    if not free:
        return
    slack = 1 / inverse[row, row]
    for column in range(dim):
        w[column] = -inverse[row, column] * slack
    _add_outer(inverse, w, -1 / slack)
    for column in range(dim):
        if low[column] < high[column]:
            least, most = low[column] - entries[column], high[column] - entries[column]
            step, slack = _slide(inverse[column, column], w[column], slack, least, most, eta, rng)
            entries[column] += step
            for other in range(dim):
                w[other] += step * inverse[column, other]
    for _ in range(1 + dim // 3 if free == dim - 1 else 0):
        column = (row + 1 + int(rng.random() * (dim - 1))) % dim
        along, least, most = matrix[column], -2.0, 2.0
        for other in range(dim):
            if other != row and abs(along[other]) > 1e-100:
                down = (low[other] - entries[other]) / along[other]
                up = (high[other] - entries[other]) / along[other]
                least, most = max(least, min(down, up)), min(most, max(down, up))
        step, slack = _slide(1.0, entries[column], slack, least, most, eta, rng)
        w[column] += step
        for other in range(dim):
            entries[other] += step * along[other]
    for column in range(dim):
        entries[column] = matrix[column, row] = min(max(entries[column], low[column]), high[column])
    w[row] = -1.0
    _add_outer(inverse, w, 1 / slack)


@compiled
def _slide(
    curvature: float, slope: float, slack: float, least: float, most: float, eta: float, rng: Any
) -> tuple[float, float]:
    """A step t, and the slack after it: `slack - 2 t slope - t² curvature`, weighed by eta.

    Above eta = 1 this is slice sampling. Below, the same level decides a Metropolis step.
    """
    level = 0.0 if eta == 1 else slack * np.exp(min(np.log(1 - rng.random()) / (eta - 1), 50.0))
    centre = -slope / curvature
    top = slack - centre * slope
    half = np.sqrt(max(top - (level if eta > 1 else 0.0), 0.0) / curvature)
    least, most, chance = max(least, centre - half), min(most, centre + half), rng.random()
    share = (chance - REFLECTED) / (1 - REFLECTED)
    step = least + most if chance < REFLECTED else least + (most - least) * share
    after = top - (step - centre) ** 2 * curvature
    if after < LEAST_SLACK or (eta < 1 and after > level):
        return 0.0, slack
    return step, after


@compiled
def _invert(matrix: Array, inverse: Array, w: Array) -> bool:
    """Build the inverse a variable at a time, and say whether the matrix is positive definite."""
    inverse.fill(0.0)
    for row in range(len(matrix)):
        w.fill(0.0)
        slack = 1.0
        for column in range(row):
            total = 0.0
            for other in range(row):
                total += inverse[column, other] * matrix[row, other]
            w[column] = total
            slack -= total * matrix[row, column]
        if slack < LEAST_SLACK / 2:
            return False
        w[row] = -1.0
        _add_outer(inverse[: row + 1], w, 1 / slack)
    return True


@compiled
def _add_outer(matrix: Array, vector: Array, scale: float) -> None:
    for row in range(len(matrix)):
        factor = scale * vector[row]
        for column in range(len(vector)):
            matrix[row, column] += factor * vector[column]


@compiled
def _copy(source: Array, out: Array) -> None:
    # Numba takes seconds to compile an assignment to a slice.
    for row in range(len(source)):
        for column in range(len(source)):
            out[row, column] = source[row, column]
