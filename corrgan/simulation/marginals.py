"""From the forms in which users give marginals to a law for each variable."""

from collections.abc import Mapping, Set
from itertools import islice
from typing import Any

import numpy as np
from scipy.sparse import issparse

from corrgan.errors import InputError, about, notify, notify_about
from corrgan.matrix.entries import Array
from corrgan.matrix.inputs import is_frame, is_positions
from corrgan.matrix.labels import Labels, variable_names
from corrgan.matrix.vectors import unmasked
from corrgan.simulation.distributions import from_distribution, is_distribution
from corrgan.simulation.laws import Law, from_values
from corrgan.simulation.options import in_order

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
                if np.isnan(values).any():
                    gaps.append(name)
                found[id(one)] = [from_values(values[~np.isnan(values)])]
            if len(found[id(one)]) > 1 and not is_distribution(given):
                raise InputError("its parameters must be single numbers")
    notify_about("left out the missing values among those observed for", gaps)
    laws = [law for one in each for law in found[id(one)]]
    if len(laws) not in (1, dim):
        raise _wrong_count(len(laws), dim)
    return laws * (dim // len(laws))


def _one_each(given: Any, dim: int, labels: Labels) -> list[Any]:
    if is_distribution(given):
        return [_by_label(given, dim, labels)]
    single = not hasattr(given, "__len__") or getattr(given, "ndim", 1) == 0
    if single or isinstance(given, str | bytes | Set) or issparse(given):
        raise InputError(f"{_EXPECTED}; not {given!r}")
    labelled = isinstance(given, Mapping) or is_frame(given)
    if not labelled and len(given) and all(map(_is_value, islice(given, dim))):
        if len(given) == dim and not any(isinstance(each, str) for each in given):
            raise InputError(
                f"{dim:,} numbers could be observed values or a parameter for each variable; give "
                f"a distribution, such as stats.poisson(rates), or [values] * {dim}"
            )
        return [given]
    if hasattr(given, "items"):
        return in_order("marginals", given, dim, labels)
    return list(given.T if getattr(given, "ndim", 1) == 2 else given)


def _is_value(given: Any) -> bool:
    """A number, a word or a blank, which cannot be a variable's whole marginal."""
    return not is_distribution(given) and (isinstance(given, str) or not hasattr(given, "__len__"))


def _by_label(frozen: Any, dim: int, labels: Labels) -> Any:
    """Parameters in a Series, as in `stats.poisson(counts.mean())`, go by their labels."""

    def is_labelled(value: Any) -> bool:
        return hasattr(value, "keys") and not is_positions(value.keys())

    def ordered(value: Any) -> Any:
        return in_order("parameters", value, dim, labels) if is_labelled(value) else value

    args, keywords = getattr(frozen, "args", ()), getattr(frozen, "kwds", {})
    if not labels or not any(map(is_labelled, [*args, *keywords.values()])):
        return frozen
    return frozen.dist(*map(ordered, args), **{k: ordered(v) for k, v in keywords.items()})


def _numbers(given: Any) -> Array:
    if getattr(getattr(given, "dtype", None), "ordered", False):
        given = _levels(getattr(given, "cat", given))
    try:
        if np.asarray(given).dtype.kind not in "biufO":
            raise TypeError
        if hasattr(given, "isna"):
            given = given.astype("Float64").to_numpy(np.float64, na_value=np.nan)
        values = np.asarray(unmasked(np.asanyarray(given, dtype=np.float64)))
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"{_EXPECTED}; words need an order, as in pandas.Categorical(words, levels, True)"
        ) from None
    if values.ndim != 1:
        raise InputError(f"{_EXPECTED} in a flat list")
    if np.isinf(values).any() or np.isnan(values).all():
        raise InputError("the observed values must be finite numbers")
    return values


def _levels(ordered: Any) -> Array:
    """An ordered Categorical's own numbers or, for words, their places from 1."""
    levels = np.asarray(ordered.categories)
    if levels.dtype.kind not in "biuf":
        notify(f"numbered its levels from 1: {', '.join(map(str, levels))}")
        levels = np.arange(1, len(levels) + 1)
    return np.append(levels, np.nan)[ordered.codes]  # a blank has the code -1


def _wrong_count(count: int, dim: int) -> InputError:
    return InputError(
        f"there are {count:,} marginals for {dim:,} variables; give one for all, one each, or a "
        "table of observed values with a column for each"
    )
