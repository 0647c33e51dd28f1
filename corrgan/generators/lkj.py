"""The LKJ distribution (Lewandowski, Kurowicka and Joe 2009)."""

import math
from typing import Any

import numpy as np

from corrgan.arguments import Seed, finite_number, one_of
from corrgan.errors import InputError
from corrgan.generators.base import Generator, Targeted
from corrgan.generators.triangles import (
    MAX_SHAPE,
    MIN_SHAPE,
    bartlett,
    from_cholesky,
    lower_triangles,
    signed_beta,
)
from corrgan.matrix.entries import Array, unit_rows
from corrgan.matrix.inputs import Matrices
from corrgan.matrix.threads import one_blas_thread
from corrgan.matrix.vines import cvine_factor, dvine_factor
from corrgan.solvers.targets import Targets
from corrgan.solvers.turning import Turning

METHODS = ("onion", "cvine", "dvine")


class LKJ(Generator):
    """Density proportional to `det(C) ** (eta - 1)`; `eta=1` is uniform over all matrices.

    Every entry has mean 0 and variance `1 / (2 * eta + dim - 1)`. The three methods draw from the
    same law, the onion fastest and the D-vine far more slowly.

    >>> LKJ(5, eta=2).sample(100, rng=0).shape
    (100, 5, 5)
    """

    _block_scale = 2
    _exchangeable = True

    def __init__(self, dim: int, eta: float = 1.0, method: str = "onion") -> None:
        super().__init__(dim)
        self.eta = finite_number("eta", eta, MIN_SHAPE, MAX_SHAPE)
        one_of("method", method, METHODS)
        self.method = method

    def sample_cholesky(self, size: int | None = None, *, rng: Seed = None) -> Array:
        """The lower Cholesky factors of the matrices that `sample` gives for the same seed."""
        return self._sample(
            lambda out, rng: np.copyto(out, self._factors(len(out), rng)), size, rng
        )

    def log_density(self, matrices: Any) -> Any:
        """The log density of each matrix's upper triangle, with its normalising constant."""
        given = Matrices.of(matrices).valid()
        stack = given.stack
        if stack.shape[-1] != self.dim:
            raise InputError(f"this law is on {self.dim} variables, not {stack.shape[-1]}")
        signs, log_dets = np.linalg.slogdet(stack)
        log_dets[signs <= 0] = -np.inf
        kernels = np.zeros(len(stack)) if self.eta == 1 else (self.eta - 1) * log_dets
        # A vine's partials are independent, so the constant is a product of Beta integrals.
        log_constant = sum(
            (self.dim - 1 - level)
            * (math.log(math.pi) / 2 + math.lgamma(shape) - math.lgamma(shape + 0.5))
            for level, shape in enumerate(self._shapes(np.arange(self.dim - 1)))
        )
        return given.rows_like(kernels - log_constant)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        from_cholesky(self._factors(len(out), rng), out)

    def _given(self, targets: Targets | None, covariates: Any, candidates: int | None) -> Generator:
        if targets and targets.is_entries_alone and covariates is None and candidates is None:
            return _WithEntries(self, targets)
        return super()._given(targets, covariates, candidates)

    def _factors(self, count: int, rng: np.random.Generator) -> Array:
        if self.method == "onion":
            # The onion's layers are the rows of Bartlett's factor, scaled to unit length.
            factors = bartlett(count, self.dim, 2 * self.eta, rng)
            return unit_rows(factors, out=factors)
        rows, columns = np.nonzero(np.tri(self.dim, k=-1, dtype=bool))
        shapes = self._shapes(columns if self.method == "cvine" else rows - columns - 1)
        partials = lower_triangles(signed_beta(shapes, shapes, (count, len(shapes)), rng), self.dim)
        return cvine_factor(partials) if self.method == "cvine" else dvine_factor(partials)

    def _shapes(self, conditioned_on: np.ndarray) -> Array:
        return self.eta + (self.dim - 2 - conditioned_on) / 2


class _WithEntries(Targeted):
    """Any draw turns onto entries as well as any other, so there is no choosing."""

    def __init__(self, source: LKJ, asked: Targets) -> None:
        super().__init__(source, asked, None)
        self._turning = Turning(asked)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        self.source._fill(out, rng)
        with one_blas_thread():
            out[...] = self._turning.onto(out)
