"""Noise added to a template (Hardin, Garcia and Golan 2013)."""

import math
from typing import Any

import numpy as np

from corrgan.arguments import finite_number, whole_number
from corrgan.errors import InputError
from corrgan.generators.base import Generator
from corrgan.generators.variates import normal_rows
from corrgan.matrix.entries import Array, from_factor, seal, unit_rows
from corrgan.matrix.inputs import only_matrix, valid_stack


class NoisyTemplate(Generator):
    """`template + epsilon (U Uᵀ - I)`, for random unit rows `U` of length `noise_dim`.

    No entry moves by more than `epsilon`, and the noise has std `epsilon / sqrt(noise_dim)`.
    `epsilon` must stay below the template's smallest eigenvalue, `max_epsilon`. No matrix has a
    condition number above `max_condition`.
    """

    def __init__(self, template: Any, epsilon: float, noise_dim: int = 25) -> None:
        stack, self.labels = valid_stack(template)
        self.template = only_matrix("the template", stack)
        super().__init__(len(self.template))
        self.epsilon = finite_number("epsilon", epsilon, 0, 1)
        self.noise_dim = whole_number("noise_dim", noise_dim, 1, 10**9)
        lowest, highest = np.linalg.eigvalsh(self.template)[[0, -1]].clip(min=0).tolist()
        self.max_epsilon = lowest
        margin = lowest - self.epsilon
        if self.epsilon and margin <= 1e-12:
            raise InputError(
                f"epsilon must be below the template's smallest eigenvalue, {round(lowest, 12):g}, "
                f"not {self.epsilon:g}; lower it, or raise that eigenvalue with "
                "nearest(template, min_eigenvalue=...)"
            )
        self.max_condition = (
            (highest + (self.dim - 1) * self.epsilon) / margin if margin else math.inf
        )

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        from_factor(unit_rows(normal_rows(len(out), self.dim, self.noise_dim, rng)), out)
        out *= self.epsilon
        out += self.template
        seal(out)
