"""Noise added to a template (Hardin, Garcia and Golan 2013)."""

import math
from typing import Any

import numpy as np

from corrgan.arguments import finite_number, whole_number
from corrgan.caching import cached_property
from corrgan.errors import InputError
from corrgan.generators.base import Generator
from corrgan.generators.triangles import normal_rows
from corrgan.matrix.definite import all_clear
from corrgan.matrix.entries import Array, from_factor, seal, unit_rows
from corrgan.matrix.inputs import valid_matrix

LEAST_MARGIN = 1e-12


class NoisyTemplate(Generator):
    """`template + epsilon (U Uᵀ - I)`, for random unit rows `U` of length `noise_dim`.

    No entry moves by more than `epsilon`, and the noise has std `epsilon / sqrt(noise_dim)`.
    `epsilon` must stay below the template's smallest eigenvalue, `max_epsilon`. No matrix has a
    condition number above `max_condition`.
    """

    def __init__(self, template: Any, epsilon: float, noise_dim: int = 25) -> None:
        self.template, self.labels = valid_matrix("the template", template)
        super().__init__(len(self.template))
        self.epsilon = finite_number("epsilon", epsilon, 0, 1)
        self.noise_dim = whole_number("noise_dim", noise_dim, 1, 10**9)
        if self.epsilon and not all_clear(self.template, self.epsilon + LEAST_MARGIN):
            raise InputError(
                "epsilon must be below the template's smallest eigenvalue, "
                f"{round(self.max_epsilon, 12):g}, not {self.epsilon:g}; lower it, or raise that "
                "eigenvalue with nearest(template, min_eigenvalue=...)"
            )

    @property
    def max_epsilon(self) -> float:
        return float(self._eigenvalues[0])

    @property
    def max_condition(self) -> float:
        highest = float(self._eigenvalues[-1]) + (self.dim - 1) * self.epsilon
        lowest = self.max_epsilon - self.epsilon
        return highest / lowest if lowest > 0 else math.inf

    @cached_property
    def _eigenvalues(self) -> Array:
        return np.linalg.eigvalsh(self.template).clip(min=0)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        from_factor(unit_rows(normal_rows(len(out), self.dim, self.noise_dim, rng)), out)
        out *= self.epsilon
        out += self.template
        seal(out)
