"""The pairs of variables whose mean or spread a generator misses most, beside the noise."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrgan.evaluation.bootstrap import FEWEST_BLOCKS, Observed
from corrgan.matrix.entries import Array

MEAN, SPREAD = "mean", "spread"
FALSE_ALARMS = 0.05  # the chance that a perfect generator has any pair marked
LEAST_SPREAD = 1e-4
PAIRS_AT_ONCE = 2**12


class _Pairs(NamedTuple):
    """Each pair's mean and spread, and their standard errors as shares of the spread."""

    means: Array
    spreads: Array
    mean_errors: Array
    spread_errors: Array
    caution: float  # by which to widen them


def worst_pairs(sample: Observed, real: Observed, labels: list[str], count: int) -> pd.DataFrame:
    """The `count` worst means and the `count` worst spreads, by their size in standard errors."""
    level = 1 - FALSE_ALARMS / (4 * real.entries.shape[1])  # two measures, each in two directions
    ours, theirs = _measured(sample, level), _measured(real, level)
    misses = np.abs([_mean_misses(ours, theirs), _spread_misses(ours, theirs)])
    measure, pair = np.indices((2, min(count, misses.shape[1]))).reshape(2, -1)
    pair = np.argsort(-misses, axis=1, kind="stable")[measure, pair]
    first, second = np.array(labels)[np.array(np.triu_indices(len(labels), 1))[:, pair]]
    table = pd.DataFrame(
        {
            "first": first,
            "second": second,
            "measure": np.array([MEAN, SPREAD])[measure],
            "real": np.array(theirs[:2])[measure, pair],
            "generated": np.array(ours[:2])[measure, pair],
            "errors": misses[measure, pair],
        }
    )
    is_large = table["errors"] > NormalDist().inv_cdf(level)
    table["beyond_chance"] = is_measured(sample, real) & is_large
    return table.sort_values("errors", ascending=False, kind="stable", ignore_index=True)


def is_measured(sample: Observed, real: Observed) -> bool:
    """With too few blocks to measure the noise, the order stands but nothing is marked."""
    return min(sample.block_count, real.block_count) >= FEWEST_BLOCKS


def in_words(pair: pd.Series) -> str:
    """A row of `worst_pairs`, as what the generator does with it."""
    if pair.measure == MEAN:
        return f"has a mean of {pair.generated:z.2f} for the real {pair.real:z.2f}"
    ratio = pair.generated / pair.real
    if ratio > 2:
        return f"varies {ratio:,.1f} times too much"
    return f"varies {abs(ratio - 1):.0%} too {'little' if ratio < 1 else 'much'}"


def _caution(sample: Observed, level: float) -> float:
    """Errors that few blocks give are unsure themselves, the more so far out in the tail."""
    from scipy.special import stdtrit

    if sample.block_count < FEWEST_BLOCKS:
        return 1.0
    return max(
        sample.widening, stdtrit(sample.block_count - 1, level) / NormalDist().inv_cdf(level)
    )


def _mean_misses(ours: _Pairs, theirs: _Pairs) -> Array:
    # A few periods may show too little spread by luck, which the generator's then makes up for.
    spreads = ours.spreads.clip(theirs.spreads, 2 * theirs.spreads)
    own, real = (side.caution * side.mean_errors for side in (ours, theirs))
    return (ours.means - theirs.means) / np.hypot(own * ours.spreads, real * spreads)


def _spread_misses(ours: _Pairs, theirs: _Pairs) -> Array:
    """A variance from few periods is skewed, and its cube root nearly normal (Wilson-Hilferty)."""
    roots, errors = [], []
    for side in (ours, theirs):
        # What the sample's own mean has absorbed of the variance is given back.
        roots.append(np.cbrt(side.spreads**2 * (1 + side.mean_errors**2)))
        errors.append(2 / 3 * side.spread_errors)
    gaps = roots[0] * (1 - errors[1] ** 2) - roots[1] * (1 - errors[0] ** 2)
    return gaps / np.hypot(
        roots[0] * errors[1] * theirs.caution, roots[1] * errors[0] * ours.caution
    )


def _measured(sample: Observed, level: float) -> _Pairs:
    # Few rows with the covariance of the bootstrap's weights stand for all its replicates.
    shifts = sample.weights[1:] - sample.weights[0]
    _, sizes, directions = np.linalg.svd(shifts / len(shifts) ** 0.5, full_matrices=False)
    shifts = (sizes[:, None] * directions)[: sample.block_count]
    parts = []
    for start in range(0, sample.entries.shape[1], PAIRS_AT_ONCE):
        entries = sample.entries[:, start : start + PAIRS_AT_ONCE]
        mean = entries.mean(axis=0)
        spread = np.maximum(entries.std(axis=0), LEAST_SPREAD)
        scores = (entries - mean) / spread
        noise = [np.linalg.norm(shifts @ each, axis=0) for each in (scores, scores**2 / 2)]
        parts.append([mean, spread, *noise])
    moments, errors = np.split(np.hstack(parts), 2)
    # Among many pairs some seem steady by luck, so none is trusted more than the typical one.
    typical = np.maximum(np.median(errors, axis=1, keepdims=True), (2 * len(sample)) ** -0.5)
    errors = np.maximum(errors, typical)
    return _Pairs(moments[0], moments[1], errors[0], errors[1], _caution(sample, level))
