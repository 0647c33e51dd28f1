"""A valid matrix for the normals, when the entries that would suit each pair do not make one."""

from collections.abc import Callable
from functools import partial

import numpy as np

from corrgan.matrix.entries import Array, from_off_diagonal, off_diagonal, unit_rows
from corrgan.solvers.descent import Descent
from corrgan.solvers.rows import cosines, loss

PATIENCE = 5  # steps

# From the normals' entries to the misses in the series' correlations, and their slopes.
Misses = Callable[[Array], tuple[Array, Array]]


def compromise(indefinite: Array, misses_of: Misses, aim: float, tolerance: float) -> Array:
    """The search ends once the worst miss is down to `aim`, or has stopped falling."""
    values, vectors = np.linalg.eigh(indefinite)
    rows = unit_rows(vectors[:, values > 0] * np.sqrt(values[values > 0]))
    progress = np.clip(len(rows) / 3000, 0.01, 0.15)  # large matrices' steps are dear
    rows, worst = _nearer(rows, misses_of, power=8, enough=aim, progress=progress)
    # Minding the worst pairs alone costs the others, so it is only done to spare a refusal.
    if worst > (enough := max(tolerance, aim)):
        rows, _ = _nearer(rows, misses_of, power=64, enough=enough, progress=progress / 5)
    return cosines(rows, 0.0).clip(-1, 1)


def _nearer(
    rows: Array, misses_of: Misses, power: int, enough: float, progress: float
) -> tuple[Array, float]:
    """Rows that lower a norm of the misses while a few steps take `progress` off it."""
    worst = np.inf

    def norm(matrices: Array) -> tuple[Array, Array]:
        nonlocal worst
        misses, slopes = misses_of(off_diagonal(matrices[0]).clip(-1, 1))
        worst = np.abs(misses).max().clip(1e-300)
        # The floor keeps high powers clear of denormal numbers, which are slow.
        weights = (np.abs(misses) / worst).clip(1e-3) ** (power - 1)
        total = weights @ np.abs(misses) / worst + 1e-300
        pulls = np.copysign(weights, misses) * slopes * total ** (1 / power - 1)
        return np.array([worst * total ** (1 / power)]), from_off_diagonal(pulls[None], len(rows))

    descent = Descent(partial(loss, norm, 0.0), rows[None])
    norms = [descent.values[0]]
    while worst > enough and descent.advance(1):
        norms.append(descent.values[0])
        if len(norms) > PATIENCE and norms[-1] > (1 - progress) * norms[-1 - PATIENCE]:
            break
    return descent.points[0], worst
