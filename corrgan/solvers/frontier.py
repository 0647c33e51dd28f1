"""Which pairs of mean and std a correlation matrix can have.

A mean fixes two eigenvalues of the constant matrix with that mean: `1 - mean`, and
`1 + (dim - 1) mean` along the vector of ones. Their smaller one is the room left for spread.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from corrgan.errors import ConvergenceError, InfeasibleError
from corrgan.matrix.entries import Array

ROUNDING = 1e-12
DEFINITE = 1e-9  # the least eigenvalue at which a Cholesky factorisation is sure to succeed
GRID = np.linspace(0, 1, 129)

Number = TypeVar("Number", float, Array)


class Extreme(NamedTuple):
    """Unit vectors in a plane, in three groups: the minority, one loner and the majority."""

    std: float
    angles: Array


def constant_eigenvalues(dim: int, mean: Number) -> tuple[Number, Number]:
    return 1 - mean, 1 + (dim - 1) * mean


def widest(dim: int, mean: float) -> Extreme:
    """The widest spread that we can construct at this mean.

    The widest matrices of all have entries ±1: two opposed groups. Other means bend the groups
    towards each other and place one vector between them. A numerical search finds no better.
    """
    length = math.sqrt(max(0.0, dim * constant_eigenvalues(dim, mean)[1]))  # of the vectors' sum
    fewest = max(0, math.ceil((dim - 2 - length) / 2 - ROUNDING))
    minority = np.arange(fewest, min(fewest + 3, (dim + 1) // 2))[:, None]
    majority = dim - 1 - minority
    shortest = np.maximum(majority - minority, abs(length - 1))
    both = shortest + GRID * (min(dim - 1, length + 1) - shortest)  # the two groups' sum
    opening = _angle(majority, minority, both)
    direction = np.angle(majority + minority * np.exp(1j * opening))
    loner = direction + np.multiply.outer([1, -1], _angle(both, np.ones(1), np.array(length)))
    # The variance is that of four values: 1 within the groups, and three cosines between them.
    pairs = dim * (dim - 1) / 2
    squares = (
        (pairs - majority * minority - (dim - 1)) * (1 - mean) ** 2
        + majority * minority * (np.cos(opening) - mean) ** 2
        + majority * (np.cos(loner) - mean) ** 2
        + minority * (np.cos(loner - opening) - mean) ** 2
    )
    best = np.unravel_index(squares.argmax(), squares.shape)
    sizes = [minority[best[1], 0], 1, majority[best[1], 0]]
    angles = np.repeat([opening[best[1:]], loner[best], 0.0], sizes)
    return Extreme(math.sqrt(squares[best] / pairs) if dim > 2 else 0.0, angles)


def require_reachable(dim: int, mean: float, std: float, floor: float = 0.0) -> None:
    """Refuse moments that no matrix with eigenvalues from `floor` up can have, or none we know."""
    if dim < 2:
        raise InfeasibleError("a matrix of one variable has no entries to give a mean or std")
    scale = 1 - floor
    matrix = f"a {dim} × {dim} matrix"
    if floor:
        matrix += f" with no eigenvalue below {floor:g}"
    if not -scale / (dim - 1) - ROUNDING / dim <= mean <= scale + ROUNDING:
        raise InfeasibleError(
            f"mean {mean:g} is impossible for {matrix}: the mean must be at least "
            f"{-scale / (dim - 1):.6g} and at most {scale:.6g}"
        )
    reach = scale * widest(dim, min(1.0, mean / scale)).std if scale else 0.0
    if std <= reach + ROUNDING:
        return
    advice = f"at that mean, any std from 0 to {math.floor(reach * 1e4) / 1e4:g} can be had"
    if dim == 2 or mean**2 + std**2 > scale**2:
        raise InfeasibleError(
            f"std {std:g} with mean {mean:g} is impossible for {matrix}; {advice}"
        )
    raise ConvergenceError(f"{matrix}, mean {mean:g} and std {std:g} was not found; {advice}")


def headroom(dim: int, mean: float, std: float) -> float:
    """A smallest eigenvalue that these moments allow: that of the widest matrix, shrunk to fit."""
    used = std / max(widest(dim, mean).std, ROUNDING)
    return max(0.0, 1 - used) * max(0.0, min(constant_eigenvalues(dim, mean)))


def _angle(first: np.ndarray, second: np.ndarray, total: Array) -> Array:
    """The angle between vectors of two lengths whose sum has a third."""
    cosine = (total**2 - first**2 - second**2) / np.maximum(2 * first * second, ROUNDING)
    return np.arccos(cosine.clip(-1, 1))
