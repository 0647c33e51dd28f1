"""A dozen statistics that no critic or loss of corrgan sees. Each function takes a stack."""

import numpy as np
from numpy.typing import NDArray

from corrgan.evaluation.network import ROUNDING, distances, row_correlation, snapped, spanning_trees
from corrgan.matrix.entries import Array, diagonal, off_diagonal

CLUSTERS = 6


def unseen_statistics(matrices: Array) -> Array:
    steady = snapped(matrices)
    return np.column_stack([*_of_graphs(steady), *_of_trees(steady), *_of_factors(matrices)])


def _of_graphs(matrices: Array) -> list[NDArray]:
    """The strongest tenth of the pairs: their largest component, transitivity and assortativity."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count, dim, _ = matrices.shape
    linked = matrices > np.quantile(off_diagonal(matrices), 0.9, axis=1)[:, None, None]
    diagonal(linked)[...] = False
    which, one, other = linked.nonzero()
    ends = which * dim + one, which * dim + other
    all_graphs = coo_array((np.ones(len(which)), ends), shape=(count * dim, count * dim))
    components = connected_components(all_graphs, directed=False)[1].reshape(count, dim)
    links = linked.astype(float)
    degrees = links.sum(axis=2)
    total = np.maximum(degrees.sum(axis=1), 2)
    offsets = degrees - (np.vecdot(degrees, degrees) / total)[:, None]
    covariance = np.vecdot(offsets, np.vecdot(links, offsets[:, None])) / (total - 1)
    return [
        np.bincount(components.ravel())[components].max(axis=1),
        (links @ links * links).sum(axis=(1, 2)) / np.maximum(np.vecdot(degrees, degrees - 1), 1),
        covariance / np.maximum(np.vecdot(degrees, offsets**2) / total, 1e-9),
    ]


def _of_trees(matrices: Array) -> list[NDArray]:
    """The spanning tree's diameter and mean path; single linkage's fit; complete linkage's cut."""
    from scipy.cluster.hierarchy import linkage

    count, dim, _ = matrices.shape
    order, parents = spanning_trees(matrices)
    each, lengths = np.arange(count), distances(matrices)
    lengths = lengths[each[:, None, None], order[:, :, None], order[:, None]]
    # Single linkage joins two variables at the longest link of the path between them.
    hops, heights = np.zeros((2, count, dim, dim))
    for new, parent in enumerate(parents.T[1:], 1):
        hops[:, new, :new] = hops[:, :new, new] = hops[each, parent, :new] + 1
        longest = np.maximum(heights[each, parent, :new], lengths[each, parent, new, None])
        heights[:, new, :new] = heights[:, :new, new] = longest
    pairs = off_diagonal(lengths)
    sizes = np.array([linkage(row, "complete")[: max(dim - CLUSTERS, 0), 3] for row in pairs])
    return [
        hops.max(axis=(1, 2)),
        hops.mean(axis=(1, 2)),
        row_correlation(off_diagonal(heights), pairs),
        sizes.max(axis=1, initial=1),
    ]


def _of_factors(matrices: Array) -> list[Array]:
    """How localised the fifth and the bulk's eigenvectors are, the eigenvalues' repulsion, the
    tails that three factors leave, and how many assets the safest long-only portfolio holds."""
    values, vectors = np.linalg.eigh(matrices)
    # Among equal eigenvalues, rounding alone sets the gaps and the vectors, so those do not count.
    gaps = np.maximum(np.diff(values), 1e-12)
    apart = gaps**4 / (gaps**4 + ROUNDING**4)
    padded = np.pad(apart, [(0, 0), (1, 1)], constant_values=1)
    alone = padded[:, 1:] * padded[:, :-1]
    localised = np.square(vectors**2).sum(axis=1)
    factors = vectors[:, :, -3:] * (values[:, -3:] * padded[:, -4:-3].prod(1)[:, None])[:, None]
    left = off_diagonal(matrices - factors @ vectors[:, :, -3:].mT)
    squares = (left - left.mean(axis=1, keepdims=True)) ** 2
    # A singular matrix may have many safest portfolios, and a little variance singles one out.
    roots = np.sqrt(values.clip(min=0) + ROUNDING)[:, :, None] * vectors.mT
    return [
        _mean(localised[:, -5:-4], alone[:, -5:-4]),
        _mean(localised[:, :-5], alone[:, :-5]),
        _mean(np.exp(-np.abs(np.diff(np.log(gaps)))), alone[:, 1:-1]),
        (squares**2).mean(axis=1) / np.maximum(squares.mean(axis=1), ROUNDING**2) ** 2 - 3,
        np.array([_holdings(root) for root in roots]),
    ]


def _mean(values: Array, weights: Array) -> Array:
    """It fades to 0 where nothing counts."""
    return np.vecdot(values, weights) / np.maximum(weights.sum(axis=1), 1)


def _holdings(root: Array) -> float:
    from scipy.optimize import nnls

    dim = len(root)
    weights = nnls(np.vstack([root, np.ones(dim)]), np.r_[np.zeros(dim), 1], maxiter=30 * dim)[0]
    return weights.sum() ** 2 / (weights @ weights)
