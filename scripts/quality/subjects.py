"""Models of subjects with covariates."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.matrix.entries import gram, off_diagonal
from corrgan.training.matrices.shrinkage import shrunk_slopes

SUBJECTS, WINDOW, EFFECT = 240, 150, 0.1
SIZES = ((20, 5), (30, 10))
STUDY, DRAWS_EACH = 40, 5
FIRST_SEED = 100  # the design was settled on the splits of lower ones
CLASSIFIERS = {
    "logistic": LogisticRegression(max_iter=1000),
    "RBF machine": SVC(kernel="precomputed"),
    "forest": RandomForestClassifier(200, random_state=0),
}


def study(dim, block, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({name: rng.choice(["a", "b"], SUBJECTS) for name in ("group", "noise")})
    truths = np.ones((SUBJECTS, dim, dim)) * rng.uniform(0.15, 0.35, (SUBJECTS, 1, 1))
    truths[table.group == "b", :block, :block] += EFFECT
    truths[:, range(dim), range(dim)] = 1
    return gram(np.linalg.cholesky(truths) @ rng.standard_normal((SUBJECTS, dim, WINDOW))), table


def difference(model, name, values, size=1000):
    first, second = (model.given(covariates={name: each}).sample(size, rng=0) for each in values)
    return (second - first).mean(axis=0)


def share_of_raw(drawn, matrices, code):
    raw = np.polyfit(np.asarray(code, float), off_diagonal(matrices), 1)[0]
    return np.linalg.norm(off_diagonal(drawn)) / np.linalg.norm(raw)


def span(values):
    return f"{min(values):.2f} to {max(values):.2f}"


def planted_effects(studies=3):
    """How much of a true effect comes back in the draws, and how much of a chance difference."""
    yield "Variables, in the block", "Effect, over the planted", "Noise, over its raw difference"
    for dim, block in SIZES:
        effects, noises = [], []
        for seed in range(studies):
            matrices, table = study(dim, block, seed)
            model = cg.train(matrices, covariates=table, seed=seed)
            effect = difference(model, "group", "ab")[:block, :block]
            effects.append(off_diagonal(effect).mean() / EFFECT)
            noise = difference(model, "noise", "ab")
            noises.append(share_of_raw(noise, matrices, table.noise == "b"))
        yield f"{dim}, {block}", span(effects), span(noises)


def fmri_effects(subjects, covariates):
    """What `fmri` keeps of the raw differences, given the two files that its card describes."""
    data = {"kind": "signals", "estimator": "oas", "holdout": 0.2}
    split = load_split(path=subjects, covariates=covariates, **data)
    matrices, model = split.training.every()[0], cg.load("fmri")
    entries, kept = off_diagonal(matrices), []
    for seed in range(10):
        code = np.random.default_rng(seed).permutation(len(matrices)) % 2.0
        raw = np.polyfit(code, entries, 1)[0]
        kept.append(np.linalg.norm(shrunk_slopes(code[:, None], entries)) / np.linalg.norm(raw))
    yield "Difference by", "Share kept"
    yield "Ten random splits", span(kept)
    for name, (low, high) in model.covariates.items():
        column = split.covariates[name]
        code = column == high if isinstance(high, str) else column / (high - low)
        share = share_of_raw(difference(model, name, (low, high), 200), matrices, code)
        yield name, f"{share:.2f}"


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


def classifiers(subjects, covariates, splits=10):
    """What adding draws to a small study does to the AUC, for age and diagnosis, on the others."""
    split = load_split(path=subjects, kind="signals", estimator="oas", covariates=covariates)
    matrices, table = split.training.every()[0], split.covariates
    labels = table[["diagnosis"]].assign(older=table.age > table.age.median())
    found = pd.concat(one_split(matrices, labels, FIRST_SEED + n) for n in range(splits))
    yield "Label", "Classifier", *found.columns
    for names, each in found.groupby(level=[0, 1]):
        yield *names, *(f"{each[name].mean():.3f} ± {each[name].sem():.3f}" for name in each)


COMMANDS = planted_effects, fmri_effects, classifiers
