"""The pairs of variables whose mean or spread a generator misses most, beside the noise."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from corrgan.evaluation.bootstrap import Observed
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


def worst_pairs(sample: Observed, real: Observed, labels: list[str], count: int) -> pd.DataFrame:
    """The `count` worst means and the `count` worst spreads, by their size in standard errors."""
    ours, theirs = _measured(sample), _measured(real)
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
    table["beyond_chance"] = table["errors"] > _chance(sample, real, misses.size)
    return table.sort_values("errors", ascending=False, kind="stable", ignore_index=True)


def in_words(pair: pd.Series) -> str:
    """A row of `worst_pairs`, as what the generator does with it."""
    if pair.measure == MEAN:
        return f"has a mean of {pair.generated:z.2f} for the real {pair.real:z.2f}"
    ratio = pair.generated / pair.real
    if ratio > 2:
        return f"varies {ratio:,.1f} times too much"
    return f"varies {abs(ratio - 1):.0%} too {'little' if ratio < 1 else 'much'}"


def _chance(sample: Observed, real: Observed, tests: int) -> float:
    """The most that chance gives. With too few periods to measure the noise, NaN marks nothing."""
    from scipy.special import ndtri, stdtrit

    level, blocks = 1 - FALSE_ALARMS / 2 / tests, min(sample.block_count, real.block_count)
    widening = np.maximum(sample.widening, real.widening)
    return np.maximum(ndtri(level) * widening, stdtrit(blocks - 1, level))


def _mean_misses(ours: _Pairs, theirs: _Pairs) -> Array:
    # A few periods may show too little spread by luck, which the generator's then makes up for.
    spreads = ours.spreads.clip(theirs.spreads, 2 * theirs.spreads)
    errors = np.hypot(ours.mean_errors * ours.spreads, theirs.mean_errors * spreads)
    return (ours.means - theirs.means) / errors


def _spread_misses(ours: _Pairs, theirs: _Pairs) -> Array:
    """A variance from few periods is skewed, and its cube root nearly normal (Wilson-Hilferty)."""
    roots, errors = [], []
    for side in (ours, theirs):
        # What the sample's own mean has absorbed of the variance is given back.
        roots.append(np.cbrt(side.spreads**2 * (1 + side.mean_errors**2)))
        errors.append(2 / 3 * side.spread_errors)
    gaps = roots[0] * (1 - errors[1] ** 2) - roots[1] * (1 - errors[0] ** 2)
    return gaps / np.hypot(roots[0] * errors[1], roots[1] * errors[0])


def _measured(sample: Observed) -> _Pairs:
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
        errors = [np.linalg.norm(shifts @ each, axis=0) for each in (scores, scores**2 / 2)]
        parts.append([mean, spread, *errors])
    moments, errors = np.split(np.hstack(parts), 2)
    # Among many pairs some seem steady by luck, so none is trusted more than the typical one.
    typical = np.maximum(np.median(errors, axis=1, keepdims=True), (2 * len(sample)) ** -0.5)
    return _Pairs(*moments, *np.maximum(errors, typical))
