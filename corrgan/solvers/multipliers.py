"""The least divergent matrix by Newton's method, at one inverse a step.

The answer's inverse K is the prior's plus multipliers. Steps in K alone would jam: a market's few
great eigenvalues are tiny ones of K, which any real change of the loadings carries below zero. So
along the prior's leading eigenvectors V, the covariance X is an unknown of its own:

    C = R + W X Wᵀ,  with R the inverse of K across V, and the loadings W = V - R K V.

This is positive definite whatever K does along V, and is K's inverse once X Wᵀ K W = I. Far targets
can still jam it, so it gives up early, and leaves those matrices to the primal-dual method.
"""

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.definite import clears, safe_lengths
from corrgan.matrix.entries import Array, diagonal, matrix_dots
from corrgan.solvers.equation import by_elimination, is_settled
from corrgan.solvers.targets import Targets

MAX_STEPS = 30
ABOVE_MEDIAN = 6.0  # the factor from which an eigenvalue is a leading one
LEADING = 0.5, 3.0  # the bounds on that threshold
SINGULAR = 1e10


def by_multipliers(
    values: Array, vectors: Array, targets: Targets, accuracy: float, out: Array
) -> NDArray[np.bool_]:
    """Fill `out` for priors with these ascending eigenpairs, and say which are left unsolved."""
    left, places = np.ones(len(out), dtype=bool), np.arange(len(out))
    if len(targets.whole_block):
        values, vectors = _with_whole_block(values, vectors, targets)
    spectrum = values.mean(axis=0)
    leading = spectrum > np.clip(ABOVE_MEDIAN * spectrum[len(spectrum) // 2], *LEADING)
    bases, eye = vectors.compress(leading, axis=2), np.eye(leading.sum())
    roots = vectors / np.sqrt(values)[:, None]
    inverses, factors = roots @ roots.mT, values[:, leading, None] * eye
    across = _across(inverses, bases) + bases @ bases.mT
    for _ in range(MAX_STEPS):
        residuals = np.linalg.inv(across) - bases @ bases.mT
        loadings = bases - residuals @ (inverses @ bases)
        weighted = loadings @ factors
        misfits = eye - (inverses @ bases).mT @ weighted
        matrices = residuals + weighted @ loadings.mT
        aims = matrices + weighted @ misfits @ loadings.mT
        gaps = targets.gap(aims)
        steps = by_elimination(targets, matrices, gaps)
        # The square of Newton's decrement, which is the error that a full step leaves.
        errors = np.abs(matrix_dots(steps, gaps)) + np.abs(matrix_dots(misfits, misfits.mT))
        sizes = diagonal(across).sum(axis=1)
        if (done := is_settled(errors, sizes, accuracy)).any():
            found = targets.imposed(aims[done] - matrices[done] @ steps[done] @ matrices[done])
            out[places[done]], left[places[done]] = found, ~clears(found, 0.0)
        going = ~done & (sizes < SINGULAR)
        if not going.any():
            break
        moves = _across(steps, bases), factors @ misfits - weighted.mT @ steps @ weighted
        lengths = safe_lengths(across, moves[0], safe_lengths(factors, moves[1], going * 1.0))
        if not (going := lengths > 0).any():
            break
        places, bases, scales = places[going], bases[going], lengths[:, None, None]
        inverses, across, factors = (
            (part + scales * move)[going]
            for part, move in zip((inverses, across, factors), (steps, *moves), strict=True)
        )
    return left


def _with_whole_block(values: Array, vectors: Array, targets: Targets) -> tuple[Array, Array]:
    """Nearer priors with the same answers: the block as it is set, and the regressions on it."""
    block, priors = targets.whole_block, (vectors * values[:, None]) @ vectors.mT
    own = priors[:, block[:, None], block]
    weights = np.linalg.solve(own, priors[:, block])
    priors += weights.mT @ (targets.flattest[np.ix_(block, block)] - own) @ weights
    values, vectors = np.linalg.eigh(priors)
    return values.clip(min=1 / SINGULAR), vectors


def _across(matrices: Array, bases: Array) -> Array:
    """Symmetric matrices with the span of these orthonormal columns projected out of both sides."""
    images = matrices @ bases
    half = (images - bases @ (bases.mT @ images) / 2) @ bases.mT
    return matrices - half - half.mT
