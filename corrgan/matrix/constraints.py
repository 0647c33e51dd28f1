"""The entries that the nearest matrix must keep, as a linear map and its adjoint."""

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array

SINGULAR = 1e-12


class Diagonal:
    """The diagonal alone, where multipliers are vectors and products cheap."""

    def of(self, matrices: Array) -> Array:
        return matrices.diagonal(axis1=1, axis2=2)

    def of_product(self, left: Array, right: Array) -> Array:
        return np.vecdot(left, right)

    def spread(self, multipliers: Array) -> Array:
        return multipliers[:, :, None] * np.eye(multipliers.shape[1])

    def times(self, multipliers: Array, columns: Array) -> Array:
        return multipliers[:, :, None] * columns

    def decompose(self, matrices: Array) -> tuple[Array, Array]:
        return np.linalg.eigh(matrices)


class Pattern:
    """The entries of one matrix under a symmetric mask that covers the diagonal."""

    def __init__(self, mask: NDArray[np.bool_], matrix: Array) -> None:
        self._mask = mask
        self._basis = _room_left(mask, matrix)

    def of(self, matrices: Array) -> Array:
        return matrices[:, self._mask]

    def of_product(self, left: Array, right: Array) -> Array:
        product = left @ right.mT
        return (self.of(product) + self.of(product.mT)) / 2

    def spread(self, multipliers: Array) -> Array:
        matrices = np.zeros((len(multipliers), *self._mask.shape))
        matrices[:, self._mask] = multipliers
        return matrices

    def times(self, multipliers: Array, columns: Array) -> Array:
        return self.spread(multipliers) @ columns

    def decompose(self, matrices: Array) -> tuple[Array, Array]:
        """The eigenvalues and eigenvectors within the space that a solution can span."""
        if self._basis is None:
            return np.linalg.eigh(matrices)
        values, vectors = np.linalg.eigh(self._basis.T @ matrices @ self._basis)
        return values, self._basis @ vectors


Kept = Diagonal | Pattern


def holds_singular_block(held: NDArray[np.bool_], matrix: Array) -> bool:
    return _room_left(held | np.eye(len(held), dtype=bool), matrix) is not None


def _room_left(mask: NDArray[np.bool_], matrix: Array) -> Array | None:
    """A basis of all but the null vectors of fully held blocks, or None if they have none.

    Every solution shares those null vectors. Left in, they drive the multipliers to infinity.
    """
    excluded = np.zeros_like(matrix)
    for members in np.unique(mask[mask.sum(axis=1) > 1], axis=0):
        block = np.ix_(members, members)
        if mask[block].all():
            values, vectors = np.linalg.eigh(matrix[block])
            null = vectors[:, np.abs(values) < SINGULAR]
            excluded[block] += null @ null.T
    if not excluded.any():
        return None
    values, vectors = np.linalg.eigh(excluded)
    free = values < SINGULAR**0.5
    # With no room at all the entries contradict each other, which the solver then proves.
    return vectors[:, free] if free.any() else None
