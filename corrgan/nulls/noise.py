"""Series with no correlation, as rows in any basis: only their dot products matter."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from corrgan.generators.triangles import normal_rows
from corrgan.matrix.entries import Array
from corrgan.nulls.smoothness import pair_products

TURNS = np.exp(2j * np.pi * (np.arange(256) + 0.5) / 256)  # a random byte picks one
FLOOR = 0.02  # of a spectrum's peaks; what lies below keeps its shape
BLUNTEST, SHARPEST = -0.5, 1.5  # the least exponent, and the greatest std of the log gains
HALVINGS = 14
FLAT = 1e-3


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
    """Each series with Fourier phases of its own (Theiler et al. 1992); r has this `variance`."""

    kept = "each series' spectrum"

    def __init__(self, series: Array, variance: float) -> None:
        self.width = series.shape[1] - 1
        power = np.abs(fft.rfft(series, norm="ortho")[:, 1:]) ** 2
        # An even length ends in a wave that has a sign instead of a phase.
        parts = np.where(np.arange(power.shape[1]) < self.width // 2, 2, 1)
        sizes = np.sqrt(_sharpened(power * parts, parts, variance))
        self._sizes = sizes.repeat(parts, axis=1)

    def rows(self, count: int, rng: np.random.Generator) -> Array:
        shape = count, len(self._sizes), (self.width + 1) // 2
        rows = TURNS.take(rng.integers(len(TURNS), size=shape, dtype=np.uint8)).view(float)
        if self.width % 2:
            rows[..., -2] = np.sign(rows[..., -2])
        return rows[..., : self.width] * self._sizes


Noise = WhiteNoise | RandomPhases


def _sharpened(power: Array, parts: Array, variance: float) -> Array:
    """The spectra, times the power of their mean that gives r this variance.

    The series' ends and gaps smear a spectrum, so that they seem rougher than they are. With a
    hundred variables, a loss of 2% would pass for a finding.
    """
    pooled = power.mean(axis=0) / parts
    logs = np.log(pooled + FLOOR * np.average(pooled, weights=pooled**2))
    logs -= logs.max()

    def raised(exponent: float) -> Array:
        weighted = power * np.exp(exponent * logs)
        return weighted / weighted.sum(axis=1, keepdims=True)

    low, high = BLUNTEST, SHARPEST / max(logs.std(), FLAT)
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        is_short = pair_products(raised(middle)) @ (1 / parts) < variance
        low, high = (middle, high) if is_short else (low, middle)
    return raised(middle)
