"""The divergence's Newton equation: project(W · step · W) = gap, for a step in the subspace."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array, diagonal, matrix_dots
from corrgan.matrix.newton import ratio
from corrgan.solvers.targets import Targets

MAX_ITERATIONS = 400
CHECK_EVERY = 5
FEW = 10  # targets beside the diagonal
DENSE = 0.15  # the share of known entries from which the blanks are the better unknowns
SINGLE_PRECISION_INVERSE = 100.0
MAX_DIRECT = 3_000  # unknowns in an equation that is written out
DIRECT_ENTRIES = 2**19

Map = Callable[[Array], Array]


class Equation:
    """Solves it for each stack in turn, by the cheapest method that has not yet stalled.

    `direct` is for single entries whose answer is known to be nearly singular.
    """

    def __init__(self, targets: Targets, direct: bool) -> None:
        self._targets, known = targets, targets.known
        self._on_blanks = targets.only_entries and known.mean() > DENSE
        self._may_be_direct = targets.only_entries and unknowns(known) <= MAX_DIRECT
        self._direct = direct

    def steps(self, roots: Array, inverse_roots: Array, gaps: Array, enough: Array) -> Array:
        """The steps for W = root · rootᵀ, each to a relative error of `enough`."""
        sides = roots @ roots.mT
        if not self._direct:
            system = sides, inverse_roots @ inverse_roots.mT, gaps, enough**2
            if self._on_blanks:
                steps, self._on_blanks = _on_blanks(self._targets.known, *system)
            if not self._on_blanks:
                steps, solved = _on_targets(self._targets, *system)
                self._direct = self._may_be_direct and not solved
            if not self._direct:
                return (steps + steps.mT) / 2
        return _by_elimination(sides, gaps, self._targets.known)


def _on_targets(
    targets: Targets, sides: Array, inverses: Array, gaps: Array, shares: Array
) -> tuple[Array, bool]:
    """The preconditioner is the exact answer if the diagonal alone were set, or every entry."""
    few = len(targets.wanted) <= FEW
    on_diagonal = np.linalg.inv(sides**2) if few else inverses

    def precondition(residuals: Array) -> Array:
        if not few:
            return targets.project(inverses @ residuals @ inverses)
        scaled = targets.project(residuals)
        diagonal(scaled)[...] = (on_diagonal @ diagonal(residuals)[..., None])[..., 0]
        return scaled

    iterates = _conjugate_gradients(
        lambda steps: targets.project(sides @ steps @ sides), precondition, gaps
    )
    goal, plain_goal = shares * next(iterates)[2], 4 * shares * matrix_dots(gaps, gaps)
    for steps, residuals, progress in iterates:
        # A few directions can make up all of the preconditioned norm, so the plain one counts too.
        if (progress <= goal).all() and (matrix_dots(residuals, residuals) <= plain_goal).all():
            return steps, True
    return steps, False


def _on_blanks(
    known: NDArray[np.bool_], sides: Array, inverses: Array, gaps: Array, shares: Array
) -> tuple[Array, bool]:
    """The step is W⁻¹ (gap + X) W⁻¹, for the X on the blanks that makes it vanish there.

    This form is free of the few great eigenvalues of W, and takes a quarter of the work.
    """
    own, first = diagonal(inverses), inverses @ gaps @ inverses
    norms = np.sqrt(np.abs(matrix_dots(gaps, first)))[:, None, None] + 1e-300
    # Single precision halves the work again, and Newton's method mends what it leaves.
    kind: Any = np.float32 if own.max() < SINGLE_PRECISION_INVERSE else np.float64
    scales = 1 / (own[:, None] * own[..., None] + inverses**2)
    parts: list[Any] = [~known, sides, inverses, scales, ~known * first / -norms]
    blank, side, inverse, scale, wanted = (part.astype(kind) for part in parts)
    shares, solved = shares.clip(min=np.finfo(kind).eps), False
    iterates = _conjugate_gradients(
        lambda changes: blank * (inverse @ changes @ inverse), lambda left: scale * left, wanted
    )
    for changes, residuals, _ in islice(iterates, 0, None, CHECK_EVERY):
        errors = matrix_dots(residuals, side @ residuals @ side)
        if solved := bool((errors <= 4 * shares * (1 - matrix_dots(wanted, changes))).all()):
            break
    return known * (inverses @ (gaps + norms * changes) @ inverses), solved


def _conjugate_gradients(
    product: Map, precondition: Map, wanted: Array
) -> Iterator[tuple[Array, Array, Array]]:
    """The solutions, their residuals and those in the preconditioner's norm, from zero onwards."""
    solutions, residuals, directions = np.zeros_like(wanted), wanted.copy(), precondition(wanted)
    progress = matrix_dots(residuals, directions)
    for _ in range(MAX_ITERATIONS):
        yield solutions, residuals, progress
        images = product(directions)
        lengths = ratio(progress, matrix_dots(directions, images))[..., None]
        solutions += lengths * directions
        residuals -= np.multiply(lengths, images, out=images)
        scaled = precondition(residuals)
        previous, progress = progress, matrix_dots(residuals, scaled)
        directions *= ratio(progress, previous)[..., None]
        directions += scaled


def unknowns(known: NDArray[np.bool_]) -> int:
    return int(known.sum() + len(known)) // 2


def _by_elimination(sides: Array, gaps: Array, known: NDArray[np.bool_]) -> Array:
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
