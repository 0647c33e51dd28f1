"""Points with their regression line and its two-sigma band."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from corrgan.io.writing import save_picture
from corrgan.linear.accumulator import Accumulator
from corrgan.matrix.entries import Array


def save_line_plot(path: Path, fit: Accumulator, points: Array, names: list[str]) -> None:
    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    axis = figure.subplots()
    x = np.array([fit.mean_x, *points[0]])
    ends = np.array([np.nanmin(x), np.nanmax(x)])
    line, band = fit.intercept + fit.slope * ends, 2 * fit.residual_std
    shown = np.isfinite(points).all(axis=0).sum()
    axis.fill_between(ends, line - band, line + band, color="C1", alpha=0.15, label="± 2 σ")
    axis.plot(*points, ".", markersize=3, alpha=0.6, label=f"{shown:,} of {fit.count:,} points")
    axis.plot(ends, line, color="C1", label=f"y = {fit.slope:.4g} x {fit.intercept:+.4g}")
    axis.set_title(
        f"Pearson {fit.pearson:.3f}, linear correlation {fit.linear_correlation:.3f}, "
        f"linear share {fit.linear_share:.3f}",
        fontsize=11,
    )
    axis.set_xlabel(names[0], parse_math=False)
    axis.set_ylabel(names[1], parse_math=False)
    axis.legend()
    save_picture(path, figure)
