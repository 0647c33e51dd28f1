"""Score trained models against real matrices; `real` stands for more of the training data.

python scripts/score_models.py equities real --data path=PRICES dim=80
python scripts/score_models.py fmri real --data path=SUBJECTS kind=signals estimator=oas holdout=0.2

The keys are those of `corrgan train`'s data. With a holdout, the scores are against it.
"""

import argparse
import warnings

import numpy as np
from omegaconf import OmegaConf
from scipy.spatial.distance import cdist, pdist
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from timing import print_table
from unseen_statistics import unseen_statistics

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.evaluation.distances import sliced_distance, standardise
from corrgan.evaluation.features import Profile

ORDER_FREE = ["Sliced distance", "AUC, linear", "AUC, trees", "AUC, unseen"]
LABELLED = ["Edge energy", "Edge spread", "Novelty"]


class Measured(Profile):
    def __init__(self, matrices):
        super().__init__(matrices)
        self.unseen = np.array([unseen_statistics(matrix) for matrix in matrices])


def auc(classifier, drawn, real):
    rows, is_real = np.r_[drawn, real], np.arange(len(drawn) + len(real)) >= len(drawn)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_score(
        classifier, standardise(rows, real), is_real, cv=folds, scoring="roc_auc"
    ).mean()


def order_free_scores(drawn, real):
    trees = HistGradientBoostingClassifier(random_state=0)
    return [
        sliced_distance(drawn.summaries, real.summaries),
        auc(LogisticRegression(max_iter=2000), drawn.summaries, real.summaries),
        auc(trees, drawn.features, real.features),
        auc(trees, drawn.unseen, real.unseen),
    ]


def labelled_scores(drawn, real, training):
    def nearest(rows):
        return np.median(cdist(rows, training).min(axis=1))

    energy = (2 * cdist(drawn, real).mean() - pdist(drawn).mean()) / pdist(real).mean() - 1
    spread = drawn.std(axis=0, ddof=1).mean() / real.std(axis=0, ddof=1).mean()
    return [energy, spread, nearest(drawn) / nearest(real)]


def some(population, size, rng):
    """Where there are no more matrices than that, each of them once."""
    few = population.count and population.count <= size
    return population.every()[0] if few else population.sample(size, rng=rng)


def draws(source, split, options, rng):
    if source == "real":
        return some(split.training, options.size, rng)
    shape = {} if split.training.labels else {"dim": split.training.dim}
    shape |= {} if split.training.count else {"window": split.training.window}
    model = cg.load(source, allow_failed=True, **shape)
    if not options.at_means:
        return model.sample(options.size, rng=rng)
    means = Profile((split.held_out or split.training).sample(options.size, rng=rng)).moments[:, 0]
    return np.array([model.given(mean=mean).sample(rng=rng) for mean in means])


def scores(split, options, rng):
    real = Measured(some(split.held_out or split.training, options.size, rng))
    drawn = [Measured(draws(source, split, options, rng)) for source in options.sources]
    rows = [order_free_scores(each, real) for each in drawn]
    if not (split.training.labels and split.held_out):
        return rows
    seen = Profile(some(split.training, options.size, rng)).entries
    return np.c_[rows, [labelled_scores(each.entries, real.entries, seen) for each in drawn]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", help="checkpoints, or real")
    parser.add_argument("--data", nargs="*", default=[], metavar="KEY=VALUE")
    parser.add_argument("--at-means", action="store_true", help="each at a real matrix's mean")
    parser.add_argument("--size", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=3, help="draws to average over")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    split = load_split(**OmegaConf.from_dotlist(options.data))
    repeats = [scores(split, options, np.random.default_rng(n)) for n in range(options.repeats)]
    means = np.mean(repeats, axis=0)
    cells = np.c_[options.sources, np.char.mod("%.3f", means)]
    print_table(["Source", *(ORDER_FREE + LABELLED)[: means.shape[1]]], cells)


if __name__ == "__main__":
    main()
