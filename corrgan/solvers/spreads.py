"""An exact std, of all entries or of each block, together with the linear targets."""

from functools import partial
from typing import Any

import numpy as np

from corrgan.errors import ConvergenceError
from corrgan.matrix.definite import clears
from corrgan.matrix.entries import Array, diagonal, entry_moments, matrix_dots, midpoints, unit_rows
from corrgan.solvers.groups import Groups
from corrgan.solvers.rows import LEAST_FLOOR, cosines, rows_of, turn
from corrgan.solvers.targets import EXACT, Targets

FLOORS = (0.05, 0.01, 1e-3, 1e-5, LEAST_FLOOR)  # tried in turn, so that results are well inside
MARGIN = FLOORS[1] / 2
RESTART_ENTRIES = 100_000  # small matrices have more local minima, and cheaper restarts
TINY = 1e-30


def meet_spreads(matrices: Array, targets: Targets) -> Array:
    """Scale each matrix's pattern onto the targets; where that is not valid, turn its rows."""
    scaled = _scaled(targets, matrices)
    for place in np.flatnonzero(~_meets(scaled, targets, MARGIN)):
        scaled[place] = _turned(matrices[place], targets)
    return scaled


def _turned(matrix: Array, targets: Targets) -> Array:
    if _meets(found := _scaled(targets, matrix[None])[0], targets, LEAST_FLOOR) and not clears(
        matrix, MARGIN
    ):
        return found  # it was near the edge already
    start = rows_of(matrix[None], np.zeros((1, 1)))[0]
    # The matrix is the seed, so that the same one always has the same result.
    rng = np.random.default_rng(matrix[0].view(np.uint64))
    for attempt in range(1 + min(40, max(6, RESTART_ENTRIES // matrix.size))):
        noise = unit_rows(rng.standard_normal(start.shape))
        rows = start + 0.2 * min(attempt, 10) * noise
        if attempt % 3 == 2:
            rows = _two_camps(targets, rng) + 0.1 * noise
        for floor in FLOORS:
            stage = turn(partial(_distance, targets), floor, rows, 0.95, enough=0.0)
            for rows, error in stage:
                if error < floor:
                    found = _scaled(targets, cosines(rows, floor)[None])[0]
                    if _meets(found, targets, floor / 2):
                        return found
    subject = "these stds" if targets.std is None else f"std {targets.std:g}"
    raise ConvergenceError(
        f"no positive definite matrix was found with {subject} and the other targets; "
        + ("lower the stds, above all between blocks" if targets.std is None else "change the std")
    )


def _two_camps(targets: Targets, rng: np.random.Generator) -> Array:
    """Rows of ±1 in one column, with about the right means: the widest spreads need that start."""
    groups = targets.groups or Groups([0] * targets.dim)
    shares = groups.indicator / groups.indicator.sum(axis=0)
    values, vectors = np.linalg.eigh(shares.T @ targets.flattest @ shares)
    leanings = vectors[groups.index, -1] * np.sqrt(max(values[-1], 0.0))
    levels = np.empty(targets.dim)
    for members in groups.indicator.T == 1:
        levels[members] = rng.permutation(midpoints(members.sum()))
    return np.sign(leanings + 1 - 2 * levels)[:, None] * np.eye(1, targets.dim)


def _distance(targets: Targets, matrices: Array) -> tuple[Array, Array]:
    gaps = matrices - _scaled(targets, matrices)
    return matrix_dots(gaps, gaps) / 4, gaps


def _meets(matrices: Array, targets: Targets, floor: float) -> Any:
    """Scaling cannot give a std to a flat pattern, or take away what other targets fix."""
    if targets.groups and targets.block_stds is not None:
        stds = np.sqrt(targets.groups.variances(matrices))
        misses = np.abs(stds - targets.block_stds).max(axis=(-2, -1))
    else:
        misses = np.abs(entry_moments(matrices)[1] - (targets.std or 0.0))
    return (misses < EXACT) & clears(matrices, floor)


def _scaled(targets: Targets, matrices: Array) -> Array:
    """The nearest matrices, valid or not, that meet the targets."""
    if (groups := targets.groups) and targets.block_stds is not None:
        patterns = matrices - targets.project(matrices)
        shares = targets.free_variances.clip(min=0) / (groups.means(patterns**2) + TINY)
        patterns *= groups.spread(np.sqrt(shares))
        patterns += targets.flattest
        return patterns
    matrices = targets.imposed(matrices)
    deviations = _centred(matrices)
    patterns = deviations - targets.project(deviations)
    patterns = (patterns + patterns.mT) * (1 - targets.known)
    # The variance is a quadratic in how much of the free pattern is added.
    centred, count = _centred(patterns), targets.dim * (targets.dim - 1)
    a, b = matrix_dots(centred, centred) + TINY, matrix_dots(centred, deviations)
    rest = deviations - (b / a)[:, None, None] * centred
    lacking = count * (targets.std or 0.0) ** 2 - matrix_dots(rest, rest)
    amounts = (np.sqrt(lacking.clip(min=0) / a) - b / a) * (a > EXACT**2)
    return targets.imposed(matrices + amounts[:, None, None] * patterns)


def _centred(matrices: Array) -> Array:
    deviations = matrices - entry_moments(matrices)[0][:, None, None]
    diagonal(deviations)[...] = 0.0
    return deviations
