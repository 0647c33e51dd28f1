"""The divergence's Newton equation, written out and solved by elimination.

Each target is aᵀCb for two vectors out of the variables, the groups' sums and the sum of them all.
So with those sums as further variables, every target is a single entry.
"""

import math
from functools import partial

import numpy as np

from corrgan.matrix.entries import Array, diagonal
from corrgan.solvers.cliques import Mask, Places
from corrgan.solvers.targets import Targets

SYSTEM_ENTRIES = 2**19  # at a time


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
