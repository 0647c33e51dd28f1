"""Draw docs/images/gallery.png: each generator's entries, and one of its matrices."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from scipy import stats

import corrgan as cg
from corrgan.evaluation.plots import plot_heatmap, plot_histogram

warnings.simplefilter("ignore", cg.Notice)  # the targets are beyond CALM, so that they show

DIM = 60
PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "gallery.png"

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


def main() -> None:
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
    PICTURE.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(PICTURE, dpi=85)
    Image.open(PICTURE).convert("RGB").quantize(128).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
