"""Statistics of a matrix, by name or as any function, worked out for a stack."""

from collections.abc import Callable
from typing import Any

import numpy as np

from corrgan.arguments import one_of
from corrgan.errors import InputError
from corrgan.evaluation.features import Profile
from corrgan.evaluation.network import ROUNDING
from corrgan.evaluation.scoring import TRAITS
from corrgan.matrix.entries import Array
from corrgan.matrix.inputs import Labelled

Statistic = str | Callable[[Array], Any]


def _one_by_one(table: str, name: str) -> Callable[[Profile], Any]:
    return lambda p: [TRAITS[table](Profile(matrix)).get(name, np.nan) for matrix in p.matrices]


# The report gives these for a whole stack, and a test needs them for each matrix.
NAMED: dict[str, Callable[[Profile], Any]] = {
    "mean": lambda p: p.entries.mean(axis=1),
    **dict.fromkeys(["std", "matrix_std"], lambda p: p.entries.std(axis=1)),
    **dict.fromkeys(["skew", "matrix_skew"], lambda p: p.moments[:, 2]),
    "lower_tail": lambda p: np.quantile(p.entries, 0.01, axis=1),
    "upper_tail": lambda p: np.quantile(p.entries, 0.99, axis=1),
    "positive_entries": lambda p: (p.sorted_entries > 0).mean(axis=1),
    "first_eigenvalue": lambda p: p.spectra[:, -1] / p.dim,
    "next_eigenvalues": lambda p: p.spectra[:, -5:-1].sum(axis=1) / p.dim,
    "min_eigenvalue": lambda p: np.where(p.spectra[:, 0] > ROUNDING**2, p.spectra[:, 0], 0),
    "matrix_rank": lambda p: (np.abs(p.spectra) > ROUNDING).sum(axis=1),
    "positive_loadings": lambda p: (p.first_vectors > ROUNDING**0.5).mean(axis=1),
    "hierarchy": lambda p: p.hierarchy,
    "leaves": lambda p: (p.tree_degrees == 1).mean(axis=1),
    "largest_hub": lambda p: p.tree_degrees.max(axis=1),
    "partial_std": lambda p: p.partials.std(axis=1),
    "strength": lambda p: p.strengths.mean(axis=1),
    "strength_std": lambda p: p.strengths.std(axis=1),
    "clustering": lambda p: p.clustering.mean(axis=1),
    "modularity": lambda p: p.modularity,
    **{
        name: _one_by_one("portfolio", name)
        for name in ("portfolio_risk", "portfolio_leverage", "portfolio_largest")
    },
    "eigenvalues": lambda p: p.spectra[:, ::-1],
    "strengths": lambda p: p.strengths,
    "entries": lambda p: p.matrices,
}


def of_stacks(statistic: Statistic) -> Callable[[Array], Array]:
    if callable(statistic):
        return lambda stack: _stacked([_numbers(statistic(matrix)) for matrix in stack])
    one_of("statistic, unless it is a function,", statistic, NAMED)
    return lambda stack: np.asarray(NAMED[statistic](Profile(Labelled(stack, None))), float)


def require_one_shape(shapes: set[tuple[int, ...]]) -> None:
    if len(shapes) > 1:
        raise InputError(
            f"the statistic must always have one shape, not {min(shapes)} and {max(shapes)}"
        )


def _stacked(values: list[Array]) -> Array:
    require_one_shape({value.shape for value in values})
    return np.array(values, float)


def _numbers(value: Any) -> Array:
    try:
        numbers = np.asarray(value)
    except ValueError:  # ragged
        numbers = np.array(None)
    if numbers.dtype.kind not in "biuf" or not numbers.size:
        raise InputError(f"the statistic must give a real number or an array, not {value!r:.60}")
    return numbers.astype(float)
