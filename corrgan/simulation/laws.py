"""The law of one variable, as a rising function of a standard normal."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from corrgan.caching import cached_property
from corrgan.errors import InputError
from corrgan.matrix.entries import Array

REACH = 7.5  # one normal in 10¹³ lies further out
CELL = 1 / 64  # steps this fine change a correlation by 2e-5
LOOKUP_CELL = 1 / 128
MOST_LOOKED_UP = 50  # different values; with more, too many cells need a search
CUBIC_ERROR = 5e-7  # in standard deviations of the normal

Curve = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Law:
    """`values[k]` between `thresholds[k - 1]` and `thresholds[k]`, or a `curve` close to that."""

    values: Array
    thresholds: Array
    curve: Curve | None = None

    def __call__(self, normals: Array) -> Array:
        if self.curve:
            return self.curve(normals)
        values = self._lookup.take(((normals + REACH) / LOOKUP_CELL).astype(np.intp), mode="clip")
        split = np.flatnonzero(np.isnan(values))
        values[split] = self.values[self.thresholds.searchsorted(normals[split])]
        return values

    @property
    def masses(self) -> Array:
        edges = np.concatenate([[-np.inf], self.thresholds, [np.inf]])
        return np.where(edges[:-1] < 0, np.diff(ndtr(edges)), -np.diff(ndtr(-edges)))

    @cached_property
    def _lookup(self) -> Array:
        """The value in each cell of a fine grid, or NaN in the few that hold a threshold."""
        steps = self.thresholds.searchsorted(np.arange(-REACH, REACH, LOOKUP_CELL))
        return np.where(steps[:-1] == steps[1:], self.values[steps[1:]], np.nan)


def from_values(values: Array) -> Law:
    law = from_masses(*np.unique(values, return_counts=True))
    if len(law.values) <= MOST_LOOKED_UP:
        return law
    ranked = np.sort(values)
    return replace(
        law, curve=lambda z: ranked.take((ndtr(z) * len(ranked)).astype(np.intp), mode="clip")
    )


def from_masses(values: Any, masses: Any) -> Law:
    masses = masses / masses.sum()
    kept = masses > ndtr(-REACH) / len(masses)
    return _varying(values[kept].astype(np.float64), normals_between(masses[kept]))


def normals_between(masses: Array) -> Array:
    """The normals that cut off these masses, each summed from the nearer tail."""
    below, above = masses.cumsum()[:-1], masses[::-1].cumsum()[-2::-1]
    return ndtri(np.minimum(below, above)) * np.where(below < above, 1, -1)


def from_quantiles(quantiles: Curve, smooth: bool) -> Law:
    """Cubics are many times faster than SciPy, which is left the kinks, gaps and steep ends."""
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
    cubics = _cubics(edges)
    error = np.abs(np.polyval(cubics, 0.5) - centres)
    cubics[:, ~(smooth & (error < CUBIC_ERROR * np.diff(edges) / CELL))] = np.nan

    def curve(normals: Array) -> Array:
        normals = normals.clip(-REACH, REACH - CELL / 2)
        within = (normals + REACH) / CELL
        cells = within.astype(np.intp)
        within -= cells
        values = cubics[0].take(cells)
        for coefficients in cubics[1:]:
            values *= within
            values += coefficients.take(cells)
        if (rough := np.isnan(values)).any():
            values[rough] = quantiles(normals[rough])
        return values

    rises = np.diff(centres) > 0  # equal values, as in a censored law, share one rank
    return _varying(centres[np.append(True, rises)], grid[2:-2:2][rises], curve)


def _cubics(edges: Array) -> Array:
    """For each cell, the coefficients of the cubic through its two edges and the next two."""
    near = np.lib.stride_tricks.sliding_window_view(np.pad(edges, 1, "edge"), 4).T
    cubics = np.linalg.inv(np.vander([-1, 0, 1, 2])) @ (near - near[1])
    cubics[-1] = near[1]
    return cubics


def _varying(values: Array, thresholds: Array, curve: Curve | None = None) -> Law:
    if len(values) < 2:
        raise InputError("a constant has no correlations; give two or more different values")
    return Law(values, thresholds, curve)
