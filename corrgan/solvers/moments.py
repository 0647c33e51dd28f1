"""From any factor model to a valid matrix with an exact mean and std.

A matrix is held as rows no longer than 1: entries are their dot products, and what a row lacks of
unit length is a floor under the eigenvalues. Three moves follow, each only as far as needed:

1. Turn the rows by damped Gauss-Newton steps, which amplifies the pattern that they have.
2. If that falls short, mix in the widest matrix with that mean. This cannot fail.
3. Shift and scale the entries, a·11ᵀ + b·C + c·I, which makes both moments exact.
"""

import numpy as np

from corrgan.matrix.entries import (
    Array,
    entry_moments,
    from_factor,
    matrix_dots,
    off_diagonal,
    row_dots,
    seal,
    unit_rows,
)
from corrgan.matrix.threads import one_blas_thread
from corrgan.solvers.frontier import ROUNDING, constant_eigenvalues, widest

MAX_STEPS = 80
MAX_TURN = 0.2  # radians per step, root mean square over the rows
TURN_DECAY = 0.97
OVERSHOOT = 1.002  # too wide is mended by scaling down, so aim past the target
TINY = 1e-300


def solve(rows: Array, mean: Array | float, std: float, out: Array) -> Array:
    """Fill `out` from `(count, dim, rank)` rows, which are changed in place."""
    dim = rows.shape[1]
    goals = np.broadcast_to(mean, len(rows))
    squares = row_dots(rows, rows)
    spare = (1 - squares.max(axis=1)).clip(min=0) / 2  # half of the floor may be spent on scaling
    with one_blas_thread():
        _turn(rows, squares, spare, goals, std)
    means, stds = entry_moments(from_factor(rows, out))
    scales = safe_scale(dim, means, goals, spare)
    short = stds * scales < std
    if short.any():
        narrow = blend(out[short], means[short], goals[short], scales[short])
        out[short] = _widen(narrow, rows[short], goals[short], std)
        means[short], stds[short] = entry_moments(out[short])
    return blend(out, means, goals, std / np.maximum(stds, max(std / 1e6, TINY)))


def blend(matrices: Array, means: Array, goals: Array, scales: Array) -> Array:
    """Scale each matrix's entries about their mean, and move that to its goal, in place."""
    matrices *= scales[:, None, None]
    matrices += (goals - scales * means)[:, None, None]
    return seal(matrices)


def safe_scale(dim: int, means: Array, goals: Array, spare: Array | float = 0.0) -> Array:
    """The scale up to which `blend` lowers no eigenvalue by more than `spare` times the scale."""
    now = np.array(constant_eigenvalues(dim, means))
    wanted = np.array(constant_eigenvalues(dim, goals))
    return (wanted.clip(min=0) / np.maximum(now - spare, ROUNDING)).min(axis=0)


def _turn(rows: Array, squares: Array, spare: Array, goals: Array, std: float) -> None:
    dim = rows.shape[1]
    pairs = dim * (dim - 1)
    active, current = np.arange(len(rows)), rows
    for step in range(MAX_STEPS):
        # Sums over all entries, without forming them: |Σ x|² and |XᵀX|², less the diagonal.
        total = np.ones(dim) @ current
        inner = current.swapaxes(1, 2) @ current
        means = (row_dots(total, total) - squares.sum(axis=1)) / pairs
        variances = (matrix_dots(inner, inner) - row_dots(squares, squares)) / pairs - means**2
        stds = np.sqrt(variances.clip(min=1e-16))
        short = stds * safe_scale(dim, means, goals[active], spare) < std
        if not short.any():
            return
        active, current, squares, spare, total, inner, means, stds = (
            part[short] for part in (active, current, squares, spare, total, inner, means, stds)
        )
        # The length of the rows' sum stands in for the mean: it stays linear as it nears zero.
        length = np.sqrt(row_dots(total, total)) + TINY
        length_gap = np.sqrt((pairs * goals[active] + squares.sum(axis=1)).clip(min=0)) - length
        length_slope = _tangent((total / length[:, None])[:, None], current, squares)
        std_slope = current @ inner - means[:, None, None] * total[:, None]
        std_slope = _tangent(std_slope * (2 / (pairs * stds))[:, None, None], current, squares)
        reach = MAX_TURN * TURN_DECAY**step * np.sqrt(squares.sum(axis=1))
        move = _newton_step(length_slope, length_gap, reach)
        std_gap = OVERSHOOT * std - stds - matrix_dots(std_slope, move)
        overlap = matrix_dots(std_slope, length_slope) / (
            matrix_dots(length_slope, length_slope) + TINY
        )
        move += _newton_step(std_slope - overlap[:, None, None] * length_slope, std_gap, reach)
        current = unit_rows(current + move) * np.sqrt(squares)[..., None]
        rows[active] = current


def _tangent(slope: Array, rows: Array, squares: Array) -> Array:
    return slope - rows * (row_dots(slope, rows) / squares)[..., None]


def _newton_step(slope: Array, gap: Array, reach: Array) -> Array:
    steepness = np.sqrt(matrix_dots(slope, slope)) + 1e-100
    return slope * ((gap / steepness).clip(-reach, reach) / steepness)[:, None, None]


def _widen(matrices: Array, rows: Array, goals: Array, std: float) -> Array:
    """Move along the line to the widest matrix, with its groups matched to the rows' own."""
    leading = np.linalg.svd(rows, full_matrices=False).U[..., 0]
    leading *= np.copysign(1, leading.sum(axis=1, keepdims=True))
    distinct, which = np.unique(goals, return_inverse=True)
    angles = np.array([widest(rows.shape[1], goal).angles for goal in distinct])
    angles = angles[which[:, None], leading.argsort(axis=1).argsort(axis=1)]
    towards = from_factor(np.stack([np.cos(angles), np.sin(angles)], axis=-1)) - matrices
    here, there = off_diagonal(matrices) - goals[:, None], off_diagonal(towards)
    a, b = row_dots(there, there) + TINY, row_dots(here, there)
    c = row_dots(here, here) - here.shape[1] * std**2
    shares = (np.sqrt((b**2 - a * c).clip(min=0)) - b) / a
    return matrices + shares.clip(0, 1)[:, None, None] * towards
