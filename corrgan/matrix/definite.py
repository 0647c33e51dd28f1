"""Telling whether matrices are positive definite, by Cholesky, which beats their eigenvalues."""

from typing import Any

import numpy as np

from corrgan.matrix.entries import Array, diagonal

FEW_VARIABLES = 20  # for which eigenvalues cost less than a loop in Python
KEPT = 0.2  # of a matrix, in any direction, by one step
SHORTEST = 2**-7


def all_clear(matrices: Array, floor: float) -> bool:
    """Whether every eigenvalue of every matrix is above the floor."""
    lowered = matrices.copy()
    diagonal(lowered)[...] -= floor
    try:
        np.linalg.cholesky(lowered)
    except np.linalg.LinAlgError:
        return False
    return True


def clears(matrices: Array, floor: float) -> Any:
    """Whether every eigenvalue is above the floor; for a stack, in each matrix."""
    if matrices.ndim == 2:
        return np.bool_(all_clear(matrices, floor))
    if matrices.shape[-1] > FEW_VARIABLES:
        return np.array([all_clear(matrix, floor) for matrix in matrices], dtype=bool)
    if all_clear(matrices, floor):
        return np.ones(len(matrices), dtype=bool)
    return np.linalg.eigvalsh(matrices)[:, 0] > floor


def safe_lengths(matrices: Array, steps: Array, longest: Array) -> Array:
    """`longest`, halved until each step leaves its matrix well inside the cone; 0 if it jams."""
    lengths, doubtful = longest.copy(), longest > 0
    while doubtful.any():
        moved = (1 - KEPT) * matrices[doubtful] + lengths[doubtful, None, None] * steps[doubtful]
        doubtful[doubtful] = ~clears(moved, 0.0)
        lengths[doubtful] /= 2
        doubtful &= lengths >= SHORTEST
    return lengths * (lengths >= SHORTEST)
