"""The options of `simulate`: reading them, and which go together."""

import math
from typing import Any

import numpy as np

from corrgan.arguments import finite_number, require_room, whole_number
from corrgan.errors import InputError, name_some, notify_about
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels, distinct
from corrgan.matrix.variables import per_variable
from corrgan.matrix.vectors import finite_array

# A miss that passes unasked: three standard errors of a sample's correlation, within these bounds.
ALLOWED_MISS = 0.005, 0.02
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


def require_compatible(chosen: dict[str, Any]) -> None:
    for (one, other), way_out in _CLASHES.items():
        if chosen[one] and chosen[other]:
            raise InputError(f"{one} cannot go with {other}; {way_out}")


def require_length(length: int, periods: int, dim: int, exact: bool) -> None:
    require_room((whole_number("length", length, 0), dim), "simulate it in shorter parts")
    if periods > max(1, length):
        raise InputError(
            f"a stack is a path through time, and {length:,} rows leave some of its {periods:,} "
            "matrices none; raise the length, or pick one matrix"
        )
    if exact and length // periods <= dim:
        each = " for each matrix" if periods > 1 else ""
        raise InputError(
            f"an exact sample needs more observations than its {dim:,} variables, not "
            f"{length // periods:,}{each}; raise the length, or do without exact"
        )


def read_tolerance(given: float | None, rows: float) -> float:
    if given is None:
        return float(np.clip(3 / math.sqrt(max(rows, 1)), *ALLOWED_MISS))
    return finite_number("tolerance", given, 0, 2)


def in_order(name: str, mapping: Any, dim: int, labels: Labels) -> list[Any]:
    """A mapping's or a table's values in the matrix's order. Every variable needs one."""
    keys = set(distinct([str(key) for key, _ in mapping.items()]))
    known = labels or [str(position) for position in range(dim)]
    if not labels and keys != set(known):
        raise InputError(
            f"{name} has labels and the matrix has none to match them with; give the "
            f"matrix as a DataFrame, or the {name} as a list in its order"
        )
    values = per_variable(name, dict(mapping.items()), dim, known)
    if missing := [label for label, value in zip(known, values, strict=True) if value is None]:
        raise InputError(f"{name} has no value for {name_some(missing)}")
    if len(keys) > dim:
        unused = sorted(keys - set(known))
        notify_about(f"left out the {name} of variables that the matrix lacks", unused)
    return values


def read_volatilities(given: Any, periods: int, dim: int, labels: Labels) -> Array:
    scales = _numbers_for("volatilities", given, (periods, dim), labels)
    if not ((scales > 0) & (scales < 1e100)).all():
        rows = ", or a row of them for each matrix" if periods > 1 else ""
        raise InputError(f"volatilities must be one positive number, or {dim:,} of them{rows}")
    return scales


def read_autocorrelation(given: Any, dim: int, labels: Labels) -> Array:
    values = _numbers_for("autocorrelation", given, (dim,), labels)
    if not (np.abs(values) < 1).all():
        raise InputError(
            f"autocorrelation must be one number above -1 and below 1, or {dim:,} of them"
        )
    return values


def _numbers_for(name: str, given: Any, shape: tuple[int, ...], labels: Labels) -> Array:
    """Variables along the last axis. NaN, which is in no range, for what does not fit."""
    if labelled := hasattr(given, "items"):
        given = in_order(name, given, shape[-1], labels)
    try:
        values = finite_array(name, given)
        return np.broadcast_to(values.T if labelled else values, shape)
    except ValueError:
        return np.full(shape, np.nan)
