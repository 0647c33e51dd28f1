"""Whether classifiers can tell samples from real matrices, and the verdict that they support.

Random folds ask whether the samples could be more of these very data. But overlapping windows are
nearly copies, and a classifier that recalls them would expose even a perfect generator. Blocked
folds test it on new periods or subjects, but then miss what a generator gets wrong about the
periods at hand. So the first can only clear a generator, and only the second can condemn one.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from corrgan.evaluation.bootstrap import Observed, Resampling, first_copies, with_intervals
from corrgan.evaluation.distances import standardise
from corrgan.evaluation.network import ROUNDING
from corrgan.matrix.entries import Array

FOLDS = 5
FEWEST_EXAMPLES = 10  # on each side, for an AUC
FEWEST_TO_CLEAR = 100  # with fewer, a classifier is too weak for its failure to mean anything
PLAIN = 0.98  # an AUC that further random folds would only confirm
NEAR_CHANCE = 0.35, 0.62
MOST_REPEATS = 0.1
STEP = np.pi * ROUNDING  # irrational, so that no round value lies halfway between two steps
RANDOM_FOLDS = {
    "auc_trees": "boosted trees have",
    "auc_unseen": "trees on the unseen statistics have",
    "auc_linear": "a linear classifier has",
}
BLOCKED = "auc_blocked"
ALIKE, APART, INCONCLUSIVE = "hard to tell apart", "told apart", "inconclusive"

Mask = NDArray[np.bool_]


def classifier_scores(
    sample: Observed, real: Observed, twins: NDArray | None = None
) -> dict[str, float]:
    """Cross-validated areas under the ROC curve: 0.5 is chance, 1 is never wrong.

    `twins` has the position of the real matrix that each sample shares data with, or -1. Without
    them, the sample comes from the real data's own blocks.
    """
    count, firsts = len(sample), first_copies(sample.entries, real.entries)
    own, theirs = sides = [Resampling(side, serial=False) for side in np.split(firsts, [count])]
    scores = {
        "distinct": min(own.block_count, theirs.block_count),
        "repeats": 1 - own.block_count / count,
    }
    if min(count, len(real)) < FEWEST_EXAMPLES:
        return scores | dict.fromkeys(RANDOM_FOLDS, np.nan)
    from sklearn.linear_model import LogisticRegression

    rng, trees = np.random.default_rng(0), _trees(len(firsts))
    features, unseen = _rows(sample.features, real.features), _rows(sample.unseen, real.unseen)
    # A repeated matrix stays in one fold, or it would be learned and then tested.
    places = np.r_[rng.permutation(count), rng.permutation(len(real))][firsts] % FOLDS
    folds = [(places != fold, places == fold) for fold in range(FOLDS)]
    linear = LogisticRegression(solver="newton-cholesky"), features[:, : real.summaries.shape[1]]
    tests = zip(RANDOM_FOLDS, [(trees, features), (trees, unseen), linear], strict=True)
    for name, (classifier, rows) in tests:
        scores |= _area(name, _wins(classifier, rows, count, folds, PLAIN), sides)
    if sample.block_count < own.block_count or real.block_count < theirs.block_count:
        rows = np.hstack([features, unseen])
        if twins is not None and sample.block_count == own.block_count:
            twins = np.where(twins < 0, _partners(rows[:count], rows[count:]), twins)
        trees = _trees(len(rows) // 4)  # small ones do, since fine detail is lost on new periods
        wins = _wins(trees, rows, count, _blocked_folds(sample, real, twins), np.inf)
        scores |= _area(BLOCKED, wins, [sample, real])
    return scores


def verdict(row: Mapping[str, Any], is_sound: bool) -> tuple[str, str]:
    """What a row's AUCs support, and why. Copies and invalid matrices are not sound."""
    low, high = NEAR_CHANCE
    if np.isnan([row[key] for key in RANDOM_FOLDS]).any():
        return INCONCLUSIVE, f"an AUC takes {FEWEST_EXAMPLES} different matrices on each side"

    def ends(key: str) -> tuple[float, float]:
        return row.get(f"{key}_low", np.nan), row.get(f"{key}_high", np.nan)

    def told(key: str) -> str:
        interval = "" if np.isnan(ends(key)[0]) else " ({:.2f} to {:.2f})".format(*ends(key))
        who = RANDOM_FOLDS.get(key, "trees tested on new periods or subjects have")
        return f"{who} an AUC of {row[key]:.2f}{interval}"

    best = max(RANDOM_FOLDS, key=row.__getitem__)
    found = told(best)
    if any(ends(key)[0] > high for key in RANDOM_FOLDS):
        if BLOCKED not in row:
            return APART, found
        if np.isnan(row[BLOCKED]):
            blocked = "there are too few periods or subjects for a test on new ones"
        else:
            blocked = told(BLOCKED)
        if ends(BLOCKED)[0] > high:
            return APART, f"{found}, and {blocked}"
        return INCONCLUSIVE, f"{found}, but may only recall windows that overlap; {blocked}"
    for key in *RANDOM_FOLDS, BLOCKED:
        if row.get(key, np.nan) < low:
            return INCONCLUSIVE, f"{told(key)}, and so far below chance is no sign of likeness"
    if not is_sound or row["repeats"] > MOST_REPEATS:
        return INCONCLUSIVE, "its matrices are not all valid, new and different"
    if row["distinct"] < FEWEST_TO_CLEAR:
        return INCONCLUSIVE, f"{found}, but one side has under {FEWEST_TO_CLEAR} matrices"
    for key in best, *RANDOM_FOLDS:
        if not low <= ends(key)[0] <= ends(key)[1] <= high:
            return INCONCLUSIVE, f"{told(key)}, which may or may not lie within {low} to {high}"
    return ALIKE, f"{found}, and no other classifier does better"


def _rows(sample: Array, real: Array) -> Array:
    # Trees split at any scale, and would read what rounding leaves in a constant statistic.
    rows = np.rint(np.vstack([sample, real]) / STEP) * STEP
    # Squashed, so that a far-off generator cannot stall the linear solver.
    return np.arcsinh(standardise(rows, real))


def _trees(rows: int) -> Any:
    """They grow with the table, up to scikit-learn's default size at 4,000 rows."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    count = int(np.clip(rows // 32, 20, 100))
    return HistGradientBoostingClassifier(
        max_iter=count,
        learning_rate=min(10 / count, 0.3),
        max_leaf_nodes=int(np.clip(rows // 32, 8, 31)),
        min_samples_leaf=int(np.clip(rows // 200, 5, 20)),
        max_bins=64,
        max_features=0.5,  # or all trees would lean on one statistic, which a new period may upset
        random_state=0,
    )


def _partners(sample: Array, real: Array) -> NDArray[np.intp]:
    """For each sample, the real row of the same rank along the real rows' main direction.

    A draw that imitates a period must be tested with it. Else the classifier meets that period
    only as draws, and takes the real one for generated. Finer matching would count against a
    perfect generator.
    """
    main = np.linalg.svd(real - real.mean(axis=0), full_matrices=False)[2][0]
    ranks = np.argsort(np.argsort(sample @ main))
    return np.argsort(real @ main)[ranks * len(real) // len(sample)]


def _blocked_folds(sample: Observed, real: Observed, twins: NDArray | None) -> Mask:
    """The `_roles` of both sides' rows. A sample follows its twin, or else its block's others."""
    if twins is None:
        places = {block: place for place, block in enumerate(real.blocks)}
    else:
        places = dict(zip(sample.blocks[twins >= 0], twins[twins >= 0], strict=True))
    by_block = np.array([places.get(block, -1) for block in sample.blocks])
    twins = by_block if twins is None else np.where(twins < 0, by_block, twins)
    theirs = _roles(real)
    return np.concatenate([np.where(twins < 0, _roles(sample), theirs[..., twins]), theirs], -1)


def _roles(side: Observed) -> Mask:
    """For each fold, the rows to learn from and the rows to test on."""
    blocks = side.blocks[first_copies(side.entries)]
    known = np.unique(blocks)
    order = known if side.serial else np.random.default_rng(0).permutation(known)
    # The periods on either side of the tested ones share windows with them, and are left out.
    reach = np.array([[-1], [0], [1]]) * side.serial
    return np.array(
        [
            [~np.isin(blocks, tested + reach), np.isin(blocks, tested)]
            for tested in np.array_split(order, FOLDS)
        ]
    )


def _wins(classifier: Any, rows: Array, count: int, folds: Iterable[Any], enough: float) -> Array:
    """For each tested row, the share of the other side's that it is rightly ordered against."""
    is_real, wins = np.arange(len(rows)) >= count, np.full(len(rows), np.nan)
    # On tables this small, the trees' threads spend their time waiting for each other.
    with threadpool_limits(1):
        for learn, test in folds:
            if all(len(np.unique(is_real[part])) == 2 for part in (learn, test)):
                odds = classifier.fit(rows[learn], is_real[learn]).decision_function(rows[test])
                right = (1 + np.sign(odds[is_real[test], None] - odds[~is_real[test]])) / 2
                wins[test] = np.concatenate([right.mean(axis=0), right.mean(axis=1)])
                if min(right.shape) >= 3 * FEWEST_EXAMPLES and np.nanmean(wins) > enough:
                    break
    return wins


def _area(name: str, wins: Array, sides: list[Resampling]) -> dict[str, float]:
    """The area is the real rows' mean share of wins. In a replicate, each side adds its error."""
    if np.isnan(wins).all():
        return {name: np.nan}
    rng, parts = np.random.default_rng(0), np.split(wins, [len(sides[0].blocks)])
    errors = [
        side.shares(rng) @ np.nan_to_num(part - np.nanmean(part)) / np.isfinite(part).mean()
        for side, part in zip(sides, parts, strict=True)
    ]
    areas = np.clip(np.nanmean(parts[1]) + errors[0] + errors[1], 0, 1)
    return with_intervals({name: areas}, np.max([side.widening for side in sides]))
