"""`simulate`: from a matrix and the options to the series."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.arguments import Seed, finite_number, one_of, random_stream, true_or_false
from corrgan.errors import InputError
from corrgan.matrix.inputs import Matrices
from corrgan.simulation.noise import draw, draw_exactly, mixing_of
from corrgan.simulation.options import (
    read_autocorrelation,
    read_tolerance,
    read_volatilities,
    require_compatible,
    require_length,
)

MEASURES = ("pearson", "spearman")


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
            for (NORTA; Cario and Nelson 1997), to 0.0001, or past ±0.999 to 0.001.
        measure: "pearson" or "spearman": which correlation the series are to have.
        autocorrelation: Each variable's correlation with its previous row, by that measure. At
            longer lags, binary and rare counts forget much more slowly than a Markov chain would.
        tolerance: The largest miss to accept where the pairs cannot all be met at once. By
            default 3 / sqrt(length), which sampling noise hides, kept between 0.005 and 0.02.

    >>> series = simulate([[1, 0.6], [0.6, 1]], 100, rng=0, exact=True)
    >>> float(np.corrcoef(series.T)[0, 1].round(12))
    0.6
    """
    given = Matrices.of(matrix).valid()
    stack, labels = given.stack, given.labels
    periods, dim = stack.shape[:2]
    require_length(length, periods, dim, true_or_false("exact", exact))
    if df is not None and (df := finite_number("df", df)) <= 2:
        raise InputError(f"df must be above 2, or the series have no correlations; it is {df}")
    one_of("measure", measure, MEASURES)
    tolerance = read_tolerance(tolerance, length / periods)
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
    require_compatible(chosen)
    stream, latent = random_stream(rng), None
    if chosen["marginals"] or chosen["spearman"] or chosen["autocorrelation"]:
        from corrgan.simulation.latent import Latent  # loads SciPy, which plain series do without

        latent = Latent(marginals, measure, lagged, labels)
        stack = latent.shocks(stack, tolerance)
    parts = [
        (draw_exactly if exact else draw)(mixing_of(each, scale), int(rows), df, stream)
        for each, scale, rows in zip(stack, scales, even_lengths(length, periods), strict=True)
    ]
    series = np.concatenate(parts) if periods > 1 else parts[0]
    if latent and length:
        latent.remember(series, stack[0], scales[0], stream)
        latent.transform(series)
    return given.columns_like(series)


def even_lengths(rows: int, periods: int) -> NDArray[np.intp]:
    """The rows of each period, as equal as can be."""
    return np.diff(np.arange(periods + 1) * rows // periods)
