"""From the forms in which users give marginals to a law for each variable."""

from collections.abc import Mapping
from numbers import Number
from typing import Any

import numpy as np

from corrgan.errors import InputError, about, notify_about
from corrgan.matrix.entries import Array
from corrgan.matrix.inputs import is_frame
from corrgan.matrix.labels import Labels, variable_names
from corrgan.matrix.simulation.laws import Law, from_distribution, from_values, is_distribution
from corrgan.matrix.simulation.variables import in_order
from corrgan.matrix.vectors import unmasked

_EXPECTED = "a marginal is a SciPy distribution, such as stats.poisson(2), or observed numbers"


def read_marginals(given: Any, dim: int, labels: Labels) -> list[Law]:
    """Variables that were given the same object share one law."""
    each, gaps = _one_each(given, dim, labels), []
    names = variable_names(labels, dim) if len(each) == dim else ["all variables"] * len(each)
    if len(each) not in (1, dim):
        raise _wrong_count(len(each), dim)
    found: dict[int, list[Law]] = {}
    for name, one in zip(names, each, strict=True):
        if id(one) in found:
            continue
        with about(f"the marginal of {name}", notices=True):
            if is_distribution(one):
                found[id(one)] = from_distribution(one)
            else:
                values = _numbers(one)
                gaps += [name] * bool(np.isnan(values).any())
                found[id(one)] = [from_values(values[~np.isnan(values)])]
            if len(found[id(one)]) > 1 and one is not given:
                raise InputError("its parameters must be single numbers")
    notify_about("left out the missing values among those observed for", gaps)
    laws = [law for one in each for law in found[id(one)]]
    if len(laws) not in (1, dim):
        raise _wrong_count(len(laws), dim)
    return laws * (dim // len(laws))


def _one_each(given: Any, dim: int, labels: Labels) -> list[Any]:
    if is_distribution(given):
        return [given]
    single = not hasattr(given, "__len__") or getattr(given, "ndim", 1) == 0
    if single or isinstance(given, str | bytes):
        raise InputError(f"{_EXPECTED}; not {given!r}")
    labelled = isinstance(given, Mapping) or is_frame(given)
    if not labelled and isinstance(next(iter(given), None), Number | np.bool_):
        if len(given) == dim:
            raise InputError(
                f"{dim:,} numbers could be observed values or a parameter for each variable; give "
                f"a distribution, such as stats.poisson(rates), or [values] * {dim}"
            )
        return [given]
    if hasattr(given, "items"):
        each = in_order("marginals", given, dim, labels)
        unused = [name for name, _ in given.items() if labels and str(name) not in labels]
        notify_about("left out the marginals of variables that the matrix lacks", unused)
        return each
    return list(given.T if getattr(given, "ndim", 1) == 2 else given)


def _numbers(given: Any) -> Array:
    try:
        if np.asarray(given).dtype.kind not in "biufO":
            raise TypeError
        if hasattr(given, "isna"):
            given = given.astype("Float64").to_numpy(np.float64, na_value=np.nan)
        values = np.asarray(unmasked(np.asanyarray(given, dtype=np.float64)))
    except (TypeError, ValueError):
        raise InputError(_EXPECTED) from None
    if values.ndim != 1:
        raise InputError(f"{_EXPECTED} in a flat list")
    if np.isinf(values).any() or np.isnan(values).all():
        raise InputError("the observed values must be finite numbers")
    return values


def _wrong_count(count: int, dim: int) -> InputError:
    return InputError(
        f"there are {count:,} marginals for {dim:,} variables; give one for all, one each, or a "
        "table of observed values with a column for each"
    )
