"""How much of a true effect comes back in the draws, and how much of a chance difference.

python scripts/measure_covariates.py [--seconds 45] [--fmri SUBJECTS COVARIATES]
"""

import argparse

import numpy as np
import pandas as pd

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.matrix.entries import gram, off_diagonal
from corrgan.training.matrices.shrinkage import shrunk_slopes

SUBJECTS, WINDOW, EFFECT = 240, 150, 0.1
SIZES = ((20, 5), (30, 10))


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


def planted(seconds, studies):
    print("| Variables, in the block | Effect, over the planted | Noise, over its raw difference |")
    print("|---|---|---|")
    for dim, block in SIZES:
        effects, noises = [], []
        for seed in range(studies):
            matrices, table = study(dim, block, seed)
            model = cg.train(matrices, covariates=table, max_seconds=seconds, seed=seed)
            effect = difference(model, "group", "ab")[:block, :block]
            effects.append(off_diagonal(effect).mean() / EFFECT)
            noise = difference(model, "noise", "ab")
            noises.append(share_of_raw(noise, matrices, table.noise == "b"))
        print(f"| {dim}, {block} | {span(effects)} | {span(noises)} |", flush=True)


def fmri(subjects, covariates):
    data = {"kind": "signals", "estimator": "oas", "holdout": 0.2}
    split = load_split(path=subjects, covariates=covariates, **data)
    matrices, model = split.training.every()[0], cg.load("fmri")
    entries, kept = off_diagonal(matrices), []
    for seed in range(10):
        code = np.random.default_rng(seed).permutation(len(matrices)) % 2.0
        raw = np.polyfit(code, entries, 1)[0]
        kept.append(np.linalg.norm(shrunk_slopes(code[:, None], entries)) / np.linalg.norm(raw))
    print(f"Ten random splits keep {span(kept)} of their raw differences")
    for name, (low, high) in model.covariates.items():
        column = split.covariates[name]
        code = column == high if isinstance(high, str) else column / (high - low)
        share = share_of_raw(difference(model, name, (low, high), 200), matrices, code)
        print(f"fmri keeps {share:.2f} of the raw difference by {name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, help="of each training (default: by its steps)")
    parser.add_argument("--studies", type=int, default=3)
    parser.add_argument("--fmri", nargs=2, help="the two files that its model card describes")
    options = parser.parse_args()
    planted(options.seconds, options.studies)
    if options.fmri:
        fmri(*options.fmri)
