"""A Gaussian mixture with as many components as unseen data support."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import logsumexp, softmax

from corrgan.matrix.entries import Array

COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64)
POOLINGS = (1, 8, 64, 1000)  # the weight of the covariance of all components, in matrices
SOURCES_PER_STATE = 10
FEWEST_SOURCES = 3  # in a state, so that its centre is nobody's matrix
ROUNDS = 4
PATIENCE = 4


class States(NamedTuple):
    weights: Array
    centres: Array
    covariances: Array

    def log_densities(self, points: Array) -> Array:
        """`(points, states)`, with the weights, and but for a constant."""
        whiteners = np.linalg.inv(np.linalg.cholesky(self.covariances))
        white = (points - self.centres[:, None]) @ whiteners.mT
        sizes = np.log(np.einsum("kii->ki", whiteners)).sum(axis=1)
        return np.log(self.weights) + sizes - np.einsum("kni,kni->nk", white, white) / 2


def fit_states(points: Array, sources: np.ndarray) -> States:
    """Points of one source are hidden together while the number of states is chosen."""
    shares = 1 / np.bincount(sources)[sources]
    counts = [n for n in COUNTS if n <= (sources.max() + 1) / SOURCES_PER_STATE]
    if len(counts) < 2:
        return _estimated(points, np.ones((len(points), 1)), 1)
    hidden = sources % 4 == 0
    seen, tree = points[~hidden], linkage(points[~hidden], "ward")
    best = (-np.inf, 0, 1)
    for position in range(len(counts)):
        if position > best[1] + PATIENCE:
            break
        members = _members(seen, shares[~hidden], tree, counts[position])
        for pooling in POOLINGS:
            densities = _estimated(seen, members, pooling).log_densities(points[hidden])
            if (score := logsumexp(densities, axis=1).mean()) > best[0]:
                best = (score, position, pooling)
    members = _members(points, shares, linkage(points, "ward"), counts[best[1]])
    return _estimated(points, members, best[2])


def _members(points: Array, shares: Array, tree: Array, count: int) -> Array:
    """How far each point belongs to each state, after a few rounds of EM from Ward's clusters."""
    clusters = fcluster(tree, count, "maxclust")
    members = (clusters[:, None] == np.unique(clusters)).astype(float)
    for done in itertools.count():
        large = shares @ members >= FEWEST_SOURCES
        if done >= ROUNDS and large.all():
            break
        states = _estimated(points, members[:, large], points.shape[1])
        members = softmax(states.log_densities(points), axis=1)
    return members


def _estimated(points: Array, members: Array, pooling: float) -> States:
    sizes = members.sum(axis=0)
    centres = members.T @ points / sizes[:, None]
    scatters = np.empty((len(sizes), points.shape[1], points.shape[1]))
    for weights, centre, out in zip(members.T, centres, scatters, strict=True):
        near = weights > 1e-4
        gaps = points[near] - centre
        np.matmul(weights[near] * gaps.T, gaps, out=out)
    pooled = scatters.sum(axis=0) / (sizes - 1).sum() + np.diag(1e-5 * points.var(axis=0) + 1e-14)
    covariances = (scatters + pooling * pooled) / (sizes - 1 + pooling)[:, None, None]
    return States(sizes / sizes.sum(), centres, covariances)
