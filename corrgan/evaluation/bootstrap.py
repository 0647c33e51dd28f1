"""Samples whose matrices may share data, and the block bootstrap that allows for it."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.evaluation.features import Profile
from corrgan.matrix.entries import Array

REPLICATES = 200
FEWEST_BLOCKS = 4
_RANGES = {
    **dict.fromkeys(["mean", "lower_tail", "upper_tail"], (-1.0, 1.0)),
    "skew": (-np.inf, np.inf),
    "ks": (0.0, 1.0),
}


class Resampling:
    """The bootstrap of items that each have the number of their block: a subject or a period.

    `serial` says that blocks are consecutive periods, so that neighbours share data too.
    """

    def __init__(self, blocks: NDArray, serial: bool) -> None:
        self.blocks, self.serial = blocks, serial
        self.block_count = len(np.unique(blocks))
        # The usual rate for the moving-block bootstrap (Hall, Horowitz and Jing 1995).
        usual = round(self.block_count ** (1 / 3)) if serial else 1
        self._run = max(1, min(usual, self.block_count // FEWEST_BLOCKS))

    def shares(self, rng: np.random.Generator, replicates: int = REPLICATES) -> Array:
        """Each item's share in each replicate. The first row is the sample itself."""
        count = self.block_count
        starts = rng.integers(count, size=(replicates, -(-count // self._run), 1))
        drawn = (starts + np.arange(self._run)).reshape(replicates, -1)[:, :count] % count
        times = np.array([np.ones(count), *(np.bincount(row, minlength=count) for row in drawn)])
        weights = times[:, np.unique(self.blocks, return_inverse=True)[1]]
        return weights / weights.sum(axis=1, keepdims=True)

    @property
    def widening(self) -> float:
        """A bootstrap of few blocks is too sure of itself, by about Student's correction."""
        from scipy.special import stdtrit

        if self.block_count < FEWEST_BLOCKS:
            return np.nan
        runs = self.block_count / self._run
        return stdtrit(runs - 1, 0.975) / 1.96 * (runs / (runs - 1)) ** 0.5


class Observed(Profile, Resampling):
    """Matrices, each with the number of its block. By default, its own."""

    def __init__(self, matrices: Any, blocks: NDArray | None = None, serial: bool = False) -> None:
        Profile.__init__(self, matrices)
        Resampling.__init__(self, np.arange(len(self)) if blocks is None else blocks, serial)

    @classmethod
    def in_order(cls, matrices: Array) -> "Observed":
        """A user's stack, which may be rolling windows: a block lasts while they stay alike."""
        level = matrices.mean(axis=(1, 2))
        level = level - level.mean()
        memory = np.fft.irfft(np.abs(np.fft.rfft(level, 2 * len(level))) ** 2)[: len(level)]
        span = max(1, int(np.argmax(memory <= 2.5 / len(level) ** 0.5 * memory[0])))
        return cls(matrices, np.arange(len(level)) // span, serial=span > 1)

    def part(self, chosen: NDArray) -> "Observed":
        return Observed(self.matrices[chosen], self.blocks[chosen], self.serial)

    def at_most(self, size: int, rng: np.random.Generator) -> "Observed":
        return self if len(self) <= size else self.part(rng.choice(len(self), size, replace=False))

    @cached_property
    def weights(self) -> Array:
        # Seeded by the entries, so that two samples of one size are resampled independently.
        return self.shares(np.random.default_rng(self.entries[:, 0].view(np.uint64)[:8]))


def with_intervals(replicates: dict[str, Array], widening: float) -> dict[str, float]:
    """Each statistic's value, which is its first replicate, and a 95% interval around it.

    Resampling inflates a distance, so plain percentiles could lie wholly above the value.
    """
    scores = {}
    for name, (value, *others) in replicates.items():
        reach = widening * np.quantile(np.abs(others - value), 0.95)
        lowest, highest = _RANGES.get(name.removeprefix("matrix_"), (0, np.inf))
        scores[name] = value
        scores[f"{name}_low"] = np.maximum(value - reach, min(lowest, value))
        scores[f"{name}_high"] = np.minimum(value + reach, max(highest, value))
    return scores
