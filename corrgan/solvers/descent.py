"""Limited-memory BFGS for a stack of separate problems, which take their steps together."""

from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array

MEMORY = 6
MAX_HALVINGS = 20
TINY = 1e-35

Objective = Callable[[Array], tuple[Array, Array]]


class Descent:
    """Ever better `points` and their `values`. The caller decides when each is good enough.

    The arithmetic keeps the points' precision, and runs on NumPy's BLAS, outside the GIL.
    """

    def __init__(self, objective: Objective, points: Array) -> None:
        self._objective, self.points = objective, points
        self.values, self._slopes = self._evaluate(points)
        steepness = _dots(self._slopes, self._slopes)
        self._scales = (self.values[:, None] / (steepness + TINY)).astype(points.dtype)
        # Steps and the changes of slope over them, scaled to a dot product of 1, or else to 0.
        self._history: deque[tuple[Array, Array]] = deque(maxlen=MEMORY)
        self._lengths = np.ones_like(self._scales)

    def advance(self, steps: int) -> bool:
        """Take that many steps, and say whether each of them helped some point."""
        return all(self._step() for _ in range(steps))

    def keep(self, chosen: NDArray[np.bool_]) -> None:
        state = self.points, self.values, self._slopes, self._scales, self._lengths
        self.points, self.values, self._slopes, self._scales, self._lengths = (
            part[chosen] for part in state
        )
        pairs = ((step[chosen], change[chosen]) for step, change in self._history)
        self._history = deque(pairs, maxlen=MEMORY)

    def _step(self) -> bool:
        """A point whose step does not help stays where it is, and next tries half as far."""
        step = self._direction()
        step *= self._lengths
        for _ in range(MAX_HALVINGS):
            points = self.points + step.reshape(self.points.shape)
            values, slopes = self._evaluate(points)
            if helped := np.count_nonzero(better := values < self.values):
                break
            step /= 2
            self._lengths /= 2
        else:
            return False
        self._lengths[better] = 1.0
        if helped < len(points):
            self._lengths[~better] /= 2
            for new, old in (points, self.points), (values, self.values), (slopes, self._slopes):
                new[~better] = old[~better]
        self._remember(step, slopes - self._slopes)
        self.points, self.values, self._slopes = points, values, slopes
        return True

    def _evaluate(self, points: Array) -> tuple[Array, Array]:
        values, slopes = self._objective(points)
        return values, slopes.reshape(len(points), -1)

    def _remember(self, step: Array, change: Array) -> None:
        curvatures = _dots(step, change)
        if np.count_nonzero(curved := curvatures > TINY):
            factors = np.where(curved, curvatures, np.inf) ** -0.5
            step *= factors
            change *= factors
            np.divide(1, _dots(change, change), out=self._scales, where=curved)
            self._history.append((step, change))

    def _direction(self) -> Array:
        direction, weights = -self._slopes, []
        for step, change in reversed(self._history):
            weights.append(_dots(step, direction))
            direction -= weights[-1] * change
        direction *= self._scales
        for step, change in self._history:
            direction += (weights.pop() - _dots(change, direction)) * step
        return direction


def _dots(first: Array, second: Array) -> Array:
    return np.vecdot(first, second)[:, None]
