"""The correlation matrices that a sample leaves plausible."""

from typing import Any

import numpy as np

from corrgan.arguments import MAX_DIM, finite_number, whole_number
from corrgan.errors import InputError, name_some, notify
from corrgan.generators.inverse_wishart import InverseWishart
from corrgan.matrix.entries import Array, diagonal, from_factor, row_dots, unit_rows
from corrgan.matrix.inputs import axis_labels, is_frame, valid_matrix
from corrgan.matrix.labels import Labels, variable_names
from corrgan.matrix.layouts import real_numbers

FEWEST_ROWS, MOST_ROWS = 3, 1e12
PRIOR_ROWS = 3  # the prior scale that a pair of variables' own likelihood prefers
LEAST_UNEXPLAINED = 1e-9  # for each row, so that copies of a variable leave the scale definite
NARROWED = 1.2  # the factor on an entry's variance from which smoothness is worth a notice


class Posterior(InverseWishart):
    """The posterior of the true correlations, given independent rows of normal data.

    `data` is a time-by-variable table, or a correlation matrix with the `length` that it was
    measured on. For series that are smooth in time, give their matrix and `effective_length`.

    The prior is the inverse Wishart with `dim + 1` degrees of freedom, under which each entry is
    uniform (Barnard, McCulloch and Meng 2000). Its scale for a variable is three times the variance
    that its closest partner leaves unexplained, so neither units nor entries near ±1 bias it.
    Rows with a gap are left out, with a notice. `matrix` and `length` are what it was given.

    >>> draws = Posterior([[1, 0.5], [0.5, 1]], 100).sample(10_000, rng=0)
    >>> np.quantile(draws[:, 0, 1], [0.05, 0.95]).round(1)
    array([0.4, 0.6])
    """

    def __init__(self, data: Any, length: float | None = None) -> None:
        if length is None:
            self.matrix, length, self.labels = _measured(data)
        else:
            self.matrix, self.labels = valid_matrix("the input to Posterior", data)
        self.length = finite_number("length", length, FEWEST_ROWS, MOST_ROWS)
        closest = np.square(self.matrix - np.eye(len(self.matrix))).max(axis=1)
        # Taking out the means costs one row.
        prior = PRIOR_ROWS * (1 - closest) / (self.length - 1)
        root = np.linalg.cholesky(self.matrix + np.diag(prior + LEAST_UNEXPLAINED))
        super().__init__(root, self.length + 1)


def _measured(series: Any) -> tuple[Array, int, Labels]:
    """The Pearson matrix of the complete rows, their number, and the labels."""
    values = real_numbers(series)
    if values.ndim != 2:
        raise InputError(f"series must be one time-by-variable table, not of shape {values.shape}")
    dim = whole_number("the number of variables", values.shape[1], 1, MAX_DIM)
    labels = axis_labels(series.columns) if is_frame(series) else None
    if len(values) == dim and np.allclose(diagonal(values), 1, atol=1e-3):
        raise InputError("this is a matrix, so give the length of the series behind it too")
    complete = values[np.isfinite(values).all(axis=1)]
    if len(complete) < FEWEST_ROWS:
        raise InputError(f"series need {FEWEST_ROWS} rows without a gap, not {len(complete)}")
    if gaps := len(values) - len(complete):
        notify(f"left out {gaps:,} of {len(values):,} rows, which have a missing value")
    ranges = np.ptp(complete, axis=0)
    if still := np.array(variable_names(labels, dim))[ranges == 0].tolist():
        raise InputError(f"constant columns have no correlation: {name_some(still)}; remove them")
    units = unit_rows(((complete - complete.mean(axis=0)) / ranges).T)
    _note_smoothness(units)
    return from_factor(units), len(complete), labels


def _note_smoothness(units: Array) -> None:
    """Bartlett's variance of an entry, to the first lag, is 1 + 2 lag² times that of white rows."""
    lag = row_dots(units[:, 1:], units[:, :-1]).mean()
    if lag > 4 / np.sqrt(units.shape[1]) and 1 + 2 * lag**2 > NARROWED:
        notify(
            f"successive rows correlate at {lag:.2f}, so they are worth fewer independent ones and "
            "these draws spread too little; use Posterior(correlation(series), "
            "effective_length(series)), or in a command --like with --length"
        )
