"""Series with no correlation, as rows in any basis: only their dot products matter."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from corrgan.generators.variates import normal_rows
from corrgan.matrix.entries import Array
from corrgan.nulls.smoothness import Times, chance_variance, pair_products

TURNS = np.exp(2j * np.pi * (np.arange(256) + 0.5) / 256)  # a random byte picks one
SHARPEST, HALVINGS = 3.5, 12  # from 4 on, a gain could be negative


@dataclass(frozen=True)
class WhiteNoise:
    """`window` independent normal observations of each variable."""

    dim: int
    window: int

    @property
    def width(self) -> int:
        return min(self.dim, self.window - 1)

    @property
    def kept(self) -> str:
        return f"the noise of {self.window:,} independent rows"

    def rows(self, count: int, rng: np.random.Generator) -> Array:
        return normal_rows(count, self.dim, self.window - 1, rng)


class RandomPhases:
    """Each of these series with Fourier phases of its own (Theiler et al. 1992)."""

    kept = "each series' spectrum"

    def __init__(self, series: Array, times: Times) -> None:
        self.width = series.shape[1] - 1
        power = np.abs(fft.rfft(series, norm="ortho")[:, 1:]) ** 2
        # An even length ends in a wave that has a sign instead of a phase.
        parts = np.where(np.arange(power.shape[1]) < self.width // 2, 2, 1)
        sizes = np.sqrt(_sharpened(power * parts, parts, chance_variance(series, times)))
        self._sizes = sizes.repeat(parts, axis=1)

    def rows(self, count: int, rng: np.random.Generator) -> Array:
        shape = count, len(self._sizes), (self.width + 1) // 2
        rows = TURNS.take(rng.integers(len(TURNS), size=shape, dtype=np.uint8)).view(float)
        if self.width % 2:
            rows[..., -2] = np.sign(rows[..., -2])
        return rows[..., : self.width] * self._sizes


Noise = WhiteNoise | RandomPhases


def _sharpened(power: Array, parts: Array, variance: float) -> Array:
    """The spectra, with their common peaks raised until r has this variance.

    The series' ends and gaps smear a spectrum, so that they seem rougher than they are. With a
    hundred variables, a loss of 2% would pass for a finding.
    """
    pooled = power.mean(axis=0) / parts
    heights = pooled * (pooled**2).sum() / (pooled**3).sum()
    # Power moves from the slopes to the peaks. The floor stays, and the least eigenvalues with it.
    moved = heights * (heights - 1)

    def raised(amount: float) -> Array:
        weighted = power * (1 + amount * moved)
        return weighted / weighted.sum(axis=1, keepdims=True)

    amount = 0.0
    for step in SHARPEST * 0.5 ** np.arange(1, HALVINGS + 1):
        if pair_products(raised(amount + step)) @ (1 / parts) < variance:
            amount += step
    return raised(amount)
