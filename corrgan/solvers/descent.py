"""Limited-memory BFGS as a stream of iterates."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from corrgan.matrix.entries import Array

MEMORY = 6
MAX_HALVINGS = 20

Objective = Callable[[Array], tuple[float, Array]]


def descend(objective: Objective, point: Array) -> Iterator[tuple[Array, float]]:
    """Ever better points and their values, until no step helps.

    The caller decides when to stop, and the arithmetic runs on NumPy's BLAS, outside the GIL.
    """
    value, slope = objective(point)
    history: deque[tuple[Array, Array, float]] = deque(maxlen=MEMORY)
    scale = value / max(float(np.vdot(slope, slope)), 1e-300)
    while True:
        yield point, value
        step = _direction(slope, history, scale)
        for _ in range(MAX_HALVINGS):
            trial = point + step
            new_value, new_slope = objective(trial)
            if new_value < value:
                break
            step /= 2
        else:
            return
        change = new_slope - slope
        curvature = float(np.vdot(step, change))
        if curvature > 0:
            history.append((step, change, curvature))
            scale = curvature / float(np.vdot(change, change))
        point, value, slope = trial, new_value, new_slope


def _direction(slope: Array, history: deque[tuple[Array, Array, float]], scale: float) -> Array:
    direction, weights = -slope, []
    for step, change, curvature in reversed(history):
        weights.append(np.vdot(step, direction) / curvature)
        direction -= weights[-1] * change
    direction *= scale
    for step, change, curvature in history:
        direction += (weights.pop() - np.vdot(change, direction) / curvature) * step
    return direction
