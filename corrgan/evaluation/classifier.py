"""Whether classifiers can tell samples from real matrices, in periods or subjects new to them.

Overlapping windows are nearly copies. With random folds a classifier would recall them, and seem to
expose even a perfect generator.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from corrgan.evaluation.bootstrap import Observed, Resampling, with_intervals
from corrgan.evaluation.distances import standardise
from corrgan.matrix.entries import Array

FOLDS = 5
FEWEST_EXAMPLES = 10  # on each side
MANY_EXAMPLES = 500  # with fewer in all, more trees find no more

Mask = NDArray[np.bool_]


class Examples(NamedTuple):
    features: Array
    blocks: NDArray
    serial: bool

    @classmethod
    def of(cls, sample: Observed) -> "Examples":
        return cls(sample.features, sample.blocks, sample.serial)

    def part(self, chosen: NDArray) -> "Examples":
        return Examples(self.features[chosen], self.blocks[chosen], self.serial)


def classifier_scores(
    sample: Examples, real: Examples, twins: NDArray | None = None
) -> dict[str, float]:
    """The cross-validated area under the ROC curve: 0.5 is chance, 1 is never wrong.

    `twins` has the position of the real matrix that each sample shares data with, or -1. Without
    them, the sample comes from the real data's own blocks.
    """
    # Squashed, so that a far-off generator cannot stall the linear solver.
    rows = np.arcsinh(standardise(np.vstack([sample.features, real.features]), real.features))
    is_real = np.arange(len(rows)) >= len(sample.features)
    classifiers = _classifiers(len(rows))
    wins = {name: np.full(len(rows), np.nan) for name in classifiers}
    is_enough = min(len(sample.features), len(real.features)) >= FEWEST_EXAMPLES
    # On tables this small, the trees' threads spend their time waiting for each other.
    with threadpool_limits(1):
        for learn, test in _folds(sample, real, twins) if is_enough else []:
            if all(len(np.unique(is_real[part])) == 2 for part in (learn, test)):
                for name, classifier in classifiers.items():
                    model = classifier.fit(rows[learn], is_real[learn])
                    wins[name][test] = _wins(model.decision_function(rows[test]), is_real[test])
    rng = np.random.default_rng(0)
    sides = [Resampling(side.blocks, side.serial) for side in (sample, real)]
    weights = [side.shares(rng) for side in sides]
    areas = {name: _areas(shares, weights) for name, shares in wins.items()}
    return with_intervals(areas, np.max([side.widening for side in sides]))


def _classifiers(rows: int) -> dict[str, Any]:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression

    count, rate = (40, 0.2) if rows >= MANY_EXAMPLES else (20, 0.3)
    trees = HistGradientBoostingClassifier(
        max_iter=count,
        learning_rate=rate,
        max_leaf_nodes=8,
        min_samples_leaf=5,
        max_bins=64,
        max_features=0.5,  # or all trees would lean on one statistic, which a new period may upset
        random_state=0,
    )
    return {"auc_linear": LogisticRegression(solver="newton-cholesky"), "auc_trees": trees}


def _folds(sample: Examples, real: Examples, twins: NDArray | None) -> Mask:
    """The `_roles` of both sides' rows. A sample follows its twin, or else its own block."""
    if twins is None:
        places = {block: place for place, block in enumerate(real.blocks)}
        twins = np.array([places.get(block, -1) for block in sample.blocks])
    theirs = _roles(real)
    ours = theirs[..., twins]
    ours[..., twins < 0] = _roles(sample.part(twins < 0))
    return np.concatenate([ours, theirs], axis=-1)


def _roles(examples: Examples) -> Mask:
    """For each fold, the rows to learn from and the rows to test on."""
    rounded = examples.features.round(6)
    _, first, repeats = np.unique(rounded, axis=0, return_index=True, return_inverse=True)
    blocks = examples.blocks[first[repeats.ravel()]]  # a repeated matrix takes the first one's
    known = np.unique(blocks)
    order = known if examples.serial else np.random.default_rng(0).permutation(known)
    # The periods on either side of the tested ones share windows with them, and are left out.
    reach = np.array([[-1], [0], [1]]) * examples.serial
    return np.array(
        [
            [~np.isin(blocks, tested + reach), np.isin(blocks, tested)]
            for tested in np.array_split(order, FOLDS)
        ]
    )


def _wins(verdicts: Array, is_real: Mask) -> Array:
    """For each row, the share of the other side's rows that it is rightly ordered against."""
    right = (1 + np.sign(verdicts[is_real, None] - verdicts[~is_real])) / 2
    return np.concatenate([right.mean(axis=0), right.mean(axis=1)])


def _areas(wins: Array, weights: list[Array]) -> Array:
    """The area is the real rows' mean share of wins. In a replicate, each side adds its error."""
    if np.isnan(wins).all():
        return np.full(len(weights[0]), np.nan)
    sides = np.split(wins, [weights[0].shape[1]])
    errors = [
        own @ np.nan_to_num(shares - np.nanmean(shares)) / np.isfinite(shares).mean()
        for shares, own in zip(sides, weights, strict=True)
    ]
    return np.clip(np.nanmean(sides[1]) + errors[0] + errors[1], 0, 1)
