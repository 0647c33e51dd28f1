"""Errors that leave a factor model the best fit, by maximum likelihood (Cudeck and Browne 1992).

In units of the unique standard deviations, such an error B has a zero diagonal and is orthogonal
to the loadings. The discrepancy is then -log det(I + B), and the model is a stationary point of it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.definite import clears
from corrgan.matrix.entries import Array, diagonal
from corrgan.solvers.divergence import least_divergent
from corrgan.solvers.targets import Targets

DEEPEST = 0.99  # of an error's most negative eigenvalue; at 1 the matrix is singular
MAX_STEPS = 60
CURVATURE = 0.25  # the share that an error must leave, or a better fit may lie just beyond
FLAT = 1e-13


class Model(NamedTuple):
    """A correlation matrix that is the diagonal `uniques` plus a matrix of rank `factors`."""

    matrix: Array
    uniques: Array
    factors: int

    def discrepancy(self, population: Array) -> float:
        relative = np.linalg.solve(self.matrix, population)
        return float(relative.trace() - len(relative) - np.linalg.slogdet(relative)[1])

    def scaled(self, log_gain: float) -> "Model":
        """The nearest model with stronger or weaker loadings, and the same zeros among them.

        Its inverse is this one's times the gain, plus a diagonal. So the discrepancy of its own
        errors from this model is theirs from it, plus its own from this model.
        """
        values, vectors = np.linalg.eigh(self.matrix[None])
        gain, targets = np.exp(log_gain), Targets(len(self.matrix))
        matrix = least_divergent(values / gain, vectors, targets, accuracy=1e-11)[0]
        added = diagonal(np.linalg.inv(matrix) - gain * np.linalg.inv(self.matrix))
        return Model(matrix, 1 / (gain / self.uniques + added), self.factors)


class Errors:
    """The errors of one model, in those units."""

    def __init__(self, model: Model) -> None:
        self.units = np.sqrt(np.outer(model.uniques, model.uniques))
        values, vectors = np.linalg.eigh(model.matrix / self.units)
        self._signals, self._axes = values[-model.factors :], vectors[:, -model.factors :]
        self._across = np.eye(len(values)) - self._axes @ self._axes.T
        self._diagonal_solver = np.linalg.pinv(self._across**2, FLAT, hermitian=True)

    def nearest(self, matrices: Array) -> Array:
        errors = self._off_axes(matrices + matrices.mT)
        shifts = diagonal(errors) @ self._diagonal_solver
        return errors - (self._across * shifts[:, None]) @ self._across

    def leave_best(self, values: Array, vectors: Array) -> NDArray[np.bool_]:
        """Whether the model is a clear minimum, for errors with these eigenpairs.

        No error may outweigh a factor, and the discrepancy must curve upwards in the unique
        variances (Jennrich and Robinson 1969).
        """
        weaker = 1 + values[:, -1] < self._signals[0]
        values, vectors = values[weaker], vectors[weaker]
        errors = (vectors * values[:, None]) @ vectors.mT
        curvatures = ((1 - CURVATURE) * self._across + errors) * self._across
        for signal, axis in zip(self._signals, self._axes.T, strict=True):
            weights = values * (1 + values + signal) / (1 + values - signal)
            curvatures += np.outer(axis, axis) * ((vectors * weights[:, None]) @ vectors.mT)
        weaker[weaker] = clears(curvatures, FLAT)
        return weaker

    def _off_axes(self, matrices: Array) -> Array:
        matrices = matrices - self._axes @ (self._axes.T @ matrices)
        return matrices - (matrices @ self._axes) @ self._axes.T


def scales_for(values: Array, discrepancy: float) -> Array:
    """What gives errors with these eigenvalues that discrepancy; NaN where it is too much."""
    most = DEEPEST / -values[:, 0]
    scales = np.minimum(most, np.sqrt(2 * discrepancy / (values**2).sum(axis=1)))
    for _ in range(MAX_STEPS):
        scaled = scales[:, None] * values
        misses = (scaled - np.log1p(scaled)).sum(axis=1) - discrepancy
        met = np.abs(misses) <= 1e-11 * np.sqrt(discrepancy)
        if (met | ((scales == most) & (misses < 0))).all():
            break
        slopes = (scaled * values / (1 + scaled)).sum(axis=1)
        scales = np.minimum(most, scales - misses / slopes)
    return np.where(met, scales, np.nan)
