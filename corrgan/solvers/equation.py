"""The divergence's Newton equation: project(W · step · W) = gap, for a step in the subspace.

It is solved by conjugate gradients, or written out and solved by elimination. For that, each target
is aᵀCb for two vectors out of the variables, the groups' sums and the sum of them all. So with
those sums as further variables, every target is a single entry.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.conjugate import conjugate_gradients
from corrgan.matrix.entries import Array, diagonal, matrix_dots
from corrgan.solvers.cliques import Mask, Places
from corrgan.solvers.targets import Targets

MAX_ITERATIONS = 400
CHECK_EVERY = 5
MANY = 400  # unknowns
SMALL = 4  # unknowns per variable
MAX_SMALL = 10_500  # unknowns: 0.9 GB, and enough for the strengths of the most variables
DENSE = 0.15  # the share of known entries from which the blanks are the better unknowns
SINGLE_PRECISION_INVERSE = 100.0
MAX_DIRECT = 3_000  # unknowns in an equation that is written out
SYSTEM_ENTRIES = 2**19  # at a time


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


def unknowns(targets: Targets) -> int:
    """One for each variable and each target, outside a block that is set whole."""
    return int(np.triu(_extended(targets)[1]).sum()) - math.comb(len(targets.whole_block) + 1, 2)


def by_elimination(targets: Targets, sides: Array, gaps: Array) -> Array:
    block = targets.whole_block
    solve = partial(_solved_beside, block) if len(block) else _solved
    if targets.only_entries:
        return solve(sides, gaps, targets.known)
    sums, set_entries = _extended(targets)
    steps = solve(_bordered(sides, sums), _bordered(gaps, sums), set_entries)
    dim = targets.dim
    across = (steps[:, :dim, dim:] + sums @ steps[:, dim:, dim:] / 2) @ sums.T
    return steps[:, :dim, :dim] + (across + across.mT)


def by_eliminating_blanks(known: Mask, inverses: Array, gaps: Array) -> Array:
    """The step is W⁻¹ (gap - X) W⁻¹, for the X on the blanks that makes it vanish there."""
    changes = _solved(inverses, inverses @ gaps @ inverses, ~known)
    steps = known * (inverses @ (gaps - changes) @ inverses)
    return (steps + steps.mT) / 2


def _extended(targets: Targets) -> tuple[Array, Mask]:
    """The weights of the sums, as columns, and which entries of the bordered matrix are set."""
    dim, groups = targets.dim, targets.groups
    sums = np.c_[groups.indicator, np.ones(dim)] if groups else np.ones((dim, 1))
    set_entries = np.pad(targets.known, (0, sums.shape[1]))
    if targets.blocks is not None:
        set_entries[dim:-1, dim:-1] = ~np.isnan(targets.blocks)
    set_entries[:dim, -1] = targets.strengths is not None
    set_entries[-1, -1] = targets.mean is not None
    return sums / np.sqrt(sums.sum(axis=0)), set_entries


def _bordered(matrices: Array, sums: Array) -> Array:
    across = matrices @ sums
    return np.block([[matrices, across], [across.mT, sums.T @ across]])


def _solved_beside(block: Places, sides: Array, wanted: Array, mask: Mask) -> Array:
    """`_solved` where the mask covers a whole block, whose part of X follows from the rest."""
    inside, rest = np.s_[:, block[:, None], block], mask.copy()
    rest[np.ix_(block, block)] = False
    inverses = np.linalg.inv(sides[inside])
    weights = inverses @ sides[:, block]  # of each variable's regression on the block
    explained = sides[:, block].mT @ weights
    steps = _solved(sides, wanted - weights.mT @ wanted[inside] @ weights, rest, explained)
    own = inverses @ wanted[inside] @ inverses - weights @ steps @ weights.mT
    steps[inside] = (own + own.mT) / 2
    return steps


def _solved(sides: Array, wanted: Array, mask: Mask, less: Array | None = None) -> Array:
    """The symmetric X, zero outside the mask, for which W X W has the wanted entries inside it.

    With `less`, it is W X W - L X L that has them.
    """
    rows, columns = np.nonzero(np.triu(mask))
    halves, wanted = np.zeros_like(wanted), wanted[:, rows, columns, None]
    step = max(1, SYSTEM_ENTRIES // max(1, len(rows)) ** 2)
    for part in (slice(start, start + step) for start in range(0, len(sides), step)):
        system = _system(sides[part], rows, columns)
        diagonal(system)[...] *= 1 + 1e-14  # targets may repeat each other, and leave no pivot
        if less is not None:
            system -= _system(less[part], rows, columns)
        halves[part, rows, columns] = np.linalg.solve(system, wanted[part])[..., 0]
    return halves + halves.mT


def _system(sides: Array, rows: Places, columns: Places) -> Array:
    left, right = sides.take(rows, axis=2), sides.take(columns, axis=2)
    system = left.take(rows, axis=1) * right.take(columns, axis=1)
    system += left.take(columns, axis=1) * right.take(rows, axis=1)
    return system
