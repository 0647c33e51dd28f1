"""Moving given matrices to an exact mean or std while keeping their pattern."""

from typing import Any

import numpy as np

from corrgan.arguments import finite_number
from corrgan.errors import InputError
from corrgan.matrix.blocks import by_blocks
from corrgan.matrix.entries import Array, diagonal, entry_moments, unit_rows
from corrgan.matrix.inputs import like, valid_stack
from corrgan.solvers.frontier import (
    DEFINITE,
    ROUNDING,
    constant_eigenvalues,
    headroom,
    require_reachable,
)
from corrgan.solvers.moments import TINY, blend, safe_scale, solve

FLAT = 1e-9  # a std below this is rounding, not a pattern
JITTER = 1e-3


def steer(matrices: Any, *, mean: float | None = None, std: float | None = None) -> Any:
    """Move each matrix to exactly this mean, std or both. A positive definite one stays so.

    Where it can, this only shifts and scales the entries, which keeps their pattern whole. With
    `std` alone each matrix keeps its mean. With `mean` alone the pattern always stays whole, and
    the std shrinks if the matrix would otherwise come near to being singular.

    >>> steer([[1, 0.7, 0.7], [0.7, 1, 0.1], [0.7, 0.1, 1]], mean=0.4, std=0.1).round(3)
    array([[1.   , 0.471, 0.471],
           [0.471, 1.   , 0.259],
           [0.471, 0.259, 1.   ]])
    """
    if mean is None and std is None:
        raise InputError("give a mean, a std or both to steer to")
    mean = None if mean is None else finite_number("mean", mean)
    std = None if std is None else finite_number("std", std, 0, 1e6)
    stack, _ = valid_stack(matrices)
    dim = stack.shape[-1]
    require_reachable(dim, mean or 0.0, 0.0 if mean is None else std or 0.0)
    return like(matrices, by_blocks(lambda block: _steer_block(block, mean, std), stack))


def _steer_block(block: Array, mean: float | None, std: float | None) -> Array:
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
        block[~easy] = solve(_rows(hard, rooms[which, None]), goals, std, hard)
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


def _rows(matrices: Array, rooms: Array) -> Array:
    """Rows that give these matrices, but for a small floor under the eigenvalues."""
    values, vectors = np.linalg.eigh(matrices)
    floors = values[:, :1].clip(np.minimum(1e-6, rooms / 4), rooms / 4)
    root = (vectors * np.sqrt((values - floors).clip(min=0))[:, None]) @ vectors.swapaxes(1, 2)
    # A constant or block-constant matrix sits on a saddle, which a fixed jitter tips it off.
    dim = matrices.shape[-1]
    root += JITTER / np.sqrt(dim) * np.random.default_rng(0).standard_normal((dim, dim))
    return unit_rows(root) * np.sqrt(1 - floors)[..., None]
