"""Matrices with an exact mean and std within each block and between each pair of blocks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from corrgan.arguments import MAX_SOLVED_DIM, finite_number, whole_number
from corrgan.errors import InfeasibleError, InputError, name_some
from corrgan.generators.base import Generator
from corrgan.generators.templates import block_sizes
from corrgan.matrix.entries import Array, diagonal, from_factor, unit_rows
from corrgan.matrix.inputs import is_positions
from corrgan.matrix.labels import Labels, aligned, variable_names
from corrgan.matrix.pairs import is_table, mirrored, one_table
from corrgan.matrix.threads import one_blas_thread
from corrgan.solvers.frontier import DEFINITE
from corrgan.solvers.groups import Groups
from corrgan.solvers.spreads import meet_spreads
from corrgan.solvers.targets import EXACT, Targets

MAX_BLOCKS = 200
NOISE_SHARE = 0.8  # of a block's room; the rest is a floor, which absorbs the last, exact scaling
MOST_NOISE = 0.95
MOST_COLUMNS = 96
FIT_STEPS = 300


class Blocks(Generator):
    """Positive definite matrices, each with exactly these means and stds of its blocks' entries.

    `mean` and `std` are `(k, k)` tables for `k` sizes, or one number for every block. The diagonal
    of a table is within the blocks. A group of one variable has no entries within it, and a block
    of one entry has no spread. DataFrames, and a Series of sizes, are matched by label. Spreads
    that are wider between blocks than within them are slower, and may raise `ConvergenceError`.

    >>> blocks = Blocks([20, 30], mean=[[0.5, 0.2], [0.2, 0.4]], std=[[0.15, 0.05], [0.05, 0.1]])
    >>> between = blocks.sample(rng=0)[:20, 20:]
    >>> print(f"{between.mean():.9f} {between.std():.9f}")
    0.200000000 0.050000000
    """

    def __init__(self, sizes: Sequence[int], mean: ArrayLike, std: ArrayLike) -> None:
        self.sizes = block_sizes("sizes", sizes)
        whole_number("the number of blocks", len(self.sizes), 1, MAX_BLOCKS)
        super().__init__(whole_number("the sum of the sizes", sum(self.sizes), 1, MAX_SOLVED_DIM))
        groups = Groups(np.repeat(range(len(self.sizes)), self.sizes).tolist())
        names = variable_names(_group_names(sizes, mean, std), len(self.sizes))
        self.mean, self.std = _table("mean", mean, groups, names), _table("std", std, groups, names)
        self.std[np.abs(self.std) < EXACT / 2] = 0.0
        _require_possible(self.mean, self.std, groups, names)
        self._targets = Targets(self.dim, groups=groups, blocks=self.mean, block_stds=self.std)
        self._own_targets = self._targets
        self._width, lengths = _noise(self.std**2, 1 - self.mean.diagonal().clip(min=0))
        self._lengths = lengths[groups.index, :, None]

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        noise = rng.standard_normal((len(out), *self._lengths.shape[:2], self._width))
        unit_rows(noise, out=noise)
        noise *= self._lengths
        from_factor(noise.reshape(len(out), self.dim, -1), out)
        out += self._targets.flattest
        diagonal(out)[...] = 1.0
        with one_blas_thread():  # the descent would amplify differences in rounding
            out[...] = meet_spreads(out, self._targets)


def _noise(variances: Array, rooms: Array) -> tuple[int, Array]:
    """Each variable has a few random directions of one width, whose lengths give the variances.

    With squared lengths L, a block's variance is (L Lᵀ) / width. L is a non-negative factor of the
    table, which begins as one direction for all the groups and one for each.
    """
    count, stds = len(rooms), np.sqrt(variances.max(axis=1, keepdims=True))
    factor = stds * np.hstack([np.ones((count, 1)), np.eye(count) + 0.02 / count])
    for _ in range(FIT_STEPS):
        factor *= 0.5 + 0.5 * (variances @ factor) / (factor @ (factor.T @ factor) + 1e-300)
    used = (factor.sum(axis=1) / rooms).clip(min=1e-9)
    width = max(3, int(min((NOISE_SHARE / used.max()) ** 2, MOST_COLUMNS / (count + 1))))
    return width, np.sqrt(factor * np.minimum(np.sqrt(width), MOST_NOISE / used)[:, None])


def _group_names(sizes: Any, mean: ArrayLike, std: ArrayLike) -> Labels:
    """The groups in order, from the first of these that names them."""
    if hasattr(sizes, "iloc") and not is_positions(sizes.index):
        return [str(name) for name in sizes.index]
    tables = (one_table(*pair) for pair in (("mean", mean), ("std", std)) if is_table(pair[1]))
    return next((names for _, names in tables if names), None)


def _table(name: str, given: ArrayLike, groups: Groups, names: list[str]) -> Array:
    """Zero where a block has no entries, or has no spread to give one number for all."""
    count = len(groups.names)
    if np.isscalar(given):
        entries = groups.counts / (1 + np.eye(count))
        return np.where(entries > (name == "std"), finite_number(name, given), 0.0)
    table, own = one_table(name, given)
    if len(table) != count:
        raise InputError(f"{name} must be one number or a {count} × {count} table, as sizes has")
    table = aligned(table[None], own, names)[0]
    table = np.where(groups.counts > 0, mirrored(name, table, names), 0.0)
    if not np.isfinite(table).all():
        raise InputError(f"{name} needs a finite number for each block")
    return table


def _require_possible(mean: Array, std: Array, groups: Groups, names: list[str]) -> None:
    single = groups.counts == 1 + np.eye(len(mean))
    for wrong, cause in [
        (std < 0, "a std is never negative"),
        (np.hypot(mean.clip(-2, 2), std.clip(max=2)) >= 1, "mean² + std² must be below 1"),
        (single & (std > 0), "it has only one entry, so its std is 0"),
    ]:
        if wrong.any():
            row, column = place = tuple(np.argwhere(wrong)[0])
            raise InfeasibleError(
                f"block ({names[row]}, {names[column]}) cannot have mean {mean[place]:g} with "
                f"std {std[place]:g}: {cause}"
            )
    # Averaging a valid matrix over its blocks leaves it valid.
    roots = np.sqrt(groups.indicator.sum(axis=0))
    values, vectors = np.linalg.eigh(mean * np.outer(roots, roots) + np.diag(1 - mean.diagonal()))
    if values[0] < DEFINITE:
        among = name_some([names[place] for place in np.flatnonzero(vectors[:, 0] ** 2 > 0.01)])
        raise InfeasibleError(
            f"the means of blocks {among} are impossible together; weaken those between the "
            "blocks, or raise those within them"
        )
