"""Matrices from random vectors, on their own or as the loadings of a factor model."""

import math
from abc import abstractmethod
from functools import lru_cache
from typing import Any, Self

import numpy as np

from corrgan.arguments import finite_number
from corrgan.generators.calibration import Calibrated, Pair, mean_and_std, search
from corrgan.generators.triangles import normal_rows
from corrgan.matrix.entries import Array, from_factor, row_dots

MAX_RANK = 1e9
MAX_SHIFT = 1e9
# The knobs that `search` turns: asinh of the shift per sqrt(rank), and the log of the rank.
TILT_LIMITS = (0.0, 6.0)
MAX_LOG_RANK = 14.0


class _ShiftedNormals(Calibrated):
    """Dot products of `x / sqrt(|x|² + noise · uniform)`, with `x` normal about `shift · e₁`."""

    _exchangeable = True

    def __init__(self, dim: int, rank: float, noise: float) -> None:
        super().__init__(dim)
        self._rank, self._noise = rank, noise

    @abstractmethod
    def _shift(self, rank: int) -> float: ...

    def expected_moments(self) -> Pair:
        """The mean and std of the entries, pooled over many matrices.

        With y a scaled vector and t its first coordinate, the mean is (E t)² and the mean square
        is (E t²)² + (E |y|² - E t²)² / (rank - 1). A fractional rank mixes its two neighbours.
        """
        lower = math.floor(self._rank)
        below, above = (
            _raw_moments(rank, self._shift(rank), self._noise) for rank in (lower, lower + 1)
        )
        return mean_and_std(*(below + (self._rank - lower) * (above - below)))

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        lower = math.floor(self._rank)
        if lower == self._rank:
            from_factor(self._rows(len(out), lower, rng), out)
            return
        raised = rng.random(len(out)) < self._rank - lower
        for rank, chosen in ((lower, ~raised), (lower + 1, raised)):
            out[chosen] = from_factor(self._rows(int(chosen.sum()), rank, rng))

    def _rows(self, count: int, rank: int, rng: np.random.Generator) -> Array:
        shifted = rng.standard_normal((count, self.dim, 1)) + self._shift(rank)
        rows = np.concatenate([shifted, normal_rows(count, self.dim, rank - 1, rng)], axis=-1)
        squares = row_dots(rows, rows) + self._noise * rng.random((count, self.dim))
        rows /= np.sqrt(squares)[..., None]
        return rows


class RandomVectors(_ShiftedNormals):
    """Cosines between `dim` normal vectors of length `rank`, each moved by `shift` along one axis.

    The shift raises the mean. The spread falls as the rank grows: without a shift the std is
    `1 / sqrt(rank)`. Matrices are singular if `rank < dim`. A fractional rank chooses between its
    two neighbours for each matrix.

    >>> [round(moment, 3) for moment in RandomVectors(50, rank=25).expected_moments()]
    [0.0, 0.2]
    """

    def __init__(self, dim: int, rank: float, shift: float = 0.0) -> None:
        self.rank = finite_number("rank", rank, 1, MAX_RANK)
        self.shift = finite_number("shift", shift, -MAX_SHIFT, MAX_SHIFT)
        super().__init__(dim, self.rank, noise=0.0)

    @classmethod
    def closest(cls, dim: int, mean: float, std: float) -> tuple[Self, Pair]:
        def member(tilt: float, log_rank: float) -> Any:
            return cls(dim, math.exp(log_rank), math.sinh(tilt) * math.exp(log_rank / 2))

        return search(member, (mean, std), [(TILT_LIMITS, (0.0, MAX_LOG_RANK))])

    def _shift(self, rank: int) -> float:
        return self.shift


class Factor(_ShiftedNormals):
    """`W Wᵀ + D` scaled to a unit diagonal, for `dim × factors` normal loadings `W`.

    Loadings have unit variance about `loading_mean`, which raises the entries' mean. The diagonal
    `D` is uniform between 0 and `noise`, which shrinks the entries and lifts the small
    eigenvalues. A fractional number of factors chooses between its neighbours for each matrix.
    """

    def __init__(
        self, dim: int, factors: float, loading_mean: float = 0.0, noise: float = 1.0
    ) -> None:
        self.factors = finite_number("factors", factors, 1, MAX_RANK)
        self.loading_mean = finite_number("loading_mean", loading_mean, -1e4, 1e4)
        self.noise = finite_number("noise", noise, 0, 1e12)
        super().__init__(dim, self.factors, self.noise)

    @classmethod
    def closest(cls, dim: int, mean: float, std: float) -> tuple[Self, Pair]:
        def member(tilt: float, narrowness: float) -> Any:
            # Noise grows with the factors, to keep the small eigenvalues up, but more slowly, so
            # that narrow spreads stay in reach. The widest need one factor and less noise.
            noise = math.exp(narrowness / 2 if narrowness > 0 else 4 * narrowness)
            return cls(dim, math.exp(max(0.0, narrowness)), math.sinh(tilt), noise)

        return search(member, (mean, std), [(TILT_LIMITS, (-4.0, MAX_LOG_RANK))])

    @classmethod
    def closest_at_noise(cls, dim: int, mean: float, std: float, ratio: float) -> tuple[Self, Pair]:
        """As `closest`, with `noise` held at this multiple of the factors' variance."""

        def member(tilt: float, log_factors: float) -> Any:
            factors = math.exp(log_factors)
            return cls(dim, factors, math.sinh(tilt), ratio * factors * math.cosh(tilt) ** 2)

        # Most ratios cannot reach the moments, and further starts would only confirm it.
        return search(member, (mean, std), [(TILT_LIMITS, (0.0, MAX_LOG_RANK))], tries=1)

    def _shift(self, rank: int) -> float:
        # Rotating the loadings changes no dot product, and puts their whole mean on one axis.
        return self.loading_mean * math.sqrt(rank)


@lru_cache(2**13)  # every search starts from the same grid
def _raw_moments(rank: int, shift: float, noise: float) -> Array:
    """The mean and mean square of an entry, for a whole rank.

    Writing 1/q and 1/sqrt(q) as integrals of exp(-s q) over s leaves expectations with closed
    forms. The trapezoid rule in log s is then accurate to rounding.
    """
    step = 0.25
    s = np.exp(np.arange(-100, 75, step))
    damping = 1 / (1 + 2 * s)
    weights = step * np.exp(-rank / 2 * np.log1p(2 * s) - s * damping * shift**2) * damping
    if noise > 1e-200:
        weights *= -np.expm1(-s * noise) / (s * noise)
    first = shift * (weights @ np.sqrt(s / np.pi))
    other_square = weights @ s
    first_square = other_square + shift**2 * (weights @ (s * damping))
    return np.array([first**2, first_square**2 + (rank - 1) * other_square**2])
