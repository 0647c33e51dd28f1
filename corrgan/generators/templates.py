"""Structured correlation matrices to add noise to."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from corrgan.arguments import MAX_DIM, finite_number, whole_number
from corrgan.errors import InfeasibleError, InputError
from corrgan.matrix.entries import Array, seal
from corrgan.matrix.faults import TOLERANCE, lowest_eigenvalues
from corrgan.matrix.variables import require_one_order
from corrgan.matrix.vectors import finite_array, finite_vector, read_points

BLOCK_ADVICE = "weaken the correlations between blocks, or make those within a block more alike"


def block_template(sizes: Sequence[int], within: ArrayLike, between: float = 0.0) -> Array:
    """Blocks of constant correlation. `within` is one value, or one for each block.

    >>> block_template([2, 1], within=0.7, between=0.2)
    array([[1. , 0.7, 0.2],
           [0.7, 1. , 0.2],
           [0.2, 0.2, 1. ]])
    """
    return _blocks(sizes, between, lambda lags, value: np.full(len(lags), value), within=within)


def toeplitz_template(sizes: Sequence[int], within: ArrayLike, between: float = 0.0) -> Array:
    """Blocks in which variables `k` places apart have correlation `within ** k`."""
    return _blocks(sizes, between, lambda lags, value: value**lags, within=within)


def hub_template(
    sizes: Sequence[int], strongest: ArrayLike, weakest: ArrayLike, between: float = 0.0
) -> Array:
    """Toeplitz blocks whose first variable, the hub, has correlations that fall in a line."""
    return _blocks(
        sizes,
        between,
        lambda lags, first, last: np.linspace(first, last, len(lags)),
        strongest=strongest,
        weakest=weakest,
    )


def nested_template(branching: Sequence[int], correlations: ArrayLike) -> Array:
    """Blocks within blocks, both listed from the outermost level inwards.

    `nested_template([3, 2, 10], [0.1, 0.3, 0.6])` is 3 sectors of 2 industries of 10 stocks, with
    0.1 between sectors, 0.3 between a sector's industries and 0.6 within an industry.
    """
    counts = block_sizes("branching", branching)
    dim = min(math.prod(counts), 10**18)  # short enough to print
    whole_number("the number of variables", dim, 1, MAX_DIM)
    require_one_order(branching=branching, correlations=correlations)
    values = _each("correlations", correlations, counts)
    matrix = np.ones((1, 1))
    for count, value in zip(counts[::-1], values[::-1], strict=True):
        matrix = np.kron(np.eye(count), matrix - value) + value
    return _checked(matrix)


def distance_template(
    positions: ArrayLike,
    length: float,
    near: float = 1.0,
    far: float = 0.0,
    *,
    period: float | None = None,
) -> Array:
    """Limited-range correlations: `far + (near - far) * exp(-distance / length)`.

    `positions` has a number, or a row of coordinates, for each variable. With a `period` they wrap
    around, as preferred directions (360) or orientations (180) do.

    >>> distance_template([0, 90, 350], length=60, near=0.5, period=360)[0].round(3)
    array([1.   , 0.112, 0.423])
    """
    points = read_points(positions)
    dim = whole_number("the number of variables", len(points), 1, MAX_DIM)
    length = finite_number("length", length, 1e-100)
    near, far = finite_number("near", near, -1, 1), finite_number("far", far, -1, 1)
    period = None if period is None else finite_number("period", period, 1e-100)
    squares = np.zeros((dim, dim))
    for axis in points.T:
        apart = np.abs(axis[:, None] - axis)
        if period is not None:
            apart %= period
            apart = np.minimum(apart, period - apart)
        squares += apart**2
    matrix = far + (near - far) * np.exp(-np.sqrt(squares) / length)
    return _checked(matrix, "these distances", "bring near and far closer to 0")


def _blocks(
    sizes: Sequence[int], between: float, by_lag: Callable[..., Array], **settings: ArrayLike
) -> Array:
    counts = block_sizes("sizes", sizes)
    dim = whole_number("the number of variables", sum(counts), 1, MAX_DIM)
    require_one_order(sizes=sizes, **settings)
    per_block = [_each(name, values, counts) for name, values in settings.items()]
    matrix = np.full((dim, dim), finite_number("between", between, -1, 1))
    for stop, size, *values in zip(np.cumsum(counts), counts, *per_block, strict=True):
        places = np.arange(int(size))
        first_row = np.append(1.0, by_lag(places[1:], *values))
        matrix[stop - size : stop, stop - size : stop] = first_row[abs(places[:, None] - places)]
    return _checked(matrix)


def block_sizes(name: str, values: Sequence[int]) -> list[int]:
    finite_vector(name, values)
    return [whole_number(f"each of {name}", value, 1, MAX_DIM) for value in values]


def _each(name: str, values: ArrayLike, counts: list[int]) -> Array:
    numbers = finite_array(name, values)
    if numbers.shape not in ((), (1,), (len(counts),)) or np.abs(numbers).max() > 1:
        raise InputError(f"{name} must be one correlation in [-1, 1], or a list of {len(counts)}")
    return np.broadcast_to(numbers, len(counts))


def _checked(matrix: Array, what: str = "these blocks", way_out: str = BLOCK_ADVICE) -> Array:
    lowest = lowest_eigenvalues(seal(matrix)[None])[0]
    if lowest < -TOLERANCE:
        raise InfeasibleError(
            f"{what} do not make a correlation matrix: an eigenvalue is {lowest:.3g}; {way_out}"
        )
    return matrix
