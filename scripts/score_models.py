"""The main scores of `corrgan benchmark`, at a larger size and averaged over its seeds.

python scripts/score_models.py equities real --data path=PRICES dim=80
python scripts/score_models.py fmri real --data path=SUBJECTS kind=signals estimator=oas holdout=0.2

The keys are those of `corrgan train`'s data. With a holdout, the scores are against it.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from omegaconf import OmegaConf

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.evaluation.rows import REAL, RESAMPLED
from corrgan.matrix.entries import off_diagonal

SCORES = ["distance", "auc_linear", "auc_trees", "auc_unseen", "auc_blocked"]
LABELLED = ["edge_energy", "edge_spread", "novelty"]


def candidate(source, split, options, seed):
    shape = {"dim": split.training.dim, "window": split.training.window}
    model = cg.load(source, allow_failed=True, **shape)
    if not options.at_means:
        return model
    rng = np.random.default_rng(seed)
    means = off_diagonal((split.held_out or split.training).sample(options.size, rng=rng)).mean(1)
    return np.array([model.given(mean=mean).sample(rng=rng) for mean in means])


def table(split, options, seed):
    models = {s: candidate(s, split, options, seed) for s in options.sources if s != "real"}
    report = cg.compare(
        split, models, field="finance", baselines=False, size=options.size, rng=seed
    )
    real = [REAL, RESAMPLED] if "real" in options.sources else []
    return report.table.loc[[*models, *real]].filter(SCORES + LABELLED)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", help="checkpoints, and real for the real data's rows")
    parser.add_argument("--data", nargs="*", default=[], metavar="KEY=VALUE")
    parser.add_argument("--at-means", action="store_true", help="each at a real matrix's mean")
    parser.add_argument("--size", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=3, help="seeds to average over")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    split = load_split(**OmegaConf.from_dotlist(options.data))
    tables = [table(split, options, seed) for seed in range(options.repeats)]
    print(pd.concat(tables).groupby("name", sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
