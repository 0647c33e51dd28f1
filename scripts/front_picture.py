"""Draw the README's picture: the three requests of its example."""

from pathlib import Path

from matplotlib.figure import Figure
from scipy import stats

import corrgan as cg
from corrgan.evaluation.plots import plot_heatmap
from corrgan.matrix.entries import off_diagonal

GENERATORS = {
    "mean 0.3, std 0.1": cg.Moments(100, mean=0.3, std=0.1),
    "entries from Beta(2, 5)": cg.Distribution(100, stats.beta(2, 5)),
    "a stock market at mean 0.55": cg.load("equities", dim=100, mean=0.55),
}

figure = Figure(figsize=(9, 4.2), layout="constrained")
axes = figure.subplots(2, 3, height_ratios=[3, 1])
for (title, generator), (above, below) in zip(GENERATORS.items(), axes.T, strict=True):
    matrix = generator.sample(rng=0)
    plot_heatmap(above, matrix)
    above.set_title(title)
    below.hist(off_diagonal(matrix), bins=60, range=(-0.2, 1), color="#b2453c")
    below.set_yticks([])
    below.spines[["left", "top", "right"]].set_visible(False)
figure.savefig(Path(__file__).parents[1] / "docs/images/front.png", dpi=90)
