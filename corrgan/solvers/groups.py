"""Groups of variables, and the blocks of entries that they cut a matrix into."""

from collections.abc import Hashable, Sequence

import numpy as np

from corrgan.matrix.entries import Array, diagonal


class Groups:
    """Each variable's group. A table has a row and a column for each, in order of appearance."""

    def __init__(self, members: Sequence[Hashable]) -> None:
        self.members, self.names = list(members), list(dict.fromkeys(members))
        position = {name: index for index, name in enumerate(self.names)}
        self.index = np.array([position[name] for name in members], np.intp)
        self.indicator = np.eye(len(self.names))[self.index]
        sizes = self.indicator.sum(axis=0)
        self.counts = np.outer(sizes, sizes) - np.diag(sizes)

    def sums(self, matrices: Array) -> Array:
        """The table of each block's sum, without the diagonal."""
        table = self.indicator.T @ (matrices @ self.indicator)
        diagonal(table)[...] -= diagonal(matrices) @ self.indicator
        return (table + table.mT) / 2

    def means(self, matrices: Array) -> Array:
        return self.sums(matrices) / self.counts.clip(min=1)

    def spread(self, tables: Array) -> Array:
        """Matrices with each block's value in all its entries, and zeros on the diagonal."""
        matrices = tables.take(self.index, axis=-1).take(self.index, axis=-2)
        diagonal(matrices)[...] = 0.0
        return matrices

    def variances(self, matrices: Array) -> Array:
        deviations = matrices - self.spread(self.means(matrices))
        diagonal(deviations)[...] = 0.0
        return self.means(deviations**2)
