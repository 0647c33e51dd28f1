"""Drawing the series."""

from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from corrgan.arguments import (
    MAX_SOLVED_DIM,
    Seed,
    finite_number,
    one_of,
    random_stream,
    require_room,
    whole_number,
)
from corrgan.errors import InputError
from corrgan.matrix.batches import BATCH_ENTRIES
from corrgan.matrix.entries import Array
from corrgan.matrix.faults import TOLERANCE
from corrgan.matrix.inputs import columns_like, valid_stack
from corrgan.matrix.labels import Labels, variable_names
from corrgan.matrix.simulation.variables import read_autocorrelation, read_volatilities
from corrgan.matrix.threads import map_on_threads

if TYPE_CHECKING:
    from corrgan.matrix.simulation.latent import Latent
    from corrgan.matrix.simulation.laws import Law

MEASURES = ("pearson", "spearman")
# A miss that passes unasked: three standard errors of a sample's correlation, within these bounds.
ALLOWED_MISS = 0.005, 0.02
# Matrix products need blocks this tall to run at full speed.
FEWEST_ROWS = 256
COLUMNS_AT_ONCE = 8  # a cache line of each row
_CLASHES = {
    ("marginals", "df"): "give Student-t marginals, stats.t(df)",
    ("marginals", "volatilities"): "give each marginal its own scale",
    ("marginals", "exact"): "do without exact, which would bend their laws",
    ("autocorrelation", "df"): "give Student-t marginals, stats.t(df)",
    ("autocorrelation", "exact"): "do without exact",
    ("autocorrelation", "a stack"): "each matrix would linger into the next, so pick one",
    ("spearman", "df"): "give Student-t marginals, stats.t(df)",
    ("spearman", "exact"): "do without exact, which matches Pearson's correlation",
}


def simulate(
    matrix: Any,
    length: int,
    *,
    rng: Seed = None,
    exact: bool = False,
    df: float | None = None,
    volatilities: Any = 1.0,
    marginals: Any = None,
    measure: str = "pearson",
    autocorrelation: Any = 0.0,
    tolerance: float | None = None,
) -> Any:
    """A `(length, dim)` table of observations, from any valid matrix, singular too.

    By default they are independent and Gaussian, or multivariate Student-t with `df` degrees of
    freedom, and have mean 0. `volatilities` are their standard deviations: one number, one per
    variable, or a mapping from labels. With `exact`, the sample itself has that mean, those
    deviations and that matrix.

    A `(periods, dim, dim)` stack is a path: each matrix in turn holds for an equal share of the
    rows, and `volatilities` may have a row for each.

    Args:
        marginals: A SciPy distribution or observed values: one for all, one each, a mapping from
            labels, or a table with a column each. They transform normals whose matrix is solved
            for (NORTA; Cario and Nelson 1997).
        measure: "pearson" or "spearman": which correlation the series are to have.
        autocorrelation: Each variable's correlation with its previous row, by that measure.
        tolerance: The largest miss to accept where the pairs cannot all be met at once. By
            default 3 / sqrt(length), which sampling noise hides, kept between 0.005 and 0.02.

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
    one_of("measure", measure, MEASURES)
    if tolerance is None:
        tolerance = float(np.clip(3 * np.sqrt(periods / max(length, 1)), *ALLOWED_MISS))
    tolerance = finite_number("tolerance", tolerance, 0, 2)
    scales = read_volatilities(volatilities, periods, dim, labels)
    lagged = read_autocorrelation(autocorrelation, dim, labels)
    chosen = {
        "marginals": marginals is not None,
        "spearman": measure == "spearman",
        "autocorrelation": lagged.any(),
        "df": df is not None,
        "exact": exact,
        "volatilities": not (isinstance(volatilities, Real) and volatilities == 1),
        "a stack": periods > 1,
    }
    for (one, other), way_out in _CLASHES.items():
        if chosen[one] and chosen[other]:
            raise InputError(f"{one} cannot go with {other}; {way_out}")
    draw, stream = _draw_exactly if exact else _draw, random_stream(rng)
    matrices, laws = list(stack), None
    if chosen["marginals"] or chosen["spearman"] or chosen["autocorrelation"]:
        latent, laws = _behind(marginals, measure, lagged, labels)
        matrices = latent.shocks(stack, tolerance)
    parts = [
        draw(scale[:, None] * _factor(each), int(rows), df, stream)
        for each, scale, rows in zip(matrices, scales, even_lengths(length, periods), strict=True)
    ]
    series = np.concatenate(parts) if periods > 1 else parts[0]
    if chosen["autocorrelation"] and length:
        before = _draw(scales[0, :, None] * _factor(latent.kept * matrices[0]), 1, None, stream)
        _remember(series, before[0], latent)
    if laws:
        _transform(series, laws)
    return columns_like(matrix, series)


def even_lengths(rows: int, periods: int) -> NDArray[np.intp]:
    """The rows of each period, as equal as can be."""
    return np.diff(np.arange(periods + 1) * rows // periods)


def _behind(
    marginals: Any, measure: str, autocorrelation: Array, labels: Labels
) -> "tuple[Latent, list[Law] | None]":
    # These load SciPy, which plain series do without.
    from corrgan.matrix.simulation.latent import Latent
    from corrgan.matrix.simulation.links import HermiteLink, NormalLink
    from corrgan.matrix.simulation.marginals import read_marginals

    if (dim := len(autocorrelation)) > MAX_SOLVED_DIM:
        raise InputError(
            f"{dim:,} variables are past the limit of {MAX_SOLVED_DIM:,} for marginals, Spearman's "
            "correlation or autocorrelation"
        )
    names = variable_names(labels, dim)
    laws = None if marginals is None else read_marginals(marginals, dim, labels)
    link = HermiteLink(laws, measure, names) if laws else NormalLink(measure)
    return Latent(link, autocorrelation, names), laws


def _remember(shocks: Array, before: Array, latent: "Latent") -> None:
    """Turn shocks into autoregressions, in place, that go on from the row `before`."""
    from scipy.linalg.blas import dtbsv  # as scipy.signal's lfilter, which is slow to load

    shocks *= latent.fresh
    shocks[:1] += latent.memory * before
    bands = np.ones((2, len(shocks)), order="F")
    for column, memory in zip(shocks.T, latent.memory, strict=True):
        bands[1] = -memory
        column[:] = dtbsv(1, bands, column, lower=1, diag=1)


def _transform(normals: Array, laws: "list[Law]") -> None:
    def fill(start: int) -> None:
        part = slice(start, start + COLUMNS_AT_ONCE)
        for top in range(0, len(normals), BATCH_ENTRIES):
            block = normals[top : top + BATCH_ENTRIES, part].T
            block[:] = [law(row) for law, row in zip(laws[part], block.copy(), strict=True)]

    map_on_threads(fill, range(0, len(laws), COLUMNS_AT_ONCE))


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
    step = max(FEWEST_ROWS, BATCH_ENTRIES // len(mixing))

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
