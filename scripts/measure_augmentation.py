"""Does mixing in a classical generator help on scarce data? Three seeds, on unseen data.

python scripts/measure_augmentation.py PRICES SUBJECTS
"""

import sys

import numpy as np

import corrgan as cg
from corrgan.datasets.split import load_split
from corrgan.evaluation.distances import sliced_distance
from corrgan.evaluation.features import summaries

STEPS = 400
SEEDS = (0, 1, 2)


def one_year(path):
    """Windows of 126 days and 40 stocks from 2015, and from the year after."""
    years = {"start": "2015-01-01", "end": "2016-12-31", "holdout": "2016-01-01"}
    split = load_split(path=path, dim=40, window=126, **years)
    return split.training.sample(2000, rng=0), split.held_out.sample(1000, rng=0), False, 126


def twenty_subjects(path):
    """The first 20 subjects, and all the others."""
    population = load_split(path=path, kind="signals", estimator="oas").training
    return *np.split(population.every()[0], [20]), True, population.window


def main(prices, subjects):
    print("| Data | Mixed in | Distance to unseen data, by seed | Mean |\n|---|---|---|---|")
    cases = {"One year of prices": one_year(prices), "20 subjects": twenty_subjects(subjects)}
    for name, (seen, unseen, labelled, window) in cases.items():
        reference = summaries(unseen)
        for generator in ("null", "factor"):
            overrides = [f"augment.generator={generator}", "trainer.progress_bar=false"]
            options = {"labelled": labelled, "window": window, "overrides": overrides}
            models = (cg.train(seen, max_steps=STEPS, seed=seed, **options) for seed in SEEDS)
            scores = [sliced_distance(summaries(m.sample(500, rng=0)), reference) for m in models]
            listed = ", ".join(f"{score:.2f}" for score in scores)
            mixed = "nothing" if generator == "null" else f"25% `{generator}`"
            print(f"| {name} | {mixed} | {listed} | {np.mean(scores):.2f} |", flush=True)
        replayed = sliced_distance(summaries(seen), reference)
        print(f"| {name} | (the training matrices themselves) | | {replayed:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
