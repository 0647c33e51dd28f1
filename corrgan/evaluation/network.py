"""A matrix read as a weighted network, as connectome studies do. Each function takes a stack."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array, diagonal, off_diagonal, row_dots
from corrgan.matrix.threads import map_on_threads

MOST_COMMUNITIES = 16
# One sweep at each: how strongly a variable prefers its best community, per typical pull.
SHARPNESS = np.geomspace(1.2, 12, 12, dtype=np.float32)
ENTRIES_AT_ONCE = 2**19
# No score reads a difference this small. Single precision errs a hundred times less.
ROUNDING = 1e-5
GRID = 2.0**-20


def in_parts(function: Callable[[Array], Array], matrices: Array) -> Array:
    """As `by_batches`, but larger, for functions that loop over the variables."""
    count = min(len(matrices), -(-matrices.size // ENTRIES_AT_ONCE))
    return np.concatenate(map_on_threads(function, np.array_split(matrices, count)))


def snapped(values: Array) -> Array:
    """On a fine grid, so that ties and zeros survive rounding errors."""
    return np.rint(values / GRID) * GRID


def distances(correlations: Array) -> Array:
    """Mantegna's metric, the distance between standardised series."""
    return np.sqrt(np.maximum(2 - 2 * correlations, 0))


def row_correlation(left: Array, right: Array) -> Array:
    """Pearson's r along the last axis; 0 where a side is constant."""
    left, right = (rows - rows.mean(axis=-1, keepdims=True) for rows in (left, right))
    squares = [np.vecdot(left, left), np.vecdot(right, right)]
    return np.vecdot(left, right) / np.maximum(squares, ROUNDING**2 * left.shape[-1]).prod(0) ** 0.5


def spanning_trees(matrices: Array) -> NDArray[np.intp]:
    """Prim's trees of the strongest links: the variables in the order in which they join, and the
    place in that order of the one that each is linked to."""
    count, dim, _ = matrices.shape
    each, strongest = np.arange(count), matrices[:, 0].copy()
    order, parents, partners = np.zeros((3, count, dim), dtype=np.intp)
    outside = np.ones((count, dim), dtype=bool)
    outside[:, 0] = False
    for place in range(1, dim):
        order[:, place] = joining = np.where(outside, strongest, -np.inf).argmax(axis=1)
        parents[:, place] = partners[each, joining]
        outside[each, joining] = False
        links = matrices[each, joining]
        partners[links > strongest] = place
        strongest = np.maximum(strongest, links)
    return np.array([order, parents])


def partial_correlations(matrices: Array) -> NDArray:
    """Each pair's correlation given all other variables, as upper triangles in single precision."""
    precision = np.linalg.inv(matrices)
    scale = diagonal(precision) ** -0.5
    return -off_diagonal(precision * scale[:, :, None] * scale[:, None]).astype(np.float32)


def clustering(matrices: Array) -> Array:
    """Each variable's triangles, as geometric means of their weights, per pair of neighbours."""
    roots = np.cbrt(_links(matrices))
    neighbours = np.count_nonzero(roots, axis=2)
    return row_dots(roots @ roots, roots) / np.maximum(neighbours * (neighbours - 1), 1)


def modularity(matrices: Array) -> Array:
    """Newman's Q of the best communities found; 0 for a network that has none."""
    return in_parts(_annealed, matrices).astype(float)


def _annealed(matrices: Array) -> Array:
    """Soft memberships that harden: near Louvain's result, and all matrices move at once."""
    links, dim = _links(matrices), matrices.shape[-1]
    links /= np.maximum(links.sum(axis=(1, 2), keepdims=True), 1e-20)
    strengths = links.sum(axis=2)
    excess = links - strengths[:, :, None] * strengths[:, None]
    diagonal(excess)[...] = 0
    communities = np.arange(min(dim, MOST_COMMUNITIES))[:, None]
    shares = _founders(links, len(communities))
    # Variables that all moved together would swap places for ever, above all where they are few.
    step = -(-dim // max(4, 400 // dim))
    for sharpness in SHARPNESS:
        for start in range(0, dim, step):
            pulls = shares @ excess[:, :, start : start + step]
            pulls /= np.sqrt(np.square(pulls).mean(axis=(1, 2), keepdims=True)) + 1e-20
            pulls -= pulls.max(axis=1, keepdims=True)
            odds = np.exp(np.maximum(sharpness * pulls, -30))
            shares[:, :, start : start + step] = odds / odds.sum(axis=1, keepdims=True)
    members = (shares.argmax(axis=1)[:, None] == communities).astype(np.float32)
    found = (members @ excess * members).sum(axis=(1, 2)) - row_dots(strengths, strengths)
    return np.maximum(found, 0)


def _founders(links: Array, count: int) -> Array:
    """A variable for each community, least linked to those before: joined ones seldom part."""
    each, nearness = np.arange(len(links)), np.zeros_like(links[:, 0])
    shares = np.zeros_like(links[:, :count])
    for community in range(count):
        founders = nearness.argmin(axis=1)
        shares[each, community, founders] = 1
        nearness = np.maximum(nearness, links[each, founders])
        nearness[each, founders] = np.inf
    return shares


def _links(matrices: Array) -> Array:
    """The positive correlations, in single precision."""
    links = np.maximum(snapped(matrices), 0, dtype=np.float32)
    diagonal(links)[...] = 0
    return links
