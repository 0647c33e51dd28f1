"""What a matrix must meet: entries, block means, strengths, a mean and a spread.

All but the spread are linear, so they fix a matrix's projection onto a subspace and leave the rest
of it free. The solvers see only that projection, whichever targets make it up.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from corrgan.caching import cached_property
from corrgan.errors import InfeasibleError, InputError, name_some
from corrgan.matrix.bounds import Bounds
from corrgan.matrix.entries import Array, entry_moments, tidy
from corrgan.matrix.labels import Labels, variable_names
from corrgan.solvers.cliques import Places, alike
from corrgan.solvers.groups import Groups

EXACT = 1e-10
KINDS = ("mean", "std", "entries", "groups", "blocks", "strengths")


@dataclass(frozen=True, eq=False)
class Targets:
    """Targets in the matrix's own order, and None where there are none.

    Attributes:
        entries: A symmetric matrix, with NaN where an entry is free.
        blocks: A table of the means between `groups`, with NaN where one is free.
        block_stds: Such a table of stds, in place of `std`. It needs all the means.
        strengths: Row sums without the diagonal.
        bounds: What the entries that are not set must stay within.
    """

    dim: int
    labels: Labels = None
    mean: float | None = None
    std: float | None = None
    entries: Array | None = None
    groups: Groups | None = None
    blocks: Array | None = None
    block_stds: Array | None = None
    strengths: Array | None = None
    bounds: Bounds | None = None

    @property
    def only_moments(self) -> bool:
        return self.entries is None and self.blocks is None and self.strengths is None

    @property
    def only_entries(self) -> bool:
        return self.mean is None and self.blocks is None and self.strengths is None

    @property
    def has_spread(self) -> bool:
        return self.std is not None or self.block_stds is not None

    @property
    def is_entries_alone(self) -> bool:
        return self.only_entries and not self.has_spread

    @cached_property
    def known(self) -> NDArray[np.bool_]:
        """The entries that are set one by one, and the diagonal."""
        eye = np.eye(self.dim, dtype=bool)
        return eye if self.entries is None else eye | ~np.isnan(self.entries)

    @cached_property
    def whole_block(self) -> Places:
        """The variables of the largest block that is set whole, if it has over `dim` entries."""
        members = max(alike(self.known, np.arange(self.dim)), key=len)
        return members if math.comb(len(members), 2) > self.dim else members[:0]

    @cached_property
    def named(self) -> Places:
        """The variables that have a part in a target."""
        named = (self.known.sum(axis=1) > 1) | (self.mean is not None or self.strengths is not None)
        if self.groups and self.blocks is not None:
            named |= ~np.isnan(self.blocks[self.groups.index]).all(axis=1)
        return np.flatnonzero(named)

    def among_named(self) -> "Targets":
        """The same linear targets, for a matrix of only those variables."""
        named, groups, blocks = self.named, None, None
        if len(named) == self.dim:
            return self
        if self.groups and self.blocks is not None:
            groups = Groups(self.groups.index[named].tolist())
            blocks = self.blocks[np.ix_(np.array(groups.names, int), np.array(groups.names, int))]
        entries = None if self.entries is None else self.entries[np.ix_(named, named)]
        return Targets(len(named), entries=entries, groups=groups, blocks=blocks)

    def project(self, matrices: Array) -> Array:
        """The part of symmetric matrices that the linear targets fix."""
        part = self._cell_means(matrices)
        if self.mean is not None or self.strengths is not None:
            rest = matrices - part
            # Rows and columns alike, or conjugate gradients would amplify asymmetric rounding.
            part += self._with_row_sums((rest.sum(axis=-1) + rest.sum(axis=-2)) / 2)
        return part

    @cached_property
    def flattest(self) -> Array:
        """The smallest matrix that meets the linear targets. It need not be a valid one."""
        matrix = np.eye(self.dim)
        if self.entries is not None:
            matrix = np.where(self.known & (matrix == 0), self.entries, matrix)
        if self.groups and self.blocks is not None:
            lacking = np.nan_to_num(self.blocks) * self.groups.counts - self.groups.sums(matrix)
            matrix += self._open * self.groups.spread(lacking * self._per_open_entry)
        if self.strengths is not None:
            matrix += self._with_row_sums(1 + self.strengths - matrix.sum(axis=1))
        elif self.mean is not None:
            matrix += self._with_row_sums(1 + (self.dim - 1) * self.mean - matrix.sum(axis=1))
        return (matrix + matrix.T) / 2

    @cached_property
    def free_variances(self) -> Array:
        """The part of each block's variance that its set entries leave to the others."""
        assert self.groups and self.block_stds is not None
        return self.block_stds**2 - self.groups.variances(self.flattest)

    def gap(self, matrices: Array) -> Array:
        """The least that must be taken from each matrix for it to meet the linear targets."""
        return self.project(matrices) - self.flattest

    def imposed(self, matrices: Array) -> Array:
        """The matrices with the linear targets exact, and single entries to the bit."""
        return tidy(np.where(self.known, self.flattest, matrices - self.gap(matrices)))

    @cached_property
    def wanted(self) -> Array:
        """Every target but the blocks' stds, in a row."""
        return self._in_a_row(self.entries, self.blocks, self.strengths, self.mean, self.std)

    def reached(self, stack: Array) -> Array:
        """What each matrix has in the place of each of `wanted`."""
        blocks = self.groups.means(stack) if self.groups else None
        strengths = None if self.strengths is None else stack.sum(axis=-1) - 1
        moments = (None, None) if self.mean is None and self.std is None else entry_moments(stack)
        return self._in_a_row(stack, blocks, strengths, *moments)

    @cached_property
    def shares(self) -> Array:
        """A weight for each of `wanted`. They sum to 1, and each kind of target has as much."""
        counts = [len(self.set_entries[0]), len(self._set_blocks[0])]
        counts += [self.dim * (self.strengths is not None), self.mean is not None]
        counts += [self.std is not None]
        return np.repeat(1 / np.clip(counts, 1, None) / max(1, np.count_nonzero(counts)), counts)

    def updated(self, later: Self) -> Self:
        """Both sets of targets, with the later value wherever both have one."""
        changes = {name: value for name in KINDS if (value := getattr(later, name)) is not None}
        if self.groups and later.groups and (self.groups.index != later.groups.index).any():
            raise InputError("blocks that are given in two steps must have the same groups")
        for name in changes.keys() & {"entries", "blocks"}:
            if (earlier := getattr(self, name)) is not None:
                changes[name] = np.where(np.isnan(changes[name]), earlier, changes[name])
        both = replace(self, **changes)
        both.require_consistent()
        return both

    @cached_property
    def names(self) -> list[str]:
        """What a message calls each of `wanted`."""
        own = variable_names(self.labels, self.dim)
        groups = self.groups.names if self.groups else []
        return [
            *(f"r({own[i]}, {own[j]})" for i, j in zip(*self.set_entries, strict=True)),
            *(f"block ({groups[i]}, {groups[j]})" for i, j in zip(*self._set_blocks, strict=True)),
            *(f"the strength of {name}" for name in own if self.strengths is not None),
            *["the mean"] * (self.mean is not None),
            *["the std"] * (self.std is not None),
        ]

    def _in_a_row(
        self,
        entries: Array | None,
        blocks: Array | None,
        strengths: Array | None,
        mean: Array | float | None,
        std: Array | float | None,
    ) -> Array:
        (rows, columns), (first, second) = self.set_entries, self._set_blocks
        parts = [
            None if entries is None else entries[..., rows, columns],
            None if blocks is None else blocks[..., first, second],
            strengths,
            None if self.mean is None else np.asarray(mean)[..., None],
            None if self.std is None else np.asarray(std)[..., None],
        ]
        return np.concatenate([part for part in parts if part is not None], axis=-1)

    @cached_property
    def set_entries(self) -> tuple[NDArray[np.intp], ...]:
        return _upper_places(self.entries, 1)

    @cached_property
    def _set_blocks(self) -> tuple[NDArray[np.intp], ...]:
        return _upper_places(self.blocks, 0)

    @cached_property
    def _open(self) -> Array:
        return np.where(self.known, 0.0, 1.0)

    @cached_property
    def _per_open_entry(self) -> Array:
        """One over the number of open entries, for each block whose mean is set."""
        assert self.groups and self.blocks is not None
        return ~np.isnan(self.blocks) / self.groups.sums(self._open).clip(min=1)

    def _cell_means(self, matrices: Array) -> Array:
        """The projection for entries and blocks, which do not overlap once entries come first."""
        if not self.groups:
            return matrices * self.known
        means = self.groups.sums(matrices * self._open) * self._per_open_entry
        return np.where(self.known, matrices, self.groups.spread(means))

    def _with_row_sums(self, sums: Array) -> Array:
        """The least change that adds these row sums, or their total, and spares the cells."""
        shifts = sums @ self._row_solver @ self._row_solver.T
        change = shifts[..., :, None] + shifts[..., None, :]
        return change - self._cell_means(change)

    @cached_property
    def _row_solver(self) -> Array:
        """A root of the pseudo-inverse of the map from shifts to the row sums that they give."""
        if self.strengths is None:
            ones = np.ones((self.dim, self.dim))
            free = round((ones - self._cell_means(ones)).sum())
            return np.full((self.dim, 1), (2 * free) ** -0.5 if free else 0.0)
        effects = self._open + np.diag(self._open.sum(axis=1))
        if self.groups:
            own, counts = self.groups.index, self._open @ self.groups.indicator
            shares = counts * self._per_open_entry[own]
            effects -= (own[:, None] == own) * (shares @ counts.T)
            effects -= shares[:, own] * counts[:, own].T
        values, vectors = np.linalg.eigh(effects)
        kept = values > EXACT * self.dim
        return vectors[:, kept] / np.sqrt(values[kept])

    def require_consistent(self) -> None:
        """Entries, blocks, rows and the mean are sums of each other, and must add up."""
        reached = self.reached(self.flattest)
        misses = np.abs(reached - self.wanted)[: len(reached) - (self.std is not None)]
        if len(places := np.flatnonzero(misses > 5 * EXACT)):
            first = places[0]
            raise InfeasibleError(
                f"the targets do not add up: the others make {self.names[first]} "
                f"{reached[first]:.10g}, not {self.wanted[first]:.10g}; drop or correct "
                f"{name_some([self.names[place] for place in places], 3)}"
            )
        if self.block_stds is not None:
            if self.strengths is not None or self.std is not None:
                raise InputError("the blocks' stds cannot be held beside strengths or another std")
            if self.free_variances.min() < -(EXACT**2):
                raise InfeasibleError("the entries alone spread a block by more than its std")
        ones = np.ones((self.dim, self.dim))
        mean_is_set = np.allclose(self.project(ones), ones)
        if self.std is not None and mean_is_set and self.std < reached[-1] - EXACT:
            raise InfeasibleError(
                f"std {self.std:g} is impossible, since the other targets alone spread the entries "
                f"by {reached[-1]:.6g}"
            )


def _upper_places(table: Array | None, offset: int) -> tuple[NDArray[np.intp], ...]:
    return np.nonzero(np.triu(np.zeros((1, 1)) if table is None else ~np.isnan(table), offset))
