"""Gaussian graphical models: matrices whose inverse is zero off a graph."""

from typing import Any

import numpy as np

from corrgan.arguments import finite_number, whole_number
from corrgan.errors import InputError, notify
from corrgan.generators.base import Generator, Targeted
from corrgan.generators.inverse_wishart import InverseWishart
from corrgan.generators.triangles import MAX_SHAPE
from corrgan.matrix.entries import Array, diagonal, tidy
from corrgan.matrix.labels import Labels, variable_names
from corrgan.matrix.pairs import one_table
from corrgan.matrix.threads import one_blas_thread
from corrgan.solvers.cliques import Mask
from corrgan.solvers.sparse import SparseCompletion
from corrgan.solvers.steering import onto
from corrgan.solvers.targets import Targets

MAX_GRAPH_DIM = 2_000
MIN_ETA = 0.5
SHRINKAGE = 1e-3  # of the edges, or now and then rounding would swamp a draw's zeros


class Graphical(Generator):
    """Matrices whose partial correlations are zero wherever the `adjacency` matrix is.

    The entries on the edges are those of an inverse Wishart matrix, scaled to a unit diagonal. Each
    is Beta(eta, eta) between ±0.999, so uniform by default. The other entries are the only ones
    that give the zeros: the completion of largest determinant. On a chordal graph this is the hyper
    inverse Wishart law (Dawid and Lauritzen 1993), but for that factor of 0.999.

    `adjacency` is a symmetric array, DataFrame or sparse matrix, with any value but 0 for an edge.

    >>> chain = Graphical([[0, 1, 0], [1, 0, 1], [0, 1, 0]]).sample(rng=0)
    >>> bool(np.isclose(chain[0, 2], chain[0, 1] * chain[1, 2]))
    True
    """

    _most_candidates = 8
    _unkept = ("zero partial correlations",)

    def __init__(self, adjacency: Any, *, eta: float = 1.0) -> None:
        self.adjacency, self.labels = _read_graph(adjacency)
        super().__init__(_require_small(len(self.adjacency)))
        self.eta = finite_number("eta", eta, MIN_ETA, MAX_SHAPE)
        self._known = self.adjacency | np.eye(self.dim, dtype=bool)
        self._completion = SparseCompletion(self._known)
        self._edges = _Edges(np.eye(self.dim), 2 * self.eta)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        with one_blas_thread():  # the solver would amplify differences in rounding
            self._edges._fill(out, rng)
            self._complete(out)

    def _complete(self, out: Array) -> None:
        """Keep the entries on the edges, and replace the others."""
        # The solver's last error is moved from the zeros to the edges.
        exact = np.linalg.inv(self._completion.inverses(out))
        scales = diagonal(exact) ** -0.5
        out[...] = tidy(exact * scales[:, None] * scales[..., None])

    def _given(self, targets: Targets | None, covariates: Any, candidates: int | None) -> Generator:
        """Entries on edges are met before the completion, which keeps the zeros."""
        on_edges = targets and targets.is_entries_alone and self._known[targets.known].all()
        if targets and on_edges and covariates is None:
            return _OnEdges(self, targets, candidates)
        return super()._given(targets, covariates, candidates)


class _Edges(InverseWishart):
    _exchangeable = True

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        super()._fill(out, rng)
        out *= 1 - SHRINKAGE
        diagonal(out)[...] = 1.0


class _OnEdges(Targeted):
    source: Graphical

    def __init__(self, source: Graphical, asked: Targets, candidates: int | None) -> None:
        super().__init__(source, asked, candidates)
        self._edges = source._edges._given(asked, None, candidates)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        with one_blas_thread():
            self._edges._fill(out, rng)
            self.source._complete(out)
            # The least divergence takes the rounding out of the targets, and keeps the zeros.
            out[...] = onto(self._asked, out)


def _require_small(dim: int) -> int:
    return whole_number("dim, for Graphical,", dim, 1, MAX_GRAPH_DIM)


def _read_graph(adjacency: Any) -> tuple[Mask, Labels]:
    if hasattr(adjacency, "toarray"):
        _require_small(max(adjacency.shape))
        adjacency = adjacency.toarray()
    table, labels = one_table("adjacency", adjacency)
    table = np.where(np.eye(len(table)), 0.0, table)
    if np.isnan(table).any():
        raise InputError("adjacency has blanks; write 0 where there is no edge, and 1 for one")
    edges, names = table != 0, variable_names(labels, len(table))
    if len(one_way := np.argwhere(edges & ~edges.T)):
        first, second = (names[place] for place in one_way[0])
        raise InputError(
            f"adjacency joins {first} to {second} but not back; the graph has no directions, so "
            "add its transpose"
        )
    if len(np.unique(table[edges])) > 1:
        notify("adjacency's weights are not used: any value but 0 is an edge")
    return edges, labels
