"""Preconditioned conjugate gradients, for a stack of separate equations."""

from collections.abc import Callable, Iterator

import numpy as np

from corrgan.matrix.entries import Array, matrix_dots

Map = Callable[[Array], Array]


def conjugate_gradients(
    product: Map, precondition: Map, wanted: Array, most: int
) -> Iterator[tuple[Array, Array, Array]]:
    """The solutions, their residuals and those in the preconditioner's norm, from zero onwards."""

    def ratio(above: Array, below: Array) -> Array:
        ratios = np.divide(above, below, out=np.zeros_like(above), where=below > 0)
        return ratios.reshape(-1, *[1] * (wanted.ndim - 1))

    solutions, residuals, directions = np.zeros_like(wanted), wanted.copy(), precondition(wanted)
    progress = matrix_dots(residuals, directions)
    for _ in range(most):
        yield solutions, residuals, progress
        images = product(directions)
        lengths = ratio(progress, matrix_dots(directions, images))
        solutions += lengths * directions
        residuals -= np.multiply(lengths, images, out=images)
        scaled = precondition(residuals)
        previous, progress = progress, matrix_dots(residuals, scaled)
        directions *= ratio(progress, previous)
        directions += scaled


def solved_to(enough: Map, iterates: Iterator[tuple[Array, Array, Array]]) -> Array:
    """The first solutions whose errors are down to `enough` of the errors at the start."""
    goal = enough(next(iterates)[2])
    for solutions, _, progress in iterates:
        if (progress <= goal).all():
            return solutions
    return solutions
