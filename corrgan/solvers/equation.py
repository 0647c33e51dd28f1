"""The divergence's Newton equation: project(W · step · W) = gap, for a step in the subspace."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.conjugate import conjugate_gradients
from corrgan.matrix.entries import Array, diagonal, matrix_dots
from corrgan.solvers.elimination import by_eliminating_blanks, by_elimination, unknowns
from corrgan.solvers.targets import Targets

MAX_ITERATIONS = 400
CHECK_EVERY = 5
MANY = 400  # unknowns
SMALL = 4  # unknowns per variable
MAX_SMALL = 10_500  # unknowns: 0.9 GB, and enough for the strengths of the most variables
DENSE = 0.15  # the share of known entries from which the blanks are the better unknowns
SINGLE_PRECISION_INVERSE = 100.0
MAX_DIRECT = 3_000  # unknowns in an equation that is written out


class Equation:
    """Solves it for each stack in turn, by the cheapest method that has not yet stalled.

    `direct` is for single entries whose answer is known to be nearly singular.
    """

    def __init__(self, targets: Targets, direct: bool) -> None:
        self._targets, size = targets, unknowns(targets)
        self._on_blanks = targets.only_entries and targets.known.mean() > DENSE
        self._may_be_direct = size <= MAX_DIRECT
        self._direct = direct or is_small(targets)
        self._blanks_only = direct and has_few_blanks(targets)

    def steps(self, sides: Array, inverses: Array, gaps: Array, enough: Array) -> Array:
        """The steps for these W and their inverses, each to a relative error of `enough`."""
        if not self._direct:
            system = sides, inverses, gaps, enough**2
            if self._on_blanks:
                steps, self._on_blanks = _on_blanks(self._targets.known, *system)
            if not self._on_blanks:
                steps, solved = _on_targets(self._targets, *system)
                self._direct = self._may_be_direct and not solved
            if not self._direct:
                return (steps + steps.mT) / 2
        if self._blanks_only:
            return by_eliminating_blanks(self._targets.known, inverses, gaps)
        return by_elimination(self._targets, sides, gaps)


def has_few_blanks(targets: Targets) -> bool:
    """The blanks are worse conditioned as unknowns, so they must save real work."""
    return bool(targets.known.mean() > 0.5 and unknowns(targets) > MANY)


def is_small(targets: Targets) -> bool:
    """Whether writing the equation out costs less than iterating."""
    return unknowns(targets) <= min(SMALL * targets.dim, MAX_SMALL)


def is_settled(errors: Array, sizes: Array, accuracy: float) -> NDArray[np.bool_]:
    """Rounding grows with the size of the inverse."""
    return errors < accuracy + 1e-14 * sizes


def blank_iterates(
    blank: NDArray[np.bool_], inverses: Array, wanted: Array
) -> Iterator[tuple[Array, Array, Array]]:
    """Conjugate gradients towards the X on the blanks for which K X K is `wanted` there."""
    # Single precision halves the work, and Newton's method mends what it leaves.
    kind: Any = np.float32 if inverses.max() < SINGLE_PRECISION_INVERSE else np.float64
    mask, inverses = blank.astype(kind), inverses.astype(kind)
    own = diagonal(inverses)
    scales = 1 / (own[:, None] * own[..., None] + inverses**2)
    return conjugate_gradients(
        lambda changes: mask * (inverses @ changes @ inverses),
        lambda residuals: scales * residuals,
        wanted.astype(kind),
        MAX_ITERATIONS,
    )


def _on_targets(
    targets: Targets, sides: Array, inverses: Array, gaps: Array, shares: Array
) -> tuple[Array, bool]:
    """The preconditioner is the exact answer if every entry were set."""
    iterates = conjugate_gradients(
        lambda steps: targets.project(sides @ steps @ sides),
        lambda residuals: targets.project(inverses @ residuals @ inverses),
        gaps,
        MAX_ITERATIONS,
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
    first = inverses @ gaps @ inverses
    norms = np.sqrt(np.abs(matrix_dots(gaps, first)))[:, None, None] + 1e-300
    wanted = ~known * first / -norms
    for changes, residuals, _ in islice(
        blank_iterates(~known, inverses, wanted), 0, None, CHECK_EVERY
    ):
        side = sides.astype(residuals.dtype, copy=False)
        errors = matrix_dots(residuals, side @ residuals @ side)
        allowed = 4 * shares.clip(min=np.finfo(side.dtype).eps) * (1 - matrix_dots(wanted, changes))
        if solved := bool((errors <= allowed).all()):
            break
    return known * (inverses @ (gaps + norms * changes) @ inverses), solved
