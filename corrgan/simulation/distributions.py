"""From SciPy's distributions, of the older kind and the newer, to laws."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtr

from corrgan.errors import InputError
from corrgan.matrix.entries import Array
from corrgan.simulation.laws import REACH, Law, from_masses, from_quantiles

MAX_SPAN = 2**21  # values on either side of a discrete law's median
_OLDER, _NEWER = ("cdf", "sf", "ppf", "isf"), ("cdf", "ccdf", "icdf", "iccdf")


def is_distribution(given: Any) -> bool:
    return any(all(hasattr(given, name) for name in kind) for kind in (_OLDER, _NEWER))


def from_distribution(given: Any) -> list[Law]:
    """One law, or one for each element of a frozen distribution's array of parameters."""
    if isinstance(given, type):
        raise InputError(f"{given.__name__} needs its parameters: {given.__name__}(...)")
    if getattr(given, "numargs", 0):
        raise InputError(f"{given.name} needs its parameters: {given.name}({given.shapes})")
    try:
        medians = np.asarray((given.ppf if hasattr(given, "ppf") else given.icdf)(0.5))
    except (TypeError, ValueError) as error:
        raise InputError(f"SciPy cannot use the distribution's parameters: {error}") from error
    if not np.isfinite(medians).all():
        raise InputError("the distribution's parameters are outside their range")
    if not medians.ndim:
        return [_law(given, float(medians))]
    if medians.ndim > 1 or not hasattr(given, "dist"):
        raise InputError("these parameters are arrays; give a list of distributions, one each")
    spread = partial(np.broadcast_to, shape=medians.shape)
    return [
        _law(
            given.dist,
            median,
            *(spread(value)[k] for value in given.args),
            **{name: spread(value)[k] for name, value in given.kwds.items()},
        )
        for k, median in enumerate(medians)
    ]


def _law(given: Any, median: float, /, *args: Any, **keywords: Any) -> Law:
    """The parameters are passed along, since freezing costs more than the whole of a count law."""

    def method(name: str) -> Any:
        return lambda *points: getattr(given, name)(*points, *args, **keywords)

    below, above, lower, upper = map(method, _OLDER if hasattr(given, "ppf") else _NEWER)

    def quantiles(normals: Array) -> Array:
        values, high = np.empty(len(normals)), normals > 0
        values[~high] = lower(ndtr(normals[~high]))
        values[high] = upper(ndtr(-normals[high]))
        return values

    family = getattr(given, "dist", given)
    if hasattr(family, "xk"):  # rv_discrete(values=...)
        return from_masses(family.xk + (method("support")()[0] - family.xk[0]), family.pk)
    if _is_searched(family):
        from corrgan.simulation.densities import integrated_quantiles

        within = partial(integrated_quantiles, method("pdf"), below, median)
        # A circular law's density goes on past the ends that its quantiles have.
        faster = within(*method("support")()) or within(*quantiles(np.array([-REACH, REACH])))
        return from_quantiles(faster or quantiles, smooth=True)
    # The newer kind has both: a discrete law's density is infinite, and a transformed one's
    # pmf recurses without end.
    dense = not hasattr(given, "pmf") or (hasattr(given, "pdf") and np.isfinite(given.pdf(median)))
    if dense or not method("pmf")(median) > 0:
        return from_quantiles(quantiles, smooth=True)
    # Outwards from the median: SciPy's search for a far quantile can exhaust the memory.
    span = 8
    while span < MAX_SPAN:
        span *= 4
        if (outside := below(median - span - 1) + above(median + span)) < 1e-12:
            break
    values = median + np.arange(-span, span + 1)
    masses = method("pmf")(values)
    if outside < 1e-9 and abs(masses.sum() - 1) < 1e-4:
        return from_masses(values, masses)
    if masses.max() < 1e-3:  # ties are too rare to matter
        return from_quantiles(quantiles, smooth=False)
    raise InputError(
        f"a discrete law must keep to whole numbers within {MAX_SPAN:,} of its median; give "
        "values drawn from it"
    )


def _is_searched(family: Any) -> bool:
    """Whether it has a density but leaves `_ppf`, the hook for quantiles, to SciPy's search."""
    from scipy.stats import rv_continuous

    kind = type(family)
    return (
        issubclass(kind, rv_continuous)
        and kind._ppf is rv_continuous._ppf
        and kind._pdf is not rv_continuous._pdf
    )
