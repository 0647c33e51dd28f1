"""A least and a greatest value for each entry."""

from typing import Any, NamedTuple

import numpy as np

from corrgan.arguments import finite_number
from corrgan.errors import InfeasibleError
from corrgan.matrix.entries import Array, diagonal, seal
from corrgan.matrix.labels import Labels, variable_names
from corrgan.matrix.pairs import correlations, pair_table


class Bounds(NamedTuple):
    """Symmetric matrices with unit diagonals. Where they are equal, the entry is fixed."""

    low: Array
    high: Array


def read_bounds(low: Any, high: Any, dim: int, labels: Labels) -> Bounds:
    """Each is a number, a matrix with NaN for no bound, a mapping from pairs, or None."""
    names = variable_names(labels, dim)
    bounds = Bounds(_side("low", low, -1.0, labels, names), _side("high", high, 1.0, labels, names))
    if len(crossed := np.argwhere(bounds.low > bounds.high)):
        row, column = crossed[0]
        raise InfeasibleError(
            f"the bounds on r({names[row]}, {names[column]}) are crossed: low is "
            f"{bounds.low[row, column]:g} and high is {bounds.high[row, column]:g}"
        )
    return bounds


def _side(what: str, given: Any, widest: float, labels: Labels, names: list[str]) -> Array:
    dim = len(names)
    if given is None or np.isscalar(given):
        unbounded = given is None or given != given or given == widest * np.inf
        value = widest if unbounded else finite_number(what, given, -1, 1)
        return seal(np.full((dim, dim), value))
    # A bound on every entry, such as np.full((dim, dim), 0.6), says nothing of the diagonal.
    table = pair_table(what, given, dim, labels)
    diagonal(table)[...] = 1.0
    table[table == widest * np.inf] = np.nan
    return np.nan_to_num(correlations(what, table, names), nan=widest)
