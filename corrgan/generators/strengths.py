"""The configuration model for correlation matrices (Masuda, Kojaku and Sano 2018)."""

from typing import Any

import numpy as np

from corrgan.arguments import MAX_SOLVED_DIM, whole_number
from corrgan.errors import InputError
from corrgan.generators.base import Generator
from corrgan.generators.triangles import normal_rows
from corrgan.matrix.entries import Array, from_factor, unit_rows
from corrgan.matrix.inputs import valid_matrix
from corrgan.solvers.strengths import centre_of
from corrgan.solvers.targets import Targets

LEAST_VARIANCE = 1e-6  # of the variables' sum, per variable


class Strengths(Generator):
    """Nothing of `matrix` but its row sums, and the noise of `window` observations.

    The `centre` has exactly those row sums, and the largest determinant that they allow. Each draw
    is the Pearson matrix of `window` normal observations from it, so its own row sums vary; add
    `.given(strengths=model.strengths)` to hold them in every draw.

    >>> model = Strengths([[1, 0.6, 0, 0], [0.6, 1, 0, 0], [0, 0, 1, 0.6], [0, 0, 0.6, 1]], 100)
    >>> model.centre[0].round(9)
    array([1. , 0.2, 0.2, 0.2])
    """

    def __init__(self, matrix: Any, window: int) -> None:
        matrix, self.labels = valid_matrix("the input to Strengths", matrix)
        super().__init__(whole_number("dim, for Strengths,", len(matrix), 1, MAX_SOLVED_DIM))
        self.window = whole_number("window", window, 3, 10**12)
        self.strengths = matrix.sum(axis=1) - 1
        if matrix.sum() < LEAST_VARIANCE * self.dim:
            raise InputError(
                "the variables sum to a constant, as after regressing out their mean, so only "
                "singular matrices have these strengths; shrink the matrix a little"
            )
        self.centre = centre_of(Targets(self.dim, self.labels, strengths=self.strengths))
        self._root = np.linalg.cholesky(self.centre)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        # Taking out the observations' mean costs one degree of freedom.
        rows = self._root @ normal_rows(len(out), self.dim, self.window - 1, rng)
        from_factor(unit_rows(rows, out=rows), out)
