"""The least divergent matrix by Newton's method on the multipliers alone.

A step costs one inverse, where the primal-dual method's costs three decompositions. It can jam at
the edge when the targets are far, so it gives up early, and leaves those matrices to that method.
"""

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.definite import clears
from corrgan.matrix.entries import Array, diagonal
from corrgan.solvers.elimination import by_elimination
from corrgan.solvers.equation import is_settled
from corrgan.solvers.targets import Targets

MAX_STEPS = 24
MAX_HALVINGS = 8
KEPT = 0.3  # of the inverse, in any direction, by one step
SINGULAR = 1e10


def by_multipliers(
    inverses: Array, targets: Targets, accuracy: float, out: Array, offsets: Array | None = None
) -> NDArray[np.bool_]:
    """Fill `out` for priors with these inverses, and say which matrices are left unsolved.

    `offsets` move each matrix's targets while it is solved, and the caller then imposes them.
    """
    left, places = np.ones(len(out), dtype=bool), np.arange(len(out))
    for _ in range(MAX_STEPS):
        matrices = np.linalg.inv(inverses)
        matrices = (matrices + matrices.mT) / 2
        gaps = targets.gap(matrices)
        if offsets is not None:
            gaps -= offsets[places]
        relative = inverses @ gaps
        errors = np.sqrt(np.abs(np.einsum("nij,nji->n", relative, relative)))
        sizes = diagonal(inverses).sum(axis=1)
        if (done := is_settled(errors, sizes, accuracy)).any():
            out[places[done]], left[places[done]] = targets.imposed(matrices[done]), False
        going = ~done & (sizes < SINGULAR)
        if not going.any():
            break
        places, inverses = places[going], inverses[going]
        steps = by_elimination(targets, matrices[going], gaps[going])
        doubtful = np.ones(len(steps), dtype=bool)
        for _ in range(MAX_HALVINGS):
            doubtful[doubtful] = ~clears((1 - KEPT) * inverses[doubtful] + steps[doubtful], 0.0)
            if not doubtful.any():
                break
            steps[doubtful] /= 2
        places, inverses = places[~doubtful], (inverses + steps)[~doubtful]
        if not len(places):
            break
    return left
