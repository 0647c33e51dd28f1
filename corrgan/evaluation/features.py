"""What is measured on each matrix of a stack."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.caching import cached_property
from corrgan.errors import InputError
from corrgan.evaluation import network
from corrgan.evaluation.network import ROUNDING, distances, snapped
from corrgan.evaluation.unseen import unseen_statistics
from corrgan.matrix.entries import Array, diagonal, off_diagonal, quantiles, unit_rows
from corrgan.matrix.faults import SINGLE_PRECISION_TOLERANCE, entry_errors
from corrgan.matrix.inputs import as_stack
from corrgan.matrix.threads import batches, by_batches, map_on_threads

LEVELS = np.array([0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99])
# Keeps the logarithm of a singular matrix's spectrum from measuring rounding errors.
EIGENVALUE_OFFSET = 1e-3
MOST_QUANTILES = 8_000
LEAST_EIGENVALUE = 0.01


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
        return by_batches(lambda block: np.sort(snapped(off_diagonal(block))), self.matrices)

    @property
    def entry_quantiles(self) -> Array:
        """The sorted entries or, of a large matrix, some thousands at even steps."""
        step = -(-self.entries.shape[1] // MOST_QUANTILES)
        return self.sorted_entries[:, step // 2 :: step]

    @cached_property
    def moments(self) -> Array:
        """The mean, standard deviation and skewness of each matrix's entries."""
        return by_batches(_moments, self.matrices)

    @cached_property
    def spectra(self) -> Array:
        """Eigenvalues in ascending order."""
        return by_batches(np.linalg.eigvalsh, self.matrices)

    @cached_property
    def is_valid(self) -> NDArray[np.bool_]:
        return are_valid(self.matrices, self.spectra[:, 0])

    @cached_property
    def first_vectors(self) -> Array:
        """Leading eigenvectors, signed to sum above zero and scaled to a mean square of 1."""
        # With the eigenvalue known, inverse iteration is several times faster than eigh.
        start = np.random.default_rng(0).uniform(1, 2, (self.dim, 1))

        def iterated(block: Array) -> Array:
            shifted = snapped(block)  # or rounding would choose among equal eigenvalues' vectors
            return np.linalg.solve(shifted, np.linalg.solve(shifted, start))[..., 0]

        vectors = unit_rows(self.shifted(iterated, -self.spectra[:, -1] - 10 * ROUNDING))
        return vectors * np.copysign(self.dim**0.5, vectors.sum(axis=1, keepdims=True))

    @cached_property
    def strengths(self) -> Array:
        """Row sums without the diagonal."""
        return self.matrices.sum(axis=2) - diagonal(self.matrices)

    @cached_property
    def partials(self) -> Array:
        """Partial correlations. A singular matrix has none, so low eigenvalues are first raised."""
        lifts = np.maximum(LEAST_EIGENVALUE - self.spectra[:, 0], 0)
        return self.shifted(network.partial_correlations, lifts)

    @cached_property
    def clustering(self) -> Array:
        return by_batches(network.clustering, self.matrices)

    @cached_property
    def modularity(self) -> Array:
        return network.modularity(self.matrices)

    @cached_property
    def tree_degrees(self) -> NDArray[np.intp]:
        """Each variable's links in the minimum spanning tree."""
        order, parents = network.spanning_trees(snapped(self.matrices))
        each, degrees = np.arange(len(self))[:, None], np.zeros_like(order)
        np.add.at(degrees, (each, np.hstack([order[:, 1:], order[each, parents[:, 1:]]])), 1)
        return degrees

    @cached_property
    def hierarchy(self) -> Array:
        """The cophenetic correlation: how faithfully average-linkage clusters keep distances."""
        return by_batches(_cophenetic_correlations, self.matrices)

    @cached_property
    def summaries(self) -> Array:
        entries, spectra = self.sorted_entries, np.maximum(self.spectra, 0)
        logs, shares = np.log(spectra + EIGENVALUE_OFFSET), spectra / self.dim
        return np.column_stack(
            [
                self.moments[:, :2],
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
    def features(self) -> Array:
        """The summaries, and what they do not see: clusters, trees, and how variables differ."""
        neighbours = self.matrices.max(axis=2, where=~np.eye(self.dim, dtype=bool), initial=-1)
        return np.column_stack(
            [
                self.summaries,
                self.hierarchy,
                (self.tree_degrees == 1).mean(axis=1),
                self.tree_degrees.max(axis=1),
                self.first_vectors.std(axis=1),
                self.first_vectors.min(axis=1),
                neighbours.mean(axis=1),
                neighbours.std(axis=1),
                self.moments[:, 2],
            ]
        )

    @cached_property
    def unseen(self) -> Array:
        return network.in_parts(unseen_statistics, self.matrices)

    def shifted(self, function: Callable[[Array], NDArray], shifts: Array) -> Array:
        """A function of each matrix, with its shift added to the diagonal."""

        def apply(batch: Array, shifts: Array) -> Array:
            shifted = batch.copy()
            diagonal(shifted)[...] += shifts[:, None]
            return function(shifted)

        parts = batches(self.matrices)
        own = np.split(shifts, np.cumsum([len(part) for part in parts])[:-1])
        return np.concatenate(map_on_threads(apply, parts, own))


def are_valid(matrices: Array, lowest: Array) -> NDArray[np.bool_]:
    """Up to the errors of single precision, which add up in the lowest eigenvalue."""
    errors = np.maximum(entry_errors(matrices), -lowest / matrices.shape[-1] ** 0.5)
    return errors <= SINGLE_PRECISION_TOLERANCE


def profile_of(matrices: Any) -> Profile:
    return matrices if isinstance(matrices, Profile) else Profile(matrices)


def summaries(matrices: Any) -> Array:
    """21 statistics of each matrix's entries and eigenvalues, as an `(n, 21)` array."""
    return profile_of(matrices).summaries


def _moments(matrices: Array) -> Array:
    entries = off_diagonal(matrices)
    means = entries.mean(axis=1)
    entries -= means[:, None]
    squares = entries * entries
    stds, thirds = np.sqrt(squares.mean(axis=1)), np.vecdot(squares, entries) / entries.shape[1]
    return np.column_stack([means, stds, thirds / np.maximum(stds, ROUNDING) ** 3])


def _cophenetic_correlations(matrices: Array) -> Array:
    """Each merge's height is the mean of the distances that it joins, so the squared correlation
    is the share of their variance that lies between merges. SciPy's `cophenet` is far slower.
    """
    from scipy.cluster.hierarchy import linkage

    lengths, dim = distances(snapped(off_diagonal(matrices))), matrices.shape[-1]
    merges = np.array([linkage(row, "average") for row in lengths])
    sizes = np.hstack([np.ones((len(merges), dim)), merges[..., 3]])
    left, right = (np.take_along_axis(sizes, merges[..., side].astype(int), 1) for side in (0, 1))
    offsets = merges[..., 2] - lengths.mean(axis=1, keepdims=True)
    between = np.vecdot(left * right, offsets**2) / lengths.shape[1]
    # Equal distances are a hierarchy of one level, which the tree keeps perfectly.
    spreads = lengths.std(axis=1)
    return np.where(spreads > ROUNDING, np.sqrt(between) / np.maximum(spreads, ROUNDING), 1.0)
