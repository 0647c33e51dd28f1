"""Whether forecasts are as sure as they should be, drawn on a matplotlib axis."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from corrgan.evaluation.backtest.peers import PEERS
from corrgan.evaluation.backtest.scores import LEVELS, Marks
from corrgan.evaluation.plots import INK, REFERENCE_COLOUR
from corrgan.evaluation.seen import Mask

QUANTITY_TITLES = "Entries", "Mean correlation", "Hedged variance", "Equal-weight volatility"


def plot_reliability(
    ax: Axes, marks: dict[str, Marks], quantity: int, colours: dict[str, str]
) -> None:
    ax.plot([0, 1], [0, 1], ":", color="black", linewidth=0.8)
    for name, each in reversed(marks.items()):
        shares = each.below[:, quantity].mean(axis=0)
        ax.plot(LEVELS, shares, color=colours[name], linewidth=1.1 if name in PEERS else 2.4)
    ax.set(xlabel="quantile of the forecast", ylabel="share of outcomes below it")
    ax.set(xlim=(0, 1), ylim=(0, 1), xticks=[0.05, 0.5, 0.95], yticks=[0.05, 0.5, 0.95])


def plot_bands(ax: Axes, cases: pd.DataFrame, marks: Marks, colour: str, seen: Mask | None) -> None:
    """The mean correlation's 90% band at each date, and what came. Seen dates are shaded."""
    dates, came = cases["start"].to_numpy(), cases["level"].to_numpy()
    low, median, high = marks.band.T
    if seen is not None and seen.any():
        shade: dict[str, Any] = {"color": REFERENCE_COLOUR, "alpha": 0.18, "linewidth": 0}
        ax.fill_between(dates, 0, 1, seen.tolist(), transform=ax.get_xaxis_transform(), **shade)
    ax.fill_between(dates, low, high, color=colour, alpha=0.3, linewidth=0)
    ax.plot(dates, median, color=colour, linewidth=0.9)
    held = (low <= came) & (came <= high)
    ax.plot(dates[held], came[held], ".", color=INK, markersize=3)
    ax.plot(dates[~held], came[~held], "x", color="black", markersize=4, markeredgewidth=0.9)
    # Set by the outcomes alone, so that all entrants' plots share one scale.
    margin = 0.15 + 0.1 * (came.max() - came.min())
    ax.set(ylabel="mean correlation", ylim=(came.min() - margin, min(1, came.max() + margin)))
    if dates.dtype.kind == "M":
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
