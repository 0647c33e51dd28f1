"""The completion of largest determinant by Newton's method on the blanks themselves.

Zeros in the blanks seldom make a valid matrix, so the diagonal starts raised, and each step
takes back as much of that as it safely can. Entries that leave little room jam this method, and
are left to the primal-dual one, which can also prove a contradiction.
"""

import numpy as np

from corrgan.matrix.conjugate import solved_to
from corrgan.matrix.definite import safe_lengths
from corrgan.matrix.entries import Array, diagonal, matrix_dots, tidy
from corrgan.solvers.cliques import Mask
from corrgan.solvers.equation import blank_iterates

MAX_STEPS = 30
ROOM = 0.05  # the least eigenvalue of a start
ROUGH, FINEST = 0.01, 1e-8  # the squared relative error of a step, far from the answer and near it
SETTLED = 1e-10  # the error that the last step leaves
SINGULAR = 1e8  # the trace of an inverse, beyond which rounding spoils the steps


def by_blanks(partials: Array) -> Array:
    """Each matrix of the stack completed, or all NaN where this method jams."""
    results, places = np.full_like(partials, np.nan), np.arange(len(partials))
    blank, eye, matrices = np.isnan(partials), np.eye(partials.shape[-1]), np.nan_to_num(partials)
    raised = (ROOM - 2 * np.linalg.eigvalsh(matrices)[:, :1, None]).clip(min=0)
    for _ in range(MAX_STEPS):
        inverses = np.linalg.inv(definite := matrices + raised * eye)
        slopes = blank * (inverses + raised * (inverses @ inverses) if raised.any() else inverses)
        steps = _newton_steps(blank, inverses, slopes).astype(np.float64)
        steps = (steps + steps.mT) / 2
        done = (raised[:, 0, 0] == 0) & (np.abs(matrix_dots(steps, slopes)) < SETTLED)
        results[places[done]] = tidy(matrices[done] + steps[done])
        going = ~done & (diagonal(inverses).sum(axis=1) < SINGULAR)
        lengths = safe_lengths(definite, steps - raised * eye, going * 1.0)
        if not (going := lengths > 0).any():
            break
        scales = lengths[:, None, None]
        matrices, raised = (matrices + scales * steps)[going], ((1 - scales) * raised)[going]
        places, blank = places[going], blank[going]
    return results


def _newton_steps(blank: Mask, inverses: Array, slopes: Array) -> Array:
    """The X on the blanks for which K X K has these slopes there, more exactly as they vanish."""
    return solved_to(
        lambda first: (first * first.clip(FINEST, ROUGH)).clip(min=SETTLED**2),
        blank_iterates(blank, inverses, slopes),
    )
