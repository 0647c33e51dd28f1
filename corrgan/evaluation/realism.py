"""Whether samples can be told from real matrices, and whether they reach all kinds of them."""

import numpy as np
from numpy.typing import NDArray

from corrgan.evaluation.distances import pairwise, standardise
from corrgan.evaluation.features import Profile
from corrgan.matrix.entries import Array

FOLDS = 5
FEWEST_TO_CLASSIFY = 10
# The coverage that a perfect generator should expect, which sets the neighbourhoods' size.
PERFECT_COVERAGE = 0.95


def realism(sample: Profile, real: Profile) -> dict[str, float]:
    ours, theirs = (np.hstack([side.summaries, side.structure]) for side in (sample, real))
    ours, theirs = standardise(ours, theirs), standardise(theirs, theirs)
    return _classifier_scores(ours, theirs) | {"coverage": _coverage(ours, theirs)}


def _classifier_scores(ours: Array, theirs: Array) -> dict[str, float]:
    """The cross-validated area under the ROC curve: 0.5 is chance, 1 is never wrong."""
    from scipy.stats import mannwhitneyu
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    classifiers = {
        "auc_linear": LogisticRegression(solver="newton-cholesky"),
        "auc_trees": HistGradientBoostingClassifier(
            max_iter=40, learning_rate=0.2, max_leaf_nodes=8, min_samples_leaf=5, max_bins=64
        ),
    }
    rows = np.vstack([ours, theirs])
    is_real = np.arange(len(rows)) >= len(ours)
    folds = _folds(rows, is_real)
    scores: dict[str, list[float]] = {name: [] for name in classifiers}
    # On tables this small, the trees' threads spend their time waiting for each other.
    with threadpool_limits(1):
        for fold in range(FOLDS if min(len(ours), len(theirs)) >= FEWEST_TO_CLASSIFY else 0):
            test = folds == fold
            if min(len(np.unique(is_real[side])) for side in (test, ~test)) < 2:
                continue
            for name, classifier in classifiers.items():
                # Squashed, so that a far-off generator cannot stall the linear solver.
                model = classifier.fit(np.arcsinh(rows[~test]), is_real[~test])
                verdicts = model.decision_function(np.arcsinh(rows[test]))
                real, generated = verdicts[is_real[test]], verdicts[~is_real[test]]
                wins = mannwhitneyu(real, generated, method="asymptotic").statistic
                scores[name].append(wins / (len(real) * len(generated)))
    return {name: float(np.mean(aucs)) if aucs else np.nan for name, aucs in scores.items()}


def _folds(rows: Array, is_real: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Balanced folds. Repeats of a matrix share one, or the classifier would just recall them."""
    _, first, repeats = np.unique(rows.round(6), axis=0, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(0).random(len(first)) + is_real[first]
    return (shuffled.argsort().argsort() % FOLDS)[repeats.ravel()]


def _coverage(ours: Array, theirs: Array) -> float:
    """The share of real matrices with a sample in their neighbourhood (Naeem et al. 2020)."""
    rivals = np.arange(len(theirs) - 1, 0, -1)
    missed = np.cumprod(rivals / (rivals + len(ours)))
    neighbours = min(int((missed > 1 - PERFECT_COVERAGE).sum()) + 1, len(theirs) - 1)
    radii = np.partition(pairwise(theirs, theirs), neighbours, axis=1)[:, neighbours]
    return float((pairwise(theirs, ours).min(axis=1) <= radii).mean())
