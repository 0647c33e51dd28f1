"""A C-vine whose partial correlations all follow one Beta law."""

import math
from typing import Any, Self

import numpy as np

from corrgan.arguments import Seed, finite_number
from corrgan.generators.calibration import Calibrated, Pair, mean_and_std, search
from corrgan.generators.triangles import MAX_SHAPE, MIN_SHAPE, lower_triangles, signed_beta
from corrgan.matrix.entries import Array, from_factor, seal
from corrgan.matrix.vines import cvine_factor

LOG_CONCENTRATION_LIMITS = (-5.0, 18.0)
MAX_LEAN = 7.0


class BetaVine(Calibrated):
    """Partial correlations are `2 B - 1` with `B ~ Beta(alpha, beta)`; variables are shuffled.

    Small shapes give strong correlations and matrices that are singular to rounding. To use those,
    take `sample_factor`, or set `min_eigenvalue`, which scales every entry by one minus itself.
    """

    _exchangeable = True

    def __init__(self, dim: int, alpha: float, beta: float, *, min_eigenvalue: float = 0.0) -> None:
        super().__init__(dim)
        self.alpha = finite_number("alpha", alpha, MIN_SHAPE, MAX_SHAPE)
        self.beta = finite_number("beta", beta, MIN_SHAPE, MAX_SHAPE)
        self.min_eigenvalue = finite_number("min_eigenvalue", min_eigenvalue, 0, 1)
        self._unkept = ("eigenvalue floor",) if self.min_eigenvalue else ()

    def sample_factor(self, size: int | None = None, *, rng: Seed = None) -> Array:
        """Square factors `F`, with `F @ F.T` the matrices that `sample` gives for the same seed."""

        def fill(out: Array, rng: np.random.Generator) -> None:
            out[...] = self._factors(len(out), rng)
            if self.min_eigenvalue:
                left, values, _ = np.linalg.svd(out)
                floored = self.min_eigenvalue + (1 - self.min_eigenvalue) * values**2
                out[...] = left * np.sqrt(floored)[:, None]

        return self._sample(fill, size, rng)

    def expected_moments(self) -> Pair:
        """The mean and std of the entries, pooled over many matrices.

        Conditioning on one variable fewer turns a partial r into p p' + z z' r, where p and p' are
        fresh partials and z² = 1 - p². So 1, E r and E r² change linearly from level to level.
        """
        from scipy.special import poch

        alpha, beta, total = self.alpha, self.beta, self.alpha + self.beta
        p = (alpha - beta) / total
        zz = 4 * alpha * beta / (total * (total + 1))
        z = 2 * poch(alpha, 0.5) * poch(beta, 0.5) / total
        pz = z * (alpha - beta) / (total + 1)
        pp = 1 - zz
        # Two more blocks sum the levels twice, which weights each by its number of entries.
        step = np.eye(9) + np.eye(9, k=3)
        step[:3, :3] = np.array([[1, 0, 0], [p**2, z**2, 0], [pp**2, 2 * pz**2, zz**2]])
        count, *sums = np.linalg.matrix_power(step, max(2, self.dim))[:3, 6:] @ [1, p, pp]
        mean, std = mean_and_std(sums[0] / count, sums[1] / count)
        return (1 - self.min_eigenvalue) * mean, (1 - self.min_eigenvalue) * std

    @classmethod
    def closest(cls, dim: int, mean: float, std: float) -> tuple[Self, Pair]:
        def member(lean: float, log_concentration: float) -> Any:
            # The partials' mean is about 1/sqrt(dim) where the entries' mean is moderate.
            log_odds = math.asinh(math.sinh(lean) / math.sqrt(dim))
            shapes = np.exp(log_concentration + np.array([log_odds, -log_odds]))
            return cls(dim, *np.clip(shapes, MIN_SHAPE, MAX_SHAPE))

        reach = MAX_LEAN + math.log(dim) / 2
        # Negative partials can give the same moments, with one variable opposed to all the rest.
        leans = ((0.0, reach), (-reach, 0.0))
        return search(member, (mean, std), [(lean, LOG_CONCENTRATION_LIMITS) for lean in leans])

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        from_factor(self._factors(len(out), rng), out)
        if self.min_eigenvalue:
            seal(np.multiply(out, 1 - self.min_eigenvalue, out=out))

    def _factors(self, count: int, rng: np.random.Generator) -> Array:
        shape = (count, self.dim * (self.dim - 1) // 2)
        partials = lower_triangles(signed_beta(self.alpha, self.beta, shape, rng), self.dim)
        order = rng.random((count, self.dim)).argsort(axis=1)
        return cvine_factor(partials)[np.arange(count)[:, None], order]
