"""Draw the manual's pictures."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from scipy import stats

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.evaluation.features import Profile
from corrgan.evaluation.plots import STYLISED_FACTS, plot_heatmap, plot_histogram
from corrgan.linear.measures import random_ratio
from corrgan.matrix.entries import off_diagonal
from scripts.harness import run

warnings.simplefilter("ignore", cg.Notice)  # the targets are beyond CALM, so that they show

DIM = 60
IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
SETS, POINTS = 10_000, 100
MEASURES = {
    "pearson": ("Pearson, unsigned", "1.054, 8.7%, 31.2%"),
    "linear_correlation": ("Linear correlation", "1.029, 1.7%, 16.9%"),
    "linear_share": ("Linear share", ""),
}

TWO_MODES = stats.Mixture(
    [stats.Normal(mu=0.1, sigma=0.06), stats.Normal(mu=0.6, sigma=0.06)], weights=[0.75, 0.25]
)
SECTORS = cg.nested_template([3, 2, 10], [0.1, 0.35, 0.65])
OBSERVED = cg.Factor(DIM, 6, 0.6).sample(rng=1)
ENTRIES, STRENGTHS = OBSERVED[np.triu_indices(DIM, 1)], OBSERVED.sum(axis=1) - 1
THIRDS, WITHIN = np.arange(DIM) // 20, np.eye(3)
PARTIAL = np.where(abs(THIRDS[:, None] - THIRDS) < 2, cg.block_template([20] * 3, 0.6, 0.3), np.nan)
CALM = cg.Moments(DIM, 0.2, 0.2)
TUNING = cg.distance_template(np.arange(DIM) * 6, length=60, near=0.6, period=360)
LOADINGS = np.kron(WITHIN, np.linspace(0.5, 0.9, DIM // 3)[:, None])
RING = np.roll(np.eye(DIM), 1, axis=1)
GENERATORS = {
    "Moments(mean=0.3, std=0.1)": cg.Moments(DIM, 0.3, 0.1),
    "Moments(mean=0.3, std=0.3)": cg.Moments(DIM, 0.3, 0.3),
    "Moments(mean=0.1, std=0.8)": cg.Moments(DIM, 0.1, 0.8),
    "Distribution(beta(2, 5))": cg.Distribution(DIM, stats.beta(2, 5)),
    "Distribution(uniform(0.1, 0.5))": cg.Distribution(DIM, stats.uniform(0.1, 0.5)),
    "Distribution(two modes)": cg.Distribution(DIM, TWO_MODES),
    "Distribution(entries, strengths)": cg.Distribution(DIM, ENTRIES, strengths=STRENGTHS),
    "Strengths(window=200)": cg.Strengths(OBSERVED, 200),
    "Blocks(0.5 ± 0.15, 0.1 ± 0.05)": cg.Blocks([20] * 3, 0.1 + 0.4 * WITHIN, 0.05 + 0.1 * WITHIN),
    "Bounded(0.1, 0.6)": cg.Bounded(0.1, 0.6, dim=DIM),
    "Bounded(partial, partial)": cg.Bounded(PARTIAL, PARTIAL),
    "Moments(…).given(one block at 0.7)": CALM.given(groups=THIRDS, blocks={(0, 0): 0.7}),
    "LKJ(eta=1)": cg.LKJ(DIM),
    "BetaVine(alpha=2, beta=2)": cg.BetaVine(DIM, 2, 2),
    "RandomVectors(rank=8, shift=2)": cg.RandomVectors(DIM, 8, 2),
    "Factor(factors=3, loading_mean=1)": cg.Factor(DIM, 3, 1),
    "LogMatrix(loc=0.08, scale=0.2)": cg.LogMatrix(DIM, 0.08, 0.2),
    "NoisyTemplate(nested, epsilon=0.3)": cg.NoisyTemplate(SECTORS, 0.3),
    "Spectrum(20, 8, 3.5, 0.5, …)": cg.Spectrum([20, 8, 3.5] + [0.5] * (DIM - 3)),
    "NoisyTemplate(tuning, epsilon=0.3)": cg.NoisyTemplate(TUNING, 0.3),
    "LogMatrix(loc for each pair)": cg.LogMatrix(DIM, cg.to_log_vector(SECTORS), 0.05),
    "Moments(…).given(strengths)": CALM.given(strengths=STRENGTHS),
    "BetaVine.from_moments(0.3, 0.2)": cg.BetaVine.from_moments(DIM, 0.3, 0.2),
    "Factor.from_moments(0.3, 0.2)": cg.Factor.from_moments(DIM, 0.3, 0.2),
    "Posterior(nested, length=100)": cg.Posterior(SECTORS, 100),
    "ModelError(three factors, rmsea=0.05)": cg.ModelError(LOADINGS, rmsea=0.05),
    "Graphical(ring)": cg.Graphical(RING + RING.T),
}


def gallery():
    """Each generator's entries, and one of its matrices."""
    figure = Figure(figsize=(12, 16.2), layout="constrained")
    for panel, (name, generator) in zip(
        figure.subfigures(9, 3).flat, GENERATORS.items(), strict=True
    ):
        matrices = generator.sample(50, rng=0)
        left, right = panel.subplots(1, 2, width_ratios=[2, 1])
        plot_histogram(left, {name: matrices})
        left.set(xlim=(-1, 1), xticks=[-1, 0, 1], yticks=[], xlabel="", ylabel="")
        plot_heatmap(right, matrices[0])
        panel.suptitle(name, fontsize=11)
    figure.savefig(path := IMAGES / "gallery.png", dpi=85)
    Image.open(path).convert("RGB").quantize(128).save(path, optimize=True)


def front():
    """The three requests of the README's example."""
    requests = {
        "mean 0.3, std 0.1": cg.Moments(100, mean=0.3, std=0.1),
        "entries from Beta(2, 5)": cg.Distribution(100, stats.beta(2, 5)),
        "a stock market at mean 0.55": cg.load("equities", dim=100, mean=0.55),
    }

    figure = Figure(figsize=(9, 4.2), layout="constrained")
    axes = figure.subplots(2, 3, height_ratios=[3, 1])
    for (title, generator), (above, below) in zip(requests.items(), axes.T, strict=True):
        matrix = generator.sample(rng=0)
        plot_heatmap(above, matrix)
        above.set_title(title)
        below.hist(off_diagonal(matrix), bins=60, range=(-0.2, 1), color="#b2453c")
        below.set_yticks([])
        below.spines[["left", "top", "right"]].set_visible(False)
    figure.savefig(IMAGES / "front.png", dpi=90)


def stylised_facts(prices, dcgan):
    """The six stylised facts of real stocks, a CorrGAN and `equities`."""
    sources = {
        "real": load_split(path=prices, dim=80, window=252).training,
        "equities": cg.load("equities"),
        "dcgan": cg.load(dcgan),
    }
    stacks = {name: Profile(source.sample(1000, rng=0)) for name, source in sources.items()}
    figure = Figure(figsize=(12, 7), layout="constrained")
    for axis, (title, plot) in zip(figure.subplots(2, 3).flat, STYLISED_FACTS.items(), strict=True):
        plot(axis, stacks)
        axis.set_title(title)
    figure.axes[0].legend(frameon=False)
    figure.savefig(IMAGES / "stylised_facts.png", dpi=85)


def linear():
    """How closely Pearson's r and the linear measures follow the share of line in a noisy line."""
    rng = np.random.default_rng(0)
    amplitudes = [(line, 1 - line) for line in np.linspace(0, 1, SETS)]
    shares = np.array([1 - random_ratio(*pair) for pair in amplitudes])
    fits = [cg.Accumulator().update(*cg.noisy_line(POINTS, *pair, rng=rng)) for pair in amplitudes]

    figure = Figure(figsize=(10, 3.6), layout="constrained")
    axes = figure.subplots(1, len(MEASURES), sharey=True)
    axes[0].set_ylabel("Measure")
    yield "Measure", "Gain", "Bias", "Error diameter", "Published"
    for axis, (measure, (title, published)) in zip(axes, MEASURES.items(), strict=True):
        values = [abs(getattr(fit, measure)) for fit in fits]
        line = cg.Accumulator().update(shares, values)
        diameter = 4 * line.residual_std
        yield title, f"{line.slope:.3f}", f"{line.intercept:.1%}", f"{diameter:.1%}", published

        ends = np.array([0.0, 1.0])
        fitted = line.intercept + line.slope * ends
        axis.plot(shares[::5], values[::5], ".", markersize=2, alpha=0.5)
        axis.fill_between(
            ends, fitted - diameter / 2, fitted + diameter / 2, color="C1", alpha=0.15
        )
        axis.plot(ends, fitted, color="C1", label="fit, ± 2 σ")
        axis.plot(ends, ends, "k--", linewidth=1, label="ideal")
        axis.set(title=title, xlabel="Share of line, b / (a + b)")
    axes[-1].legend(loc="lower right")
    figure.savefig(IMAGES / "linear_comparison.png", dpi=100)


if __name__ == "__main__":
    run(__doc__, front, gallery, stylised_facts, linear)
