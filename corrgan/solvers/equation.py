"""The divergence's Newton equation: project(W · step · W) = gap, for a step in the subspace."""

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array, diagonal, matrix_dots
from corrgan.matrix.newton import ratio
from corrgan.solvers.targets import Targets

MAX_ITERATIONS = 400
MAX_DIRECT = 3_000  # unknowns in an equation that is written out
DIRECT_ENTRIES = 2**19


def iterated_steps(
    sides: Array, inverses: Array, gaps: Array, targets: Targets, enough: Array
) -> tuple[Array, bool]:
    """Conjugate gradients, to a relative residual of `enough`, and whether any stalled first.

    Were every entry set, W⁻¹ · gap · W⁻¹ would be the answer, which makes it the preconditioner.
    """
    steps, residuals = np.zeros_like(gaps), gaps.copy()
    directions = targets.project(inverses @ residuals @ inverses)
    progress = matrix_dots(residuals, directions)
    goal, plain_goal = enough**2 * progress, 4 * enough**2 * matrix_dots(gaps, gaps)
    for _ in range(MAX_ITERATIONS):
        images = targets.project(sides @ directions @ sides)
        lengths = ratio(progress, matrix_dots(directions, images))[..., None]
        steps += lengths * directions
        residuals -= lengths * images
        scaled = targets.project(inverses @ residuals @ inverses)
        previous, progress = progress, matrix_dots(residuals, scaled)
        # A few directions can make up all of the preconditioned norm, so the plain one counts too.
        progress *= (progress > goal) | (matrix_dots(residuals, residuals) > plain_goal)
        if not progress.any():
            break
        directions *= ratio(progress, previous)[..., None]
        directions += scaled
    return (steps + steps.mT) / 2, bool(progress.any())


def unknowns(known: NDArray[np.bool_]) -> int:
    return int(known.sum() + len(known)) // 2


def direct_steps(sides: Array, gaps: Array, known: NDArray[np.bool_]) -> Array:
    """Elimination, for targets that are single entries."""
    rows, columns = np.nonzero(np.triu(known))
    halves, wanted = np.zeros_like(gaps), gaps[:, rows, columns, None]
    step = max(1, DIRECT_ENTRIES // len(rows) ** 2)
    for part in (slice(start, start + step) for start in range(0, len(sides), step)):
        left, right = sides[part].take(rows, axis=2), sides[part].take(columns, axis=2)
        system = left.take(rows, axis=1) * right.take(columns, axis=1)
        system += left.take(columns, axis=1) * right.take(rows, axis=1)
        diagonal(system)[...] *= 1 + 1e-14  # keeps a pivot from being exactly zero
        halves[part, rows, columns] = np.linalg.solve(system, wanted[part])[..., 0]
    return halves + halves.mT
