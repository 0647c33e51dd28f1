"""A dozen statistics of a matrix that no critic or loss of corrgan sees."""

import numpy as np
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.optimize import nnls
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree, shortest_path
from scipy.spatial.distance import squareform
from scipy.stats import kurtosis

from corrgan.matrix.entries import off_diagonal


def unseen_statistics(matrix):
    return [*_of_graphs(matrix), *_of_trees(matrix), *_of_factors(matrix)]


def _of_graphs(matrix):
    """The strongest tenth of the pairs: their largest component, transitivity and assortativity."""
    linked = matrix > np.quantile(off_diagonal(matrix), 0.9)
    np.fill_diagonal(linked, False)
    links, degrees = linked.astype(float), linked.sum(axis=1)
    triples = max(degrees @ (degrees - 1), 1)
    one, other = (degrees[ends] for ends in linked.nonzero())
    return [
        np.bincount(connected_components(links)[1]).max(),
        (links @ links * links).sum() / triples,
        np.cov(one, other)[0, 1] / max(one.var(), 1e-9),
    ]


def _of_trees(matrix):
    """The spanning tree's diameter and mean path; single linkage's fit; complete linkage's cut."""
    lengths = np.sqrt(2 - 2 * off_diagonal(matrix))
    hops = shortest_path(
        minimum_spanning_tree(squareform(lengths)), directed=False, unweighted=True
    )
    return [
        hops.max(),
        hops.mean(),
        np.corrcoef(cophenet(linkage(lengths, "single")), lengths)[0, 1],
        np.bincount(fcluster(linkage(lengths, "complete"), 6, "maxclust")).max(),
    ]


def _of_factors(matrix):
    """How localised the fifth and the bulk's eigenvectors are, the eigenvalues' repulsion, the
    tails that three factors leave, and how many assets the safest long-only portfolio holds."""
    values, vectors = np.linalg.eigh(matrix)
    localised, gaps = (vectors**4).sum(axis=0), np.diff(values.clip(min=0)) + 1e-9
    left = matrix - vectors[:, -3:] * values[-3:] @ vectors[:, -3:].T
    root = np.sqrt(values.clip(min=0))[:, None] * vectors.T
    weights = nnls(np.vstack([root, np.ones(len(matrix))]), np.r_[0 * values, 1])[0]
    return [
        localised[-5],
        localised[:-5].mean(),
        np.exp(-np.abs(np.diff(np.log(gaps)))).mean(),
        kurtosis(off_diagonal(left)),
        weights.sum() ** 2 / (weights @ weights),
    ]
