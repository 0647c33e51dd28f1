"""All the scores of one stack: what it is like, and how it differs from real data."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from corrgan.evaluation.bootstrap import Observed, with_intervals
from corrgan.evaluation.copying import Neighbours
from corrgan.evaluation.distances import Points, coverage, quantile_gap, sliced_distance, slices
from corrgan.evaluation.features import Profile
from corrgan.evaluation.network import ROUNDING, row_correlation
from corrgan.evaluation.scope import Scope
from corrgan.matrix.entries import Array, midpoints, quantiles

# A singular matrix has riskless portfolios, so each variable gets this much variance of its own.
RIDGE = 0.01
RESAMPLED_DIRECTIONS = 24
GRID_POINTS = 2048
MATRIX_LEVELS = midpoints(10)

Scores = dict[str, float]


def describe(sample: Observed, scope: Scope) -> Scores:
    """The scores that need no real data."""
    scores = with_intervals(entry_statistics(sample), sample.widening)
    scores["valid"] = sample.is_valid.mean()
    scores["min_eigenvalue"] = sample.spectra[:, 0].min()
    scores["matrix_rank"] = np.median((np.abs(sample.spectra) > ROUNDING).sum(axis=1))
    for table in scope.scored:
        scores |= TRAITS[table](sample)
    return scores


class Reference:
    """Real matrices to score against. What depends on them alone is worked out once."""

    def __init__(self, real: Observed, scope: Scope) -> None:
        self.real, self._scope = real, scope
        self._neighbours = Neighbours(real.entries, real)
        points = self._neighbours.points
        # A row's twins and its edge distance share this large product.
        self._gaps = lru_cache(1)(lambda sample: points.distances(sample.entries))
        # A sample's sliced distance and its replicates, on the same replicates of `real` for all.
        self.distances = cache(lambda sample: _sliced_replicates(sample, real))
        if scope.labels:
            self._usual_gap = _mean_gap(points)
            self._means, self._spread = real.entries.mean(axis=0), _pair_spread(real)
        if scope.groups:
            self._group_means = scope.group_means(real.matrices.mean(axis=0))

    def contrast(self, sample: Observed) -> Scores:
        """All the scores against real data but the classifiers'."""
        real, scope = self.real, self._scope
        distances = {"distance": self.distances(sample), **entry_distances(sample, real)}
        scores = with_intervals(distances, np.maximum(sample.widening, real.widening))
        scores["coverage"] = coverage(sample.features, real.features)
        if scope.labels and len(sample) > 1 and self._spread > ROUNDING:
            scores |= self._edge_agreement(sample)
        if scope.labels and "network" in scope.scored:
            scores["partial_pattern"] = _pattern(sample.partials, real.partials)
            scores["strength_pattern"] = _pattern(sample.strengths, real.strengths)
        if scope.groups:
            gaps = scope.group_means(sample.matrices.mean(axis=0)) - self._group_means
            scores["group_gap"] = np.abs(gaps).max()
        return scores

    def twins(self, sample: Profile) -> NDArray[np.intp]:
        """The position of the real matrix that each sample copies or overlaps, or else -1."""
        gaps = self._gaps(sample)
        return np.where(gaps.min(axis=1) < self._neighbours.copy_within, gaps.argmin(axis=1), -1)

    def _edge_agreement(self, sample: Profile) -> Scores:
        between, own = self._gaps(sample).mean(), _mean_gap(Points(sample.entries))
        return {
            "edge_correlation": float(row_correlation(sample.entries.mean(axis=0), self._means)),
            "edge_spread": _pair_spread(sample) / self._spread,
            "edge_energy": (2 * between - own) / self._usual_gap - 1,
        }


def entry_statistics(sample: Observed) -> dict[str, Array]:
    """Those of the off-diagonal entries, each with its replicates."""
    weights, (means, stds, skews) = sample.weights, sample.moments.T
    centre = means.mean()
    offsets = means - centre
    first, second = weights @ offsets, weights @ (stds**2 + offsets**2)
    third = weights @ (skews * stds**3 + 3 * offsets * stds**2 + offsets**3)
    variance = np.maximum(second - first**2, 0)
    grid = _grid(sample)
    low, high = np.array(
        [np.interp([0.01, 0.99], cdf, grid) for cdf in _pooled_cdf(sample, grid)]
    ).T
    return {
        "mean": centre + first,
        "std": np.sqrt(variance),
        "skew": (third - 3 * first * second + 2 * first**3) / variance.clip(ROUNDING**2) ** 1.5,
        "lower_tail": low,
        "upper_tail": high,
        "std_of_means": np.sqrt(np.maximum(weights @ offsets**2 - first**2, 0)),
        "matrix_std": weights @ stds,
        "matrix_skew": weights @ skews,
    }


def entry_distances(sample: Observed, real: Observed) -> dict[str, Array]:
    """Wasserstein-1 and Kolmogorov-Smirnov distances, pooled and per matrix.

    Pooling cannot tell calm and turbulent matrices from matrices that each mix both. So the
    per-matrix distances take one quantile of each matrix, compare how it is distributed across
    the two samples, and average over ten quantiles.
    """
    grid = _grid(sample, real)
    wasserstein, ks = _distances(_pooled_cdf(sample, grid) - _pooled_cdf(real, grid), grid)
    signed = np.hstack([sample.weights, -real.weights])
    per_level = []
    for values in np.vstack([quantiles(s.sorted_entries, MATRIX_LEVELS) for s in (sample, real)]).T:
        order = np.argsort(values)
        last_of_ties = np.diff(values[order], append=np.inf) > 0
        gaps = signed[:, order].cumsum(axis=1)[:, last_of_ties]
        per_level.append(_distances(gaps, values[order][last_of_ties]))
    matrix_wasserstein, matrix_ks = np.mean(per_level, axis=0)
    return {
        "wasserstein": wasserstein,
        "ks": ks,
        "matrix_wasserstein": matrix_wasserstein,
        "matrix_ks": matrix_ks,
    }


def _grid(*samples: Observed) -> Array:
    low = min(sample.sorted_entries[:, 0].min() for sample in samples)
    high = max(sample.sorted_entries[:, -1].max() for sample in samples)
    return np.linspace(low, high, GRID_POINTS)


def _pooled_cdf(sample: Observed, grid: Array) -> Array:
    counts = np.array([row.searchsorted(grid, "right") for row in sample.sorted_entries], float)
    return sample.weights @ counts / sample.entries.shape[1]


def _distances(cdf_gaps: Array, points: Array) -> tuple[Array, Array]:
    sizes = np.abs(cdf_gaps)
    return sizes[:, :-1] @ np.diff(points), sizes.max(axis=1)


def _stylised_facts(profile: Profile) -> Scores:
    return {
        "positive_entries": (profile.sorted_entries > 0).mean(),
        "first_eigenvalue": profile.spectra[:, -1].mean() / profile.dim,
        "next_eigenvalues": profile.spectra[:, -5:-1].sum(axis=1).mean() / profile.dim,
        "positive_loadings": (profile.first_vectors > ROUNDING**0.5).mean(),
        "hierarchy": profile.hierarchy.mean(),
        "leaves": (profile.tree_degrees == 1).mean(),
        "largest_hub": profile.tree_degrees.max(axis=1).mean(),
    }


def _network(profile: Profile) -> Scores:
    return {
        "partial_std": float(profile.partials.std()),
        "strength": profile.strengths.mean(),
        "strength_std": profile.strengths.std(axis=1).mean(),
        "clustering": float(profile.clustering.mean()),
        "modularity": profile.modularity.mean(),
    }


def _portfolio(profile: Profile) -> Scores:
    """Medians for the minimum-variance portfolio of variables with unit volatility."""
    if not (valid := profile.is_valid).any():
        return {}
    shifts = np.where(valid, RIDGE, 1 - profile.spectra[:, 0])
    unscaled = profile.shifted(lambda each: np.linalg.solve(each, np.ones(profile.dim)), shifts)
    unscaled = unscaled[valid]
    precision = unscaled.sum(axis=1)
    weights = unscaled / precision[:, None]
    return {
        "portfolio_risk": np.median(precision**-0.5),
        "portfolio_leverage": np.median(np.abs(weights).sum(axis=1)),
        "portfolio_largest": np.median(weights.max(axis=1)),
    }


TRAITS: dict[str, Callable[[Profile], Scores]] = {
    "facts": _stylised_facts,
    "network": _network,
    "portfolio": _portfolio,
}


def _sliced_replicates(sample: Observed, real: Observed) -> Array:
    # A few directions show how much the distance varies; its value takes all of them.
    ours, theirs = (
        slices(side.summaries, real.summaries)[:RESAMPLED_DIRECTIONS] for side in (sample, real)
    )
    replicates = zip(sample.weights, real.weights, strict=True)
    gaps = np.array([quantile_gap(_drawn(ours, a), _drawn(theirs, b)) for a, b in replicates])
    return gaps - gaps[0] + sliced_distance(sample.summaries, real.summaries)


def _drawn(rows: Array, weights: Array) -> Array:
    """The columns, repeated in proportion to their weights. Unlike an index, `take` leaves each
    row contiguous, which sorts faster."""
    return rows.take(weights.cumsum().searchsorted(midpoints(len(weights))), axis=1)


def _mean_gap(points: Points) -> float:
    return points.among().sum() / (len(points) * (len(points) - 1))


def _pair_spread(profile: Profile) -> float:
    return profile.entries.std(axis=0, ddof=1).mean()


def _pattern(ours: Array, theirs: Array) -> float:
    return float(row_correlation(ours.mean(axis=0, dtype=float), theirs.mean(axis=0, dtype=float)))
