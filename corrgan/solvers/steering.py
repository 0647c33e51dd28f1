"""Moving given matrices onto targets while keeping their pattern."""

from dataclasses import replace
from typing import Any

import numpy as np

from corrgan.errors import InputError
from corrgan.matrix.bounds import Bounds
from corrgan.matrix.entries import Array, diagonal, entry_moments
from corrgan.matrix.inputs import Matrices
from corrgan.matrix.threads import batches, map_on_threads
from corrgan.solvers.divergence import ACCURACY, Contradiction, least_divergent
from corrgan.solvers.frontier import (
    DEFINITE,
    ROUNDING,
    constant_eigenvalues,
    headroom,
    require_reachable,
)
from corrgan.solvers.moments import TINY, blend, safe_scale, solve
from corrgan.solvers.requests import read_targets
from corrgan.solvers.rows import rows_of
from corrgan.solvers.spreads import meet_spreads
from corrgan.solvers.targets import Targets

ROUGH = 0.01  # the divergence of a random draw need not be least to the last digit
FLAT = 1e-9  # a std below this is rounding, not a pattern
LEAST_LIFT, MOST_LIFT = 1e-7, 0.03


def steer(
    matrices: Any,
    *,
    mean: float | None = None,
    std: float | None = None,
    entries: Any = None,
    groups: Any = None,
    blocks: Any = None,
    strengths: Any = None,
) -> Any:
    """Move each matrix exactly onto the targets, keeping as much of it as they allow.

    Args:
        mean: The mean of all the entries.
        std: Their standard deviation.
        entries: A matrix with NaN where an entry is free, or a mapping from pairs of labels, or of
            positions from 0, to values.
        groups: Each variable's group, as a sequence or a mapping from labels.
        blocks: A mapping from pairs of groups to the mean of their entries.
        strengths: Each row's sum, without the diagonal.

    Labelled targets are matched by label. An entry need only be given on one side of the diagonal,
    and `entries` and `groups` may cover only some of the variables.

    With entries, blocks or strengths, the result is the positive definite matrix of least
    Kullback-Leibler divergence from the given one, so the other entries move in sympathy. A `std`
    beside them scales what they leave free. A singular matrix is infinitely far from all of those,
    so its smallest eigenvalues are first raised, to at most 0.03. A few targets cost 10 to 40
    eigendecompositions, and several scattered entries for each variable 60 to 500.

    >>> steer([[1, 0.5, 0.4], [0.5, 1, 0.3], [0.4, 0.3, 1]], entries={(0, 1): 0.9}).round(3)
    array([[1.   , 0.9  , 0.44 ],
           [0.9  , 1.   , 0.421],
           [0.44 , 0.421, 1.   ]])

    A mean and std alone only shift and scale the entries where that is valid, which keeps their
    pattern whole. With `std` alone each matrix keeps its mean. With `mean` alone the std shrinks if
    the matrix would otherwise come near to being singular.

    >>> steer([[1, 0.7, 0.7], [0.7, 1, 0.1], [0.7, 0.1, 1]], mean=0.4, std=0.1).round(3)
    array([[1.   , 0.471, 0.471],
           [0.471, 1.   , 0.259],
           [0.471, 0.259, 1.   ]])
    """
    given = Matrices.of(matrices).valid()
    stack, labels = given.stack, given.labels
    targets = read_targets(stack.shape[-1], labels, mean, std, entries, groups, blocks, strengths)
    if targets is None:
        raise InputError("give a mean, a std or both to steer to, or entries, blocks or strengths")
    if len(stack) == 1:
        return given.like(onto(targets, stack))

    def moved(batch: Array, start: int) -> Array:
        try:
            return onto(targets, batch.copy())
        except Contradiction:  # no matrix is to blame
            raise
        except InputError:
            for place, matrix in enumerate(batch, start):
                with given.naming(place):
                    matrix[...] = onto(targets, matrix[None])[0]
            return batch

    parts = batches(stack)
    starts = range(0, len(stack), len(parts[0]))
    return given.like(np.concatenate(map_on_threads(moved, parts, starts)))


def onto(targets: Targets, block: Array, accuracy: float = ACCURACY) -> Array:
    """`steer` for a few valid matrices, which it may overwrite."""
    if bounds := targets.bounds:
        free = replace(targets, bounds=None)
        moved = onto(free, block, accuracy)
        return np.array([_within(bounds, free, matrix, accuracy) for matrix in moved])
    if targets.only_moments:
        return _onto_moments(block, targets.mean, targets.std)
    values, vectors = np.linalg.eigh(block)
    # Nothing could leave a singular matrix's own span, so the further the move, the more room.
    lifts = np.abs(targets.gap(block)).max(axis=(1, 2)).clip(10 * LEAST_LIFT, 10 * MOST_LIFT) / 10
    moved = least_divergent(np.maximum(values, lifts[:, None]), vectors, targets, accuracy)
    return meet_spreads(moved, targets) if targets.has_spread else moved


def _within(bounds: Bounds, targets: Targets, matrix: Array, accuracy: float) -> Array:
    """Entries that pass a bound are set there, and the others make up for it."""
    while (outside := (matrix != matrix.clip(*bounds)) & ~targets.known).any():
        entries = np.where(outside, matrix.clip(*bounds), np.where(targets.known, matrix, np.nan))
        targets = replace(targets, entries=entries)
        targets.require_consistent()
        matrix = onto(targets, matrix[None], accuracy)[0]
    return matrix


def _onto_moments(block: Array, mean: float | None, std: float | None) -> Array:
    dim = block.shape[-1]
    means, stds = entry_moments(block)
    goals = means if mean is None else np.full(len(block), mean)
    lowest = np.linalg.eigvalsh(block)[:, 0].clip(min=0)
    safe = safe_scale(dim, means, goals).clip(max=1)
    floors = lowest * safe / 2
    if std is None:
        return blend(block, means, goals, _largest_scale(block, means, goals, floors).clip(safe, 1))
    largest = _largest_scale(block, means, goals, floors.clip(max=DEFINITE))
    easy = std <= np.where(stds > FLAT, stds * np.maximum(safe, largest), 0.0)
    blended = block[easy]
    for _ in range(2):  # a large scale magnifies the rounding of the first pass
        means, stds = entry_moments(blended)
        blend(blended, means, goals[easy], std / stds.clip(min=min(std, FLAT) + TINY))
    block[easy] = blended
    if not easy.all():
        hard, goals = block[~easy], goals[~easy]
        distinct, which = np.unique(goals, return_inverse=True)
        rooms = np.array([headroom(dim, goal, std) for goal in distinct])
        for goal in distinct[rooms == 0]:
            require_reachable(dim, goal, std)
        block[~easy] = solve(rows_of(hard, rooms[which, None]), goals, std, hard)
    return block


def _largest_scale(block: Array, means: Array, goals: Array, floors: Array) -> Array:
    """The scale at which `blend` brings the smallest eigenvalue down to the floor.

    The blend is a constant matrix K plus the scale times the pattern P, so this is set by the
    smallest eigenvalue of K^(-1/2) P K^(-1/2), with the floor taken off K.
    """
    dim = block.shape[-1]
    across, along = (
        (value - floors).clip(min=ROUNDING)[:, None, None]
        for value in constant_eigenvalues(dim, goals)
    )
    pattern = block - means[:, None, None]
    diagonal(pattern)[...] = 0.0
    for axis in (1, 2):
        pattern += (np.sqrt(across / along) - 1) * pattern.mean(axis=axis, keepdims=True)
    return across[:, 0, 0] / (-np.linalg.eigvalsh(pattern)[:, 0]).clip(min=ROUNDING)
