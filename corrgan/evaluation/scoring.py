"""All the scores of one stack: what it is like, and how it differs from real data."""

import numpy as np
from numpy.typing import NDArray

from corrgan.evaluation.bootstrap import Observed, with_intervals
from corrgan.evaluation.distances import pairwise, quantile_gap, sliced_distance, slices
from corrgan.evaluation.distribution import entry_distances, entry_statistics
from corrgan.evaluation.features import Profile, row_correlation
from corrgan.evaluation.realism import realism
from corrgan.matrix.blocks import by_blocks
from corrgan.matrix.diagnosis import ranks
from corrgan.matrix.entries import Array
from corrgan.matrix.faults import is_faulty
from corrgan.matrix.quantiles import midpoints

# A singular matrix has riskless portfolios, so each variable gets this much variance of its own.
RIDGE = 0.01
RESAMPLED_DIRECTIONS = 24


def describe(sample: Observed) -> dict[str, float]:
    """The scores that need no real data."""
    valid = ~is_faulty(sample.matrices, sample.spectra[:, 0])
    return {
        **with_intervals(entry_statistics(sample), sample.widening),
        **_stylised_facts(sample),
        "valid": valid.mean(),
        "min_eigenvalue": sample.spectra[:, 0].min(),
        "matrix_rank": np.median(ranks(sample.spectra)),
        **(_portfolio(sample.matrices[valid]) if valid.any() else {}),
    }


def contrast(sample: Observed, real: Observed, labelled: bool) -> dict[str, float]:
    """The scores against real data."""
    distances = {"distance": _sliced_replicates(sample, real), **entry_distances(sample, real)}
    widening = np.maximum(sample.widening, real.widening)
    return {
        **with_intervals(distances, widening),
        **realism(sample, real),
        **(_edge_agreement(sample, real) if labelled and len(sample) > 1 else {}),
    }


def _stylised_facts(profile: Profile) -> dict[str, float]:
    return {
        "positive_entries": (profile.entries > 0).mean(),
        "first_eigenvalue": profile.spectra[:, -1].mean() / profile.dim,
        "next_eigenvalues": profile.spectra[:, -5:-1].sum(axis=1).mean() / profile.dim,
        "positive_loadings": (profile.first_vectors > 0).mean(),
        "hierarchy": profile.hierarchy.mean(),
        "leaves": (profile.tree_degrees == 1).mean(),
        "largest_hub": profile.tree_degrees.max(axis=1).mean(),
    }


def _portfolio(matrices: Array) -> dict[str, float]:
    """Medians for the minimum-variance portfolio of variables with unit volatility."""
    dim = matrices.shape[-1]
    ridge, ones = RIDGE * np.eye(dim), np.ones(dim)
    unscaled = by_blocks(lambda block: np.linalg.solve(block + ridge, ones), matrices)
    precision = unscaled.sum(axis=1)
    weights = unscaled / precision[:, None]
    return {
        "portfolio_risk": np.median(precision**-0.5),
        "portfolio_leverage": np.median(np.abs(weights).sum(axis=1)),
        "portfolio_largest": np.median(weights.max(axis=1)),
    }


def _sliced_replicates(sample: Observed, real: Observed) -> Array:
    # A few directions show how much the distance varies; its value takes all of them.
    ours, theirs = (
        slices(s.summaries, real.summaries)[:RESAMPLED_DIRECTIONS] for s in (sample, real)
    )
    gaps = np.array(
        [
            quantile_gap(ours[:, _members(own)], theirs[:, _members(other)])
            for own, other in zip(sample.weights, real.weights, strict=True)
        ]
    )
    distance = sliced_distance(sample.summaries, real.summaries)
    return gaps * distance / gaps[0] if gaps[0] > 0 else gaps


def _members(weights: Array) -> NDArray[np.intp]:
    """Positions repeated in proportion to their weights."""
    return weights.cumsum().searchsorted(midpoints(len(weights)))


def _edge_agreement(sample: Profile, real: Profile) -> dict[str, float]:
    ours, theirs = sample.entries, real.entries
    own, usual = (pairwise(x, x).sum() / (len(x) * (len(x) - 1)) for x in (ours, theirs))
    spreads = [entries.std(axis=0, ddof=1).mean() for entries in (ours, theirs)]
    if spreads[1] < 1e-9:
        return {}
    return {
        "edge_correlation": float(row_correlation(ours.mean(axis=0), theirs.mean(axis=0))),
        "edge_spread": spreads[0] / spreads[1],
        "edge_energy": (2 * pairwise(ours, theirs).mean() - own - usual) / usual,
    }
