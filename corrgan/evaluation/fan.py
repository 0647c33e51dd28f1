"""A history's mean correlation and volatility, running into a fan of futures."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from corrgan.evaluation.plots import COLOURS, INK
from corrgan.matrix.entries import Array

WINDOW = 63
POINTS = 120  # on each side of today, at most
SHOWN_FUTURES = 3


def fan_count(dim: int, horizon: int) -> int:
    """How many futures give steady bands in a few seconds."""
    return int(np.clip(10**8 // (dim * (horizon + POINTS * WINDOW)), 20, 400))


def fan_figure(history: pd.DataFrame, futures: Iterable[Array]) -> Figure:
    """Each point measures the last `WINDOW` rows, so every future starts where the history ends."""
    past = history.to_numpy()
    window, drawn = min(WINDOW, len(past) // 2), []
    for future in futures:
        ahead = _spread(0, len(future))
        drawn.append(_trailing(np.r_[past[-window:], future], window + ahead, window))
    behind = _spread(max(window, len(past) - max(504, 2 * ahead[-1])), len(past))
    measured = _trailing(past, behind, window)

    figure = Figure(figsize=(9, 6), layout="constrained")
    titles = "Mean correlation", "Volatility of equal weights"
    panels = figure.subplots(2, sharex=True)
    for ax, title, line, fan in zip(
        panels, titles, measured, np.swapaxes(drawn, 0, 1), strict=True
    ):
        ax.plot(behind - len(past), line, color=INK, label="history")
        for share, alpha in ((0.9, 0.15), (0.5, 0.25)):
            band = np.quantile(fan, [(1 - share) / 2, (1 + share) / 2], axis=0)
            label = f"{share:.0%} of futures"
            ax.fill_between(ahead, *band, color=COLOURS[0], alpha=alpha, linewidth=0, label=label)
        ax.plot(ahead, np.median(fan, axis=0), color=COLOURS[0], label="median")
        ax.plot(ahead, fan[:SHOWN_FUTURES].T, color=COLOURS[1], linewidth=0.6, alpha=0.7)
        ax.lines[-1].set_label("single futures")
        ax.set_title(f"{title}, over the last {window} rows", loc="left")
        ax.spines[["top", "right"]].set_visible(False)
    last = history.index[-1]
    panels[1].set_xlabel(
        f"Rows after {last.date() if isinstance(last, pd.Timestamp) else 'the last'}"
    )
    panels[1].set_ylim(bottom=0)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False
    )
    return figure


def _spread(first: int, last: int) -> Array:
    return np.unique(np.linspace(first, last, POINTS).round().astype(int))


def _trailing(returns: Array, ends: Array, window: int) -> Array:
    """Without forming any matrix: the mean entry follows from the sum of the unit series."""
    measured = []
    for end in ends:
        rows = np.nan_to_num(returns[end - window : end])
        rows = rows - rows.mean(axis=0)
        lengths = np.sqrt(np.einsum("ti,ti->i", rows, rows))
        count = max(2, int(np.count_nonzero(lengths)))
        total = np.square(rows @ np.divide(1, lengths, np.zeros_like(lengths), where=lengths > 0))
        level = (total.sum() - count) / (count * (count - 1))
        measured.append((level, rows.sum(axis=1).std() / count))
    return np.transpose(measured)
