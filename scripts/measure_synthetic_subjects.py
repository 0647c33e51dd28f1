"""What adding draws to a small study does to classifiers that are tested on the other subjects.

python scripts/measure_synthetic_subjects.py SUBJECTS COVARIATES [--splits 10]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.matrix.entries import off_diagonal

STUDY, DRAWS_EACH = 40, 5
FIRST_SEED = 100  # the design was settled on the splits of lower ones
CLASSIFIERS = {
    "logistic": LogisticRegression(max_iter=1000),
    "RBF machine": SVC(kernel="precomputed"),
    "forest": RandomForestClassifier(200, random_state=0),
}


def scores(entries, labels, tested, truth):
    """Each classifier's AUC for each label."""
    # By matrix products, which are far faster than the machine's own kernel.
    kernels = [
        rbf_kernel(side, entries, 1 / entries.var(axis=0).sum()) for side in (entries, tested)
    ]
    for name, classifier in CLASSIFIERS.items():
        seen, unseen = kernels if isinstance(classifier, SVC) else (entries, tested)
        for label in labels:
            classifier.fit(seen, labels[label])
            odds = getattr(classifier, "decision_function", None) or classifier.predict_proba
            ranks = odds(unseen).reshape(len(unseen), -1)[:, -1]
            yield (label, name), roc_auc_score(truth[label], ranks)


def one_split(matrices, labels, seed):
    rng = np.random.default_rng(seed)
    seen, unseen = np.split(rng.permutation(len(labels)), [STUDY])
    own = labels.iloc[seen].reset_index(drop=True)
    model = cg.train(matrices[seen], covariates=own, seed=seed)
    entries = off_diagonal(matrices).astype(np.float32)
    test = entries[unseen], labels.iloc[unseen]
    found = {"real": pd.Series(dict(scores(entries[seen], own, *test)))}
    for effects in model.effects:
        laws = (model.given(covariates=row, effects=effects) for _, row in own.iterrows())
        drawn = [off_diagonal(law.sample(DRAWS_EACH, rng=rng)) for law in laws]
        both = np.vstack([entries[seen], *drawn], dtype=np.float32)
        taught = labels.iloc[np.r_[seen, seen.repeat(DRAWS_EACH)]]
        found[effects] = pd.Series(dict(scores(both, taught, *test))) - found["real"]
    return pd.DataFrame(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects")
    parser.add_argument("covariates", help="with age and diagnosis")
    parser.add_argument("--splits", type=int, default=10)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    data = {"kind": "signals", "estimator": "oas", "covariates": options.covariates}
    split = load_split(path=options.subjects, **data)
    matrices, table = split.training.every()[0], split.covariates
    labels = table[["diagnosis"]].assign(older=table.age > table.age.median())
    splits = pd.concat(one_split(matrices, labels, FIRST_SEED + n) for n in range(options.splits))
    print("The AUC with the real subjects, and its change when draws are added")
    print(splits.groupby(level=[0, 1]).agg(["mean", "sem"]).round(3).to_string())


if __name__ == "__main__":
    main()
