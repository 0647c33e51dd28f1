"""Statistics of each matrix that do not depend on the order of its variables."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.errors import InputError
from corrgan.matrix.blocks import by_blocks
from corrgan.matrix.entries import Array, off_diagonal
from corrgan.matrix.inputs import as_stack
from corrgan.matrix.quantiles import quantiles

LEVELS = np.array([0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99])
# Keeps the logarithm of a singular matrix's spectrum from measuring rounding errors.
EIGENVALUE_OFFSET = 1e-3


class Profile:
    """A stack and what is measured on it, each part computed once and on first use."""

    def __init__(self, matrices: Any) -> None:
        self.matrices = as_stack(matrices)[0]
        self.dim = self.matrices.shape[-1]
        if self.dim < 2:
            raise InputError("a matrix of one variable has no correlations to measure")
        if not np.isfinite(self.matrices).all():
            raise InputError("some matrices have missing or infinite entries; leave them out")

    def __len__(self) -> int:
        return len(self.matrices)

    @cached_property
    def entries(self) -> Array:
        return np.ascontiguousarray(off_diagonal(self.matrices))

    @cached_property
    def sorted_entries(self) -> Array:
        return np.sort(self.entries, axis=1)

    @cached_property
    def spectra(self) -> Array:
        """Eigenvalues in ascending order."""
        return by_blocks(np.linalg.eigvalsh, self.matrices)

    @cached_property
    def first_vectors(self) -> Array:
        """Leading eigenvectors, signed to sum above zero and scaled to a mean square of 1."""
        vectors = by_blocks(lambda block: np.linalg.eigh(block)[1][:, :, -1].copy(), self.matrices)
        return vectors * np.copysign(self.dim**0.5, vectors.sum(axis=1, keepdims=True))

    @cached_property
    def tree_degrees(self) -> NDArray[np.intp]:
        """Each variable's links in the minimum spanning tree: Prim's method, all trees at once."""
        each = np.arange(len(self))
        degrees = np.zeros((len(self), self.dim), dtype=np.intp)
        partners, strongest = np.zeros_like(degrees), self.matrices[:, 0].copy()
        outside = np.ones_like(degrees, dtype=bool)
        outside[:, 0] = False
        for _ in range(self.dim - 1):
            joining = np.where(outside, strongest, -np.inf).argmax(axis=1)
            degrees[each, joining] += 1
            degrees[each, partners[each, joining]] += 1
            outside[each, joining] = False
            links = self.matrices[each, joining]
            partners = np.where(links > strongest, joining[:, None], partners)
            strongest = np.maximum(strongest, links)
        return degrees

    @cached_property
    def hierarchy(self) -> Array:
        """The cophenetic correlation: how faithfully average-linkage clusters keep distances."""
        from scipy.cluster.hierarchy import cophenet, linkage

        lengths = distances(self.entries)
        heights = np.array([cophenet(linkage(row, "average")) for row in lengths])
        # Equal distances are a hierarchy of one level, which the tree keeps perfectly.
        return np.where(np.ptp(lengths, axis=1) > 0, row_correlation(lengths, heights), 1.0)

    @cached_property
    def summaries(self) -> Array:
        entries, spectra = self.sorted_entries, np.maximum(self.spectra, 0)
        logs, shares = np.log(spectra + EIGENVALUE_OFFSET), spectra / self.dim
        return np.column_stack(
            [
                entries.mean(axis=1),
                entries.std(axis=1),
                quantiles(entries, LEVELS),
                quantiles(spectra, LEVELS[:-1]),
                spectra[:, -2:],
                spectra[:, -5:].sum(axis=1),
                np.exp(-np.vecdot(shares, np.log(shares + 1e-300))),
                logs.mean(axis=1),
                logs[:, -1] - logs[:, 0],
            ]
        )

    @cached_property
    def structure(self) -> Array:
        """What the summaries do not see: clusters, trees and the differences between variables."""
        neighbours = np.partition(self.matrices, -2, axis=2)[:, :, -2]
        return np.column_stack(
            [
                self.hierarchy,
                (self.tree_degrees == 1).mean(axis=1),
                self.tree_degrees.max(axis=1),
                self.first_vectors.std(axis=1),
                self.first_vectors.min(axis=1),
                neighbours.mean(axis=1),
                neighbours.std(axis=1),
                skewness(self.entries),
            ]
        )


def profile_of(matrices: Any) -> Profile:
    return matrices if isinstance(matrices, Profile) else Profile(matrices)


def summaries(matrices: Any) -> Array:
    """21 statistics of each matrix's entries and eigenvalues, as an `(n, 21)` array."""
    return profile_of(matrices).summaries


def distances(correlations: Array) -> Array:
    """Mantegna's metric, the distance between standardised series."""
    return np.sqrt(np.maximum(2 - 2 * correlations, 0))


def skewness(rows: Array) -> Array:
    scores = _standardised(rows)
    return np.vecdot(scores * scores, scores) / rows.shape[-1]


def row_correlation(left: Array, right: Array) -> Array:
    """Pearson's r along the last axis; 0 where a side is constant."""
    return np.vecdot(_standardised(left), _standardised(right)) / left.shape[-1]


def _standardised(rows: Array) -> Array:
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return centred / np.maximum(centred.std(axis=-1, keepdims=True), 1e-9)
