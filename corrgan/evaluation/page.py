"""A comparison's page."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from corrgan.evaluation import plots
from corrgan.evaluation.bootstrap import Observed
from corrgan.evaluation.columns import GROUPS, HEADLINE
from corrgan.evaluation.document import address, chart, filled_page, page_style
from corrgan.evaluation.results import REAL, RESAMPLED, Results

# More lines than this in one plot cannot be followed.
FEWEST_FEATURED, MOST_FEATURED = 3, 5
PAIRS_LISTED = 5


def render(report: Results) -> str:
    ranked = list(report.table.index.drop([REAL, RESAMPLED]))
    featured = _featured(report, ranked)
    with page_style():
        figures = _figures(report, ranked, featured)
    rows = report.table.to_dict("index")
    return filled_page(
        __package__,
        report=report,
        rows=rows,
        real_first={name: rows[name] for name in [REAL, RESAMPLED, *ranked]},
        groups=GROUPS,
        headline=HEADLINE,
        legend=[("real data", plots.REFERENCE_COLOUR), *zip(featured, plots.COLOURS, strict=False)],
        worst_pairs=_worst_pairs(report, featured[0]) if featured and report.labels else [],
        **figures,
    )


def _featured(report: Results, ranked: list[str]) -> list[str]:
    """The user's own entries, then the best baselines."""
    own = [name for name in ranked if report.table.at[name, "source"] == "given"]
    own = own[: MOST_FEATURED - 1]
    others = [name for name in ranked if name not in own]
    chosen = own + others[: max(FEWEST_FEATURED - len(own), 1)]
    return [name for name in ranked if name in chosen]


def _figures(report: Results, ranked: list[str], featured: list[str]) -> dict[str, Any]:
    stacks = {"real data": report.samples[REAL]}
    stacks |= {f"line {place}": report.samples[name] for place, name in enumerate(featured)}
    spectrum = partial(plots.plot_spectrum, window=report.window)
    facts = {
        title: chart(spectrum if plot is plots.plot_spectrum else plot, stacks)
        for title, plot in plots.STYLISED_FACTS.items()
    }
    return {
        "facts": facts,
        "means": {name: chart(plots.plot_means, _beside_real(report, name)) for name in featured},
        "edges": chart(plots.plot_edges, stacks) if "edge_energy" in report.table else None,
        "histograms": {name: _small_histogram(_beside_real(report, name)) for name in ranked},
        "heatmaps": [
            ("real data" if name == REAL else name, _heatmap(report.samples[name]))
            for name in [REAL, *ranked]
        ],
    }


def _beside_real(report: Results, name: str) -> plots.Stacks:
    return {"real": report.samples[REAL], "generated": report.samples[name]}


def _small_histogram(stacks: plots.Stacks) -> str:
    figure = Figure(figsize=(2.2, 1.4))
    ax = figure.add_axes((0.06, 0.18, 0.88, 0.8))
    plots.plot_histogram(ax, stacks)
    ax.set(yticks=[], xlabel="", ylabel="", xlim=(-1, 1), xticks=[-1, 0, 1])
    ax.spines["left"].set_visible(False)
    return address(figure, "svg", "svg+xml", metadata={"Date": None, "Creator": None})


def _heatmap(sample: Observed) -> str:
    """The matrix of median mean entry, so that no row is shown at its best or worst."""
    typical = np.argsort(sample.entries.mean(axis=1))[len(sample) // 2]
    figure = Figure(figsize=(1, 1))
    ax = figure.add_axes((0, 0, 1, 1))
    plots.plot_heatmap(ax, sample.matrices[typical])
    ax.set_axis_off()
    return address(figure, "png", "png", dpi=min(sample.dim, 240), metadata={"Software": None})


def _worst_pairs(report: Results, name: str) -> list[tuple[str, str, float, float]]:
    real, ours = (report.samples[row].entries.mean(axis=0) for row in (REAL, name))
    labels = report.labels or []
    rows, columns = np.triu_indices(len(labels), 1)
    worst = np.argsort(-np.abs(ours - real))[:PAIRS_LISTED]
    return [(labels[rows[at]], labels[columns[at]], real[at], ours[at]) for at in worst]
