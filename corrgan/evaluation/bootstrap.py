"""Samples whose matrices may share data, and the block bootstrap that allows for it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.caching import cached_property
from corrgan.evaluation.distances import Points
from corrgan.evaluation.features import Profile
from corrgan.evaluation.network import ROUNDING, spanning_trees
from corrgan.matrix.entries import Array, off_diagonal

REPLICATES = 200
FEWEST_BLOCKS = 4
WATCHED_VARIABLES, WATCHED_MATRICES, WATCHED_DIRECTIONS = 24, 1500, 4
# In over three dimensions, a third or more of independent points are leaves of their spanning tree.
MOST_LEAVES = 0.25
_RANGES = {
    **dict.fromkeys(["mean", "lower_tail", "upper_tail", "auc_gain"], (-1.0, 1.0)),
    "skew": (-np.inf, np.inf),
    **dict.fromkeys(["ks", "auc_trees", "auc_unseen", "auc_linear", "auc_blocked"], (0.0, 1.0)),
    **dict.fromkeys(["auc_real", "auc_draws", "auc_both"], (0.0, 1.0)),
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
    def of_stack(cls, matrices: Array) -> "Observed":
        """A user's stack, which may be rolling windows, in any order."""
        order, blocks, serial = arrangement(matrices)
        return cls(matrices[order], blocks, serial)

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
        # Seeded by a few entries, so that two samples of one size are resampled independently.
        seed = np.abs(self.entries[:8, 0] * 100).round().astype(int)
        return self.shares(np.random.default_rng(seed))


def first_copies(*samples: Array) -> NDArray[np.intp]:
    """For each row of entries, in all the samples, the position of the first that equals it."""
    from scipy.spatial import KDTree

    marks = np.vstack([_marks(entries) for entries in samples])
    return np.array([min(near) for near in KDTree(marks).query_ball_point(marks, ROUNDING / 10)])


def _marks(entries: Array) -> Array:
    """Three numbers that tell different matrices apart."""
    width = entries.shape[1]
    return entries @ np.random.default_rng(0).standard_normal((width, 3)) / width**0.5


def arrangement(matrices: Array) -> tuple[NDArray[np.intp], NDArray[np.intp], bool]:
    """An order for a stack, whatever order it came in; the blocks in it; and whether they are
    periods. Windows that overlap give themselves away: their spanning tree is nearly a chain."""
    entries = off_diagonal(matrices[:, :WATCHED_VARIABLES, :WATCHED_VARIABLES])
    order = np.argsort(_marks(entries)[:, 0], kind="stable")
    watched = entries[order[:: -(-len(order) // WATCHED_MATRICES)]]
    watched = watched[np.unique(first_copies(watched))]
    centre, points = watched.mean(axis=0), Points(watched)
    _, spreads, directions = np.linalg.svd(watched - centre, full_matrices=False)
    directions = directions[spreads > ROUNDING * len(watched) ** 0.5][:WATCHED_DIRECTIONS]
    path, leaves = _chain(points.among())
    if len(directions) == WATCHED_DIRECTIONS and leaves < MOST_LEAVES * len(watched):
        places = np.argsort(path)[points.nearest(entries[order])[0]]
        order = order[np.argsort(places, kind="stable")]
    elif _lingers((entries - centre) @ directions.T):
        order = np.arange(len(order))  # with very few variables, only the order shows the overlap
    else:
        return order, np.arange(len(order)), False
    # One level may forget early by chance, and the entries may hide a level that lingers.
    span = max(1, _memory(matrices.mean(axis=(1, 2))[order, None]), _memory(entries[order]))
    return order, np.arange(len(order)) // span, span > 1


def _chain(gaps: Array) -> tuple[NDArray[np.intp], int]:
    """The points along their spanning tree, from one of its far ends, and its number of leaves."""
    path, parents = spanning_trees(-gaps[None])[:, 0]
    depths = np.zeros(len(path))
    for place, parent in enumerate(parents):
        depths[place] = depths[parent] + 1
    from_end = np.roll(np.arange(len(path)), -path[depths.argmax()])
    path = from_end[spanning_trees(-gaps[np.ix_(from_end, from_end)][None])[0, 0]]
    return path, len(path) - len(np.unique(parents))


def _lingers(components: Array) -> bool:
    """Whether most components move in small steps. Sorting a stack slows only one or two."""
    steps, spreads = (np.square(each).sum(0) for each in (np.diff(components, axis=0), components))
    return (steps < spreads / 2).sum() > max(len(steps) / 2, 1)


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
