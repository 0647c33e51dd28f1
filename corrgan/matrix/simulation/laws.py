"""The law of one variable, as a rising function of a standard normal."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import ndtr, ndtri

from corrgan.errors import InputError
from corrgan.matrix.entries import Array

REACH = 7.5  # one normal in 10¹³ lies further out
CELL = 1 / 64  # steps this fine change a correlation by 2e-5
LOOKUP_CELL = 1 / 128
_LOOKUP_EDGES = np.arange(-REACH, REACH, LOOKUP_CELL)
SPLINE_ERROR = 1e-6  # in standard deviations of the normal
MAX_SPAN = 2**21  # values on either side of a discrete law's median


@dataclass(frozen=True, eq=False)
class Law:
    """`values[k]` between `thresholds[k - 1]` and `thresholds[k]`, or a `curve` close to that."""

    values: Array
    thresholds: Array
    curve: Callable[[Array], Array] | None = None

    def __call__(self, normals: Array) -> Array:
        if self.curve:
            return self.curve(normals)
        # Most cells of a fine grid hold no threshold, and looking one up beats a search.
        steps = self.thresholds.searchsorted(_LOOKUP_EDGES)
        table = np.where(steps[:-1] == steps[1:], self.values[steps[1:]], np.nan)
        values = table.take(((normals + REACH) / LOOKUP_CELL).astype(np.intp), mode="clip")
        split = np.flatnonzero(np.isnan(values))
        values[split] = self.values[self.thresholds.searchsorted(normals[split])]
        return values

    @property
    def masses(self) -> Array:
        edges = np.concatenate([[-np.inf], self.thresholds, [np.inf]])
        return np.where(edges[:-1] < 0, np.diff(ndtr(edges)), -np.diff(ndtr(-edges)))


def is_distribution(given: Any) -> bool:
    return hasattr(given, "ppf") or hasattr(given, "icdf")


def from_values(values: Array) -> Law:
    return _from_masses(*np.unique(values, return_counts=True))


def from_distribution(given: Any) -> list[Law]:
    """One law, or one for each element of a frozen distribution's array of parameters."""
    if getattr(given, "numargs", 0):
        raise InputError(f"{given.name} needs its parameters: {given.name}({given.shapes})")
    medians = np.asarray((given.ppf if hasattr(given, "ppf") else given.icdf)(0.5))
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
    names = ["cdf", *(["sf", "ppf", "isf"] if hasattr(given, "ppf") else ["ccdf", "icdf", "iccdf"])]
    below, above, lower, upper = (partial(getattr(given, n), **keywords) for n in names)

    def quantiles(normals: Array) -> Array:
        values, high = np.empty(len(normals)), normals > 0
        values[~high] = lower(ndtr(normals[~high]), *args)
        values[high] = upper(ndtr(-normals[high]), *args)
        return values

    if hasattr(table := getattr(given, "dist", given), "xk"):  # rv_discrete(values=...)
        shift = given.support(*args, **keywords)[0] - table.xk[0]
        return _from_masses(table.xk + shift, table.pk)
    # The newer kind has both: a discrete law's density is infinite, and a transformed one's
    # pmf recurses without end.
    dense = not hasattr(given, "pmf") or (hasattr(given, "pdf") and np.isfinite(given.pdf(median)))
    if dense or not given.pmf(median, *args, **keywords) > 0:
        return _from_quantiles(quantiles, smooth=True)
    # Outwards from the median: SciPy's search for a far quantile can exhaust the memory.
    span = 8
    while span < MAX_SPAN:
        span *= 4
        outside = below(median - span - 1, *args) + above(median + span, *args)
        if outside < 1e-12:
            break
    values = median + np.arange(-span, span + 1)
    masses = given.pmf(values, *args, **keywords)
    if outside < 1e-9 and abs(masses.sum() - 1) < 1e-4:
        return _from_masses(values, masses)
    if masses.max() < 1e-3:  # ties are too rare to matter
        return _from_quantiles(quantiles, smooth=False)
    raise InputError(
        f"a discrete law must keep to whole numbers within {MAX_SPAN:,} of its median; give "
        "values drawn from it"
    )


def _from_masses(values: Any, masses: Any) -> Law:
    masses = masses / masses.sum()
    kept = masses > ndtr(-REACH) / len(masses)
    values, masses = values[kept], masses[kept]
    if len(values) < 2:
        raise InputError("a constant has no correlations; give two or more different values")
    below, above = masses.cumsum()[:-1], masses[::-1].cumsum()[-2::-1]
    thresholds = ndtri(np.minimum(below, above)) * np.where(below < above, 1, -1)
    return Law(values.astype(np.float64), thresholds)


def _from_quantiles(quantiles: Callable[[Array], Array], smooth: bool) -> Law:
    grid = np.arange(-REACH, REACH + CELL / 4, CELL / 2)
    with np.errstate(all="ignore"):
        found = quantiles(grid)
    if not np.isfinite(found[np.abs(grid) < 5]).all():
        raise InputError("SciPy gives no finite quantiles for it; give values drawn from it")
    # Far in a tail, a quantile that SciPy finds by search may be infinite or out of order.
    found[~np.isfinite(found)] = np.nan
    middle = len(grid) // 2
    found[middle:] = np.fmax.accumulate(found[middle:])
    found[middle::-1] = np.fmin.accumulate(found[middle::-1])
    edges, centres = found[::2], found[1::2]
    spline = CubicSpline(grid[::2], edges)
    error = np.abs(spline(grid[1::2]) - centres)
    trusted = smooth & (error < SPLINE_ERROR * np.diff(edges) / CELL)

    def curve(normals: Array) -> Array:
        """The spline is many times faster than SciPy, which keeps kinks, gaps and steep ends."""
        normals = normals.clip(-REACH, REACH - CELL / 2)
        values, rough = spline(normals), ~trusted[((normals + REACH) / CELL).astype(np.intp)]
        if rough.any():
            values[rough] = quantiles(normals[rough])
        return values

    return Law(centres, grid[2:-2:2], curve)
