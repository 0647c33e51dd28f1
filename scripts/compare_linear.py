"""How closely Pearson's r and the two linear measures follow the share of line in a noisy line.

Prints the table and draws the chart in docs/linear.md.
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import corrgan as cg
from corrgan.linear.measures import random_ratio

CHART = Path(__file__).resolve().parents[1] / "docs" / "images" / "linear_comparison.png"
SETS, POINTS = 10_000, 100
MEASURES = {
    "pearson": ("Pearson, unsigned", "1.054, 8.7%, 31.2%"),
    "linear_correlation": ("Linear correlation", "1.029, 1.7%, 16.9%"),
    "linear_share": ("Linear share", ""),
}


def main() -> None:
    rng = np.random.default_rng(0)
    amplitudes = [(line, 1 - line) for line in np.linspace(0, 1, SETS)]
    shares = np.array([1 - random_ratio(*pair) for pair in amplitudes])
    fits = [cg.Accumulator().update(*cg.noisy_line(POINTS, *pair, rng=rng)) for pair in amplitudes]

    figure = Figure(figsize=(10, 3.6), layout="constrained")
    axes = figure.subplots(1, len(MEASURES), sharey=True)
    axes[0].set_ylabel("Measure")
    print("| Measure | Gain | Bias | Error diameter | Published |\n|---|---|---|---|---|")
    for axis, (measure, (title, published)) in zip(axes, MEASURES.items(), strict=True):
        values = [abs(getattr(fit, measure)) for fit in fits]
        line = cg.Accumulator().update(shares, values)
        diameter = 4 * line.residual_std
        print(
            f"| {title} | {line.slope:.3f} | {line.intercept:.1%} | {diameter:.1%} | {published} |"
        )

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
    CHART.parent.mkdir(exist_ok=True)
    figure.savefig(CHART, dpi=100)


if __name__ == "__main__":
    main()
