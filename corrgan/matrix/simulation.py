"""Series that have a given correlation matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.arguments import Seed, finite_number, random_stream, require_room, whole_number
from corrgan.errors import InputError
from corrgan.matrix.blocks import BLOCK_ENTRIES
from corrgan.matrix.entries import Array
from corrgan.matrix.faults import TOLERANCE
from corrgan.matrix.inputs import columns_like, valid_stack
from corrgan.matrix.labels import Labels, distinct, name_some
from corrgan.matrix.threads import map_on_threads

# Matrix products need blocks this tall to run at full speed.
FEWEST_ROWS = 256


def simulate(
    matrix: Any,
    length: int,
    *,
    rng: Seed = None,
    exact: bool = False,
    df: float | None = None,
    volatilities: Any = 1.0,
) -> Any:
    """A `(length, dim)` table of independent observations, from any valid matrix, singular too.

    They are Gaussian, or multivariate Student-t with `df` degrees of freedom, and have mean 0.
    `volatilities` are their standard deviations: one number, one per variable, or a mapping from
    labels. With `exact`, the sample itself has that mean, those deviations and that matrix.

    A `(periods, dim, dim)` stack is a path: each matrix in turn holds for an equal share of the
    rows, and `volatilities` may have a row for each.

    >>> series = simulate([[1, 0.6], [0.6, 1]], 100, rng=0, exact=True)
    >>> float(np.corrcoef(series.T)[0, 1].round(12))
    0.6
    """
    stack, labels = valid_stack(matrix)
    periods, dim = stack.shape[:2]
    require_room((whole_number("length", length, 0), dim), "simulate it in shorter parts")
    if periods > max(1, length):
        raise InputError(
            f"a stack is a path through time, and {length:,} rows leave some of its {periods:,} "
            "matrices none; raise the length, or pick one matrix"
        )
    if exact and length // periods <= dim:
        raise InputError(
            f"an exact sample needs more observations than its {dim:,} variables, not "
            f"{length // periods:,}{' for each matrix' * (periods > 1)}; raise the length, or do "
            "without exact"
        )
    if df is not None and finite_number("df", df) <= 2:
        raise InputError(f"df must be above 2, or the series have no correlations; it is {df}")
    draw, stream = _draw_exactly if exact else _draw, random_stream(rng)
    scales = _scales(volatilities, periods, dim, labels)
    parts = [
        draw(scale[:, None] * _factor(each), int(rows), df, stream)
        for each, scale, rows in zip(stack, scales, even_lengths(length, periods), strict=True)
    ]
    first = matrix[0] if isinstance(matrix, list) else matrix
    return columns_like(first, np.concatenate(parts) if periods > 1 else parts[0])


def even_lengths(rows: int, periods: int) -> NDArray[np.intp]:
    """The rows of each period, as equal as can be."""
    return np.diff(np.arange(periods + 1) * rows // periods)


def _draw_exactly(mixing: Array, length: int, df: float | None, rng: np.random.Generator) -> Array:
    dim = len(mixing)
    noise = _draw(np.eye(mixing.shape[1]), length, df, rng)
    noise -= noise.mean(axis=0)
    # Nearly square or heavy-tailed noise is ill-conditioned: one pass leaves it short of white.
    if length < 2 * dim + 10 or df is not None:
        noise = noise @ _whitening(noise).T
    return noise @ (mixing @ _whitening(noise)).T


def _draw(mixing: Array, length: int, df: float | None, rng: np.random.Generator) -> Array:
    """Unit-variance noise through `mixing`, in blocks that each have their own random stream."""
    series = np.empty((length, len(mixing)))
    step = max(FEWEST_ROWS, BLOCK_ENTRIES // len(mixing))

    def fill(start: int, seed: int) -> None:
        block, stream = series[start : start + step], np.random.Generator(np.random.SFC64(seed))
        noise = stream.standard_normal((len(block), mixing.shape[1]))
        if df is not None:
            noise *= np.sqrt((df - 2) / stream.chisquare(df, (len(block), 1)))
        np.matmul(noise, mixing.T, out=block)

    starts = range(0, length, step)
    run = map_on_threads if len(starts) > 1 else map
    list(run(fill, starts, rng.integers(2**63, size=len(starts))))
    return series


def _factor(matrix: Array) -> Array:
    """F with F Fᵀ = matrix, and as few columns as its rank."""
    try:
        return np.linalg.cholesky(matrix).astype(np.float64)
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(matrix)
        kept = values > TOLERANCE / 100
        return vectors[:, kept] * np.sqrt(values[kept])


def _whitening(noise: Array) -> Array:
    return np.linalg.inv(np.linalg.cholesky(noise.T @ noise / (len(noise) - 1)))


def _scales(volatilities: Any, periods: int, dim: int, labels: Labels) -> Array:
    if hasattr(volatilities, "items"):
        names = distinct([str(label) for label, _ in volatilities.items()])
        positions = [str(position) for position in range(dim)]
        if not labels and set(names) != set(positions):
            raise InputError(
                "volatilities has labels and the matrix has none to match them with; give the "
                "matrix as a DataFrame, or the volatilities as a list in its order"
            )
        by_label = {str(label): value for label, value in volatilities.items()}
        if missing := [label for label in labels or [] if label not in by_label]:
            raise InputError(f"volatilities has no value for {name_some(missing)}")
        volatilities = np.transpose([by_label[label] for label in labels or positions])
    expected = InputError(
        f"volatilities must be one positive number, or {dim:,} of them"
        + ", or a row of them for each matrix" * (periods > 1)
    )
    try:
        scales = np.broadcast_to(np.asarray(volatilities, dtype=np.float64), (periods, dim))
    except (TypeError, ValueError):
        raise expected from None
    if not ((scales > 0) & (scales < 1e100)).all():
        raise expected
    return scales
