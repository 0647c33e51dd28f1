"""The matrix that meets linear targets and diverges least from a prior.

It minimises tr(P⁻¹C) - log det C, which is twice the Kullback-Leibler divergence between normal
laws. With P = I the determinant is largest. The answer's inverse K is P⁻¹ plus multipliers in the
targets' subspace.

Newton's method on the multipliers is tried first, but jams when the targets are far. Then C and K
move apart and are brought to CK = I, as in a primal-dual interior-point method with the scaling
of Nesterov and Todd. Both are held as one diagonal of `levels` in a shared basis: C = R Λ Rᵀ and
K = R⁻ᵀ Λ R⁻¹. All the matrices of a stack take their steps together.
"""

import numpy as np
from numpy.typing import ArrayLike

from corrgan.errors import ConvergenceError, InfeasibleError, name_some
from corrgan.matrix.entries import Array, diagonal, matrix_dots
from corrgan.matrix.labels import variable_names
from corrgan.solvers.equation import Equation, is_settled, is_small
from corrgan.solvers.multipliers import by_multipliers
from corrgan.solvers.targets import Targets

ACCURACY = 1e-8
MAX_STEPS = 80
ROUGH = 0.03  # how well the Newton equation is solved while the answer is far
TO_EDGE = 0.9
SINGULAR = 1e13  # the size of an inverse that rounding has taken over


class Contradiction(InfeasibleError):
    """No matrix meets the targets. `blame` is each variable's weight in the proof."""

    def __init__(self, message: str = "", blame: ArrayLike = ()) -> None:
        super().__init__(message)
        self.blame = np.asarray(blame)


def largest_determinant(targets: Targets) -> Array:
    return least_divergent(np.ones((1, targets.dim)), np.eye(targets.dim)[None], targets)[0]


def least_divergent(
    values: Array, vectors: Array, targets: Targets, accuracy: float = ACCURACY
) -> Array:
    """The answer for each prior, given by its positive eigenvalues and its eigenvectors.

    The targets hold to rounding at any `accuracy` below 1, which only says how nearly least the
    divergence is.
    """
    results, left = np.empty(vectors.shape), np.ones(len(values), dtype=bool)
    if is_small(targets):  # or else solving the equation is most of either method's work
        left = by_multipliers(values, vectors, targets, accuracy, results)
    if left.any():
        results[left] = primal_dual(values[left], vectors[left], targets, accuracy, direct=False)
    return results


def primal_dual(
    values: Array, vectors: Array, targets: Targets, accuracy: float, *, direct: bool
) -> Array:
    """`least_divergent` for targets however far. `direct` is passed to the `Equation`."""
    far = np.abs(targets.gap((vectors * values[:, None]) @ vectors.mT)).max(axis=(1, 2))[:, None]
    # Long steps need a start with room on both sides.
    primal, dual = values + far, 1 / values + 10 * far
    levels, scales = np.sqrt(primal * dual), (primal / dual)[:, None] ** 0.25
    roots, inverse_roots = vectors * scales, vectors / scales
    results, unsolved = np.empty(vectors.shape), np.arange(len(values))
    equation, lengths = Equation(targets, direct), np.full((len(values), 1), 0.7)
    for _ in range(MAX_STEPS):
        # CK is brought down to I no faster than the last step's length promises.
        aims = ((1 - lengths).clip(min=0.2) ** 2 * (levels**2).mean(1, keepdims=True)).clip(min=1)
        matrices = (roots * (aims / levels)[:, None]) @ roots.mT
        gaps, factors = targets.gap(matrices), inverse_roots * np.sqrt(levels)[:, None]
        _refuse_contradiction(factors, targets)
        # Below 1, this norm proves that the matrix less its gap is positive definite.
        relative = factors.mT @ gaps @ factors
        errors, sizes = np.sqrt(matrix_dots(relative, relative)), matrix_dots(factors, factors)
        if not sizes.max() < SINGULAR:
            break
        if (done := is_settled(errors, sizes, accuracy) & (aims[:, 0] == 1)).any():
            results[unsolved[done]] = targets.imposed(matrices[done])
            if done.all():
                return results
            unsolved, roots, inverse_roots, levels, aims, gaps, errors = (
                part[~done] for part in (unsolved, roots, inverse_roots, levels, aims, gaps, errors)
            )
        enough = np.maximum(errors, accuracy / errors.clip(min=1e-30) / 3).clip(max=ROUGH)
        sides, inverses = roots @ roots.mT, inverse_roots @ inverse_roots.mT
        steps = equation.steps(sides, inverses, gaps, enough)
        lengths, levels, turn, inverse_turn = _step(levels, aims, roots.mT @ steps @ roots)
        roots, inverse_roots = roots @ turn, inverse_roots @ inverse_turn
    raise ConvergenceError(
        "no positive definite matrix was found that meets the targets: they lie at the very edge "
        "of what is possible, or just past it; relax them"
    )


def _step(levels: Array, aims: Array, dual_step: Array) -> tuple[Array, Array, Array, Array]:
    """The shorter of the two steps' lengths, the new levels, and both changes of basis."""
    primal_step = -dual_step
    diagonal(primal_step)[...] += aims / levels - levels
    (length, primal), (other, dual) = _moved(levels, primal_step), _moved(levels, dual_step)
    lower = np.linalg.cholesky(primal)
    product = dual @ lower
    squares, turns = np.linalg.eigh(lower.mT @ product)
    squares = squares.clip(min=1e-16 * squares[:, -1:])
    turns /= squares[:, None] ** 0.25
    levels = np.sqrt(squares)
    return np.minimum(length, other), levels, lower @ turns, product @ turns / levels[:, None]


def _moved(levels: Array, steps: Array) -> tuple[Array, Array]:
    """The levels plus as much of each step as keeps them well inside the cone."""
    scales = levels**-0.5
    relative = steps * scales[:, None] * scales[..., None]
    falls = np.sqrt(matrix_dots(relative, relative))
    if (large := falls > TO_EDGE).any():
        falls[large] = -np.linalg.eigvalsh(relative[large])[:, 0]
    lengths = TO_EDGE / falls.clip(min=TO_EDGE)[:, None]
    moved = lengths[..., None] * steps
    diagonal(moved)[...] += levels
    return lengths, moved


def _refuse_contradiction(factors: Array, targets: Targets) -> None:
    """Any valid C has ⟨K, C⟩ > 0, so a K that the targets make negative proves that none exists."""
    for factor in factors[matrix_dots(factors, targets.flattest @ factors) < 0]:
        inverse = factor @ factor.T
        most = np.vdot(inverse, targets.flattest) + np.abs(inverse - targets.project(inverse)).sum()
        if most < -1e-14 * inverse.trace():
            blame, names = inverse.diagonal(), variable_names(targets.labels, targets.dim)
            among = name_some([names[place] for place in np.flatnonzero(blame > blame.max() / 5)])
            cause = f"the targets contradict each other, above all among variables {among}"
            raise Contradiction(f"{cause}; relax them", blame)
