"""Average linkage. SciPy's spends most of its time on checks, and keeps other threads waiting."""

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.compiled import compiled
from corrgan.matrix.entries import Array

FAR = 1e9  # the distance to oneself, and to a cluster that has been merged away

Triangles = NDArray[np.float32]
Places = NDArray[np.int64]


def tree_distances(distances: Triangles, dim: int) -> Triangles:
    """For each upper triangle of finite distances, those at which its pairs' clusters merge."""
    heights, between = np.empty_like(distances), np.empty((dim, dim))
    rows, columns = np.triu_indices(dim, 1)
    places = np.zeros((dim, dim), np.int64)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    for triangle, out in zip(distances, heights, strict=True):
        between[...] = triangle.take(places)
        np.fill_diagonal(between, FAR)
        _merge(between, places, np.zeros(dim, np.int64), np.full(dim, -1), out)
    return heights


@compiled
def _merge(between: Array, places: Places, chain: Places, after: Places, out: Triangles) -> None:
    """Follow a `chain` of nearest neighbours until two are each other's, and merge those.

    A cluster goes by its first variable, and `after` leads from each member to the next.
    """
    dim, length = len(between), 1
    for _ in range(dim - 1):
        while True:
            last = chain[length - 1]
            nearest = before = chain[max(0, length - 2)]
            for other in range(dim):
                if between[last, other] < between[last, nearest]:
                    nearest = other
            if nearest == before:
                break
            chain[length] = nearest
            length += 1
        length = max(1, length - 2)
        kept, gone = min(last, before), max(last, before)
        member, own, pairs = kept, 0, 0
        while member >= 0:
            other = gone
            while other >= 0:
                out[places[member, other]] = between[kept, gone]
                other, pairs = after[other], pairs + 1
            member, end, own = after[member], member, own + 1
        after[end], added = gone, pairs // own
        for other in range(dim):
            first, second = between[kept, other], between[gone, other]
            mean = (own * first + added * second) / (own + added)
            # Rounded to below both, it could lead the chain back into itself.
            between[kept, other] = between[other, kept] = max(mean, min(first, second))
            between[other, gone] = FAR
        between[kept, kept] = between[kept, gone] = FAR
