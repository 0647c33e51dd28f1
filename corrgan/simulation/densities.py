"""Quantiles from a density, for laws such as `norminvgauss` where SciPy searches for each one."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.special import ndtr
from scipy.stats import norm

from corrgan.matrix.entries import Array
from corrgan.simulation.laws import REACH, Curve, normals_between

STEP = 1 / 16  # between nodes, in standard deviations of the normal
ROUNDS, MOST_PARTS = 5, 16
ERROR = 5e-6  # in probability
_CHECKED = np.linspace(-2.9, 3.1, 13)  # further out, SciPy's own integrals fail
_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(4)


@np.errstate(all="ignore")
def integrated_quantiles(
    density: Curve, cdf: Curve, median: float, *support: float
) -> Curve | None:
    """The quantile at each normal, or None where that does not agree with the law's own `cdf`."""
    low, high = (_towards(end, median, 1 / density(np.array([median]))[0]) for end in support)
    nodes = np.unique([*low, median, *high])
    masses = _masses(density, nodes[:-1], nodes[1:])
    for _ in range(ROUNDS):
        spans = np.diff(_normals(masses).clip(-REACH - 1, REACH + 1))
        parts = np.ceil(np.nan_to_num(spans) / STEP).clip(1, MOST_PARTS).astype(np.intp)
        places = np.append(0, np.cumsum(1 / parts.repeat(parts))).round(9)
        nodes, masses = np.interp(places, np.arange(len(nodes)), nodes), masses.repeat(parts)
        new = (parts > 1).repeat(parts)
        masses[new] = _masses(density, nodes[:-1][new], nodes[1:][new])
    normals = _normals(masses)
    inside = (np.abs(normals) < REACH + 1) & np.append(True, np.diff(normals) > 0)
    nodes, normals = nodes[inside], normals[inside]
    slopes = norm.pdf(normals) / density(nodes)
    if len(nodes) < 2 or not np.isfinite(slopes).all():
        return None
    spline = CubicHermiteSpline(normals, nodes, slopes)

    def quantiles(at: Array) -> Array:
        return spline(at.clip(normals[0], normals[-1])).clip(*support)

    agrees = np.abs(cdf(quantiles(_CHECKED)) - ndtr(_CHECKED)).max() < ERROR
    return quantiles if agrees else None


def _masses(density: Curve, starts: Array, stops: Array) -> Array:
    halves = (stops - starts) / 2
    heights = density((starts + halves)[:, None] + halves[:, None] * _POINTS)
    return np.nan_to_num(heights, posinf=0).clip(0) @ _WEIGHTS * halves


def _normals(masses: Array) -> Array:
    return np.pad(normals_between(masses / masses.sum()), 1, constant_values=(-np.inf, np.inf))


def _towards(end: float, median: float, width: float) -> Array:
    """Nodes ever further apart as they leave the median, and ever closer as they near an end."""
    offsets = width * 2.0 ** np.arange(-3, 50)
    offsets = offsets[offsets < abs(end - median)]
    nearing = end - (end - median) / 2.0 ** np.arange(1, 250) if np.isfinite(end) else median
    return np.append(median + np.sign(end - median) * offsets, nearing)
