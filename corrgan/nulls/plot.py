"""A statistic among its null's draws."""

from typing import TYPE_CHECKING, Any

import numpy as np

from corrgan.evaluation.plots import COLOURS, INK, REFERENCE_COLOUR
from corrgan.matrix.entries import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BINS = 40
FOUND = COLOURS[1]


def plot_test(ax: "Axes | None", observed: Any, draws: Array, found: Any, title: str) -> Any:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").subplots()
    if np.ndim(observed) == 0:
        _histogram(ax, observed, draws)
    elif np.ndim(observed) == 2:
        _heatmap(ax, observed, found)
    else:
        _band(ax, observed.ravel(), draws.reshape(len(draws), -1), found.ravel())
    ax.set_title(title, parse_math=False)
    return ax.figure


def _histogram(ax: "Axes", observed: float, draws: Array) -> None:
    # In single precision, draws that differ by rounding alone make one bar.
    ax.hist(np.float32(draws).astype(float), BINS, color=REFERENCE_COLOUR, label="null")
    ax.axvline(observed, color=FOUND, label="observed")
    ax.set(xlabel="statistic", ylabel="draws")
    ax.legend()


def _band(ax: "Axes", observed: Array, draws: Array, found: Any) -> None:
    places = np.arange(1, len(observed) + 1)
    low, high = np.quantile(draws, [0.025, 0.975], axis=0, method="nearest")
    ax.fill_between(places, low, high, color=REFERENCE_COLOUR, label="95% of the null")
    ax.plot(places[~found], observed[~found], ".", color=INK, label="observed")
    ax.plot(places[found], observed[found], "o", color=FOUND, label="beyond chance")
    ax.set(xlabel="place", ylabel="statistic")
    ax.locator_params("x", integer=True)
    ax.legend()


def _heatmap(ax: "Axes", observed: Array, found: Array) -> None:
    """What is within chance is pale."""
    limit = np.abs(observed).max(where=np.isfinite(observed), initial=1e-300)
    rows, columns = observed.shape
    image = ax.imshow(
        observed,
        cmap="RdBu_r",
        vmin=-limit,
        vmax=limit,
        alpha=np.where(found, 1, 0.15),
        extent=(0.5, columns + 0.5, rows + 0.5, 0.5),
    )
    ax.locator_params(integer=True)
    ax.figure.colorbar(image, ax=ax, label="observed; pale where within chance")
