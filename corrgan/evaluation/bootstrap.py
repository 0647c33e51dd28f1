"""Samples whose matrices may share data, and the block bootstrap that allows for it."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.evaluation.features import Profile
from corrgan.matrix.entries import Array, off_diagonal

REPLICATES = 200
FEWEST_BLOCKS = 4
WATCHED_VARIABLES = 24
_RANGES = {
    **dict.fromkeys(["mean", "lower_tail", "upper_tail"], (-1.0, 1.0)),
    "skew": (-np.inf, np.inf),
    **dict.fromkeys(["ks", "auc_trees", "auc_linear"], (0.0, 1.0)),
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
        """A user's stack, which may be rolling windows."""
        return cls(matrices, *periods(matrices))

    def part(self, chosen: NDArray) -> "Observed":
        """Those matrices, with whatever has been measured on them already."""
        part = Observed(self.matrices[chosen], self.blocks[chosen], self.serial)
        # A cached property that has been computed is an attribute of both instance and class.
        for name in vars(self).keys() & vars(Profile).keys():
            setattr(part, name, getattr(self, name)[chosen])
        return part

    def at_most(self, size: int, rng: np.random.Generator) -> "Observed":
        return self if len(self) <= size else self.part(rng.choice(len(self), size, replace=False))

    @cached_property
    def weights(self) -> Array:
        # Seeded by the entries, so that two samples of one size are resampled independently.
        return self.shares(np.random.default_rng(self.entries[:, 0].view(np.uint64)[:8]))


def periods(matrices: Array) -> tuple[NDArray, bool]:
    """Blocks that last while neighbouring matrices stay alike, and whether any do."""
    level = matrices.mean(axis=(1, 2))[:, None]
    entries = off_diagonal(matrices[:, :WATCHED_VARIABLES, :WATCHED_VARIABLES])
    # One level may forget early by chance, and the entries may hide a level that lingers.
    span = max(1, _memory(level), _memory(entries))
    return np.arange(len(matrices)) // span, span > 1


def _memory(series: Array) -> int:
    """The lag at which the columns' pooled autocorrelation ends; at most 1 if they have none."""
    count = len(series)
    power = np.abs(np.fft.rfft(series - series.mean(axis=0), 2 * count, axis=0)) ** 2
    memory = np.fft.irfft(power.sum(axis=1))[:count]
    chance = 2.5 / count**0.5
    lag = int(np.argmax(memory <= chance * memory[0]))
    # The overlap of windows falls in a straight line, which goes on below what chance hides.
    return round(lag / (1 - min(chance, 0.5))) if lag > 1 else lag


def half_interval(replicates: Array, widening: float) -> float:
    """How far the 95% interval reaches on each side of the first replicate, which is the value.

    Resampling inflates a distance, so plain percentiles could lie wholly above the value.
    """
    return widening * np.quantile(np.abs(replicates[1:] - replicates[0]), 0.95)


def with_intervals(replicates: dict[str, Array], widening: float) -> dict[str, float]:
    """Each statistic's value, which is its first replicate, and a 95% interval around it."""
    scores = {}
    for name, values in replicates.items():
        value, reach = values[0], half_interval(values, widening)
        lowest, highest = _RANGES.get(name.removeprefix("matrix_"), (0, np.inf))
        scores[name] = value
        scores[f"{name}_low"] = np.maximum(value - reach, min(lowest, value))
        scores[f"{name}_high"] = np.minimum(value + reach, max(highest, value))
    return scores
