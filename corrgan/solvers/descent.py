"""Limited-memory BFGS for a stack of separate problems, which take their steps together."""

from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array

MEMORY = 6
MAX_HALVINGS = 20

Objective = Callable[[Array], tuple[Array, Array]]


class Descent:
    """Ever better `points` and their `values`. The caller decides when each is good enough.

    The arithmetic keeps the points' precision, and runs on NumPy's BLAS, outside the GIL.
    """

    def __init__(self, objective: Objective, points: Array) -> None:
        self._objective, self.points = objective, points
        self.values, self._slopes = self._evaluate(points)
        self._scales = self.values[:, None] * _inverse(_dots(self._slopes, self._slopes))
        self._lengths = np.ones_like(self._scales)
        self._history: deque[tuple[Array, ...]] = deque(maxlen=MEMORY)

    def advance(self, steps: int) -> bool:
        """Take that many steps, and say whether each of them helped some point."""
        return all(self._step() for _ in range(steps))

    def keep(self, chosen: NDArray[np.bool_]) -> None:
        state = self.points, self.values, self._slopes, self._scales, self._lengths
        self.points, self.values, self._slopes, self._scales, self._lengths = (
            part[chosen] for part in state
        )
        remembered = (tuple(part[chosen] for part in parts) for parts in self._history)
        self._history = deque(remembered, maxlen=MEMORY)

    def _step(self) -> bool:
        """A point whose step does not help stays where it is, and next tries half as far."""
        direction = self._direction()
        for _ in range(MAX_HALVINGS):
            step = direction * self._lengths
            points = self.points + step.reshape(self.points.shape)
            values, slopes = self._evaluate(points)
            stays = ~(values < self.values)
            self._lengths = np.where(stays[:, None], self._lengths / 2, 1)
            if not stays.all():
                break
        else:
            return False
        if stays.any():
            for new, old in (points, self.points), (values, self.values), (slopes, self._slopes):
                new[stays] = old[stays]
        change = slopes - self._slopes
        curvatures = _dots(step, change)
        if (curved := curvatures > 0).any():
            self._history.append((step, change, _inverse(curvatures)))
            scales = curvatures * _inverse(_dots(change, change))
            self._scales = np.where(curved, scales, self._scales)
        self.points, self.values, self._slopes = points, values, slopes
        return True

    def _evaluate(self, points: Array) -> tuple[Array, Array]:
        values, slopes = self._objective(points)
        return values.astype(points.dtype), slopes.reshape(len(points), -1)

    def _direction(self) -> Array:
        direction, weights = -self._slopes, []
        for step, change, inverse in reversed(self._history):
            weights.append(_dots(step, direction) * inverse)
            direction -= weights[-1] * change
        direction *= self._scales
        for step, change, inverse in self._history:
            direction += (weights.pop() - _dots(change, direction) * inverse) * step
        return direction


def _dots(first: Array, second: Array) -> Array:
    return np.vecdot(first, second, keepdims=True)


def _inverse(numbers: Array) -> Array:
    """Zero where there is nothing to divide by, which leaves that point out of an update."""
    return 1 / np.where(numbers > np.finfo(numbers.dtype).tiny ** 0.75, numbers, np.inf)
