"""A comparison's page."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from corrgan.evaluation import plots
from corrgan.evaluation.bootstrap import Observed
from corrgan.evaluation.classifier import NEAR_CHANCE
from corrgan.evaluation.columns import GROUPS, HEADLINE
from corrgan.evaluation.document import chart, filled_page, page_style, png_address, svg_address
from corrgan.evaluation.pairs import in_words
from corrgan.evaluation.results import Results
from corrgan.evaluation.rows import REAL, RESAMPLED
from corrgan.evaluation.scope import FINANCE, NEURAL

FEWEST_FEATURED = 3
EIGENVALUES: dict[str, plots.Plot] = {
    "All eigenvalues": plots.plot_spectrum,
    "The largest eigenvalues": plots.plot_leading_eigenvalues,
}
# The stylised facts' plots, without their claims about markets.
STRUCTURE = EIGENVALUES | {
    "The first eigenvector": plots.plot_first_eigenvector,
    "Nested clusters": plots.plot_hierarchy,
    "Links in the spanning tree": plots.plot_tree_degrees,
}
PAIRS: dict[str, plots.Plot] = {"Means": plots.plot_edges, "Spreads": plots.plot_edge_spreads}


def render(report: Results) -> str:
    featured = _featured(report)
    with page_style():
        figures = _figures(report, featured)
    rows = report.table.to_dict("index")
    return filled_page(
        __package__,
        report=report,
        field=report.scope.field,
        rows=rows,
        real_first={name: rows[name] for name in [REAL, RESAMPLED, *report.contenders]},
        groups=GROUPS,
        headline=HEADLINE,
        featured=featured,
        near_chance=NEAR_CHANCE,
        in_words=in_words,
        blocks=_blocks(report, featured),
        **figures,
    )


def _featured(report: Results) -> list[str]:
    """The user's own rows and the best others: more lines in one plot cannot be followed."""
    others = [name for name in report.contenders if name not in report.own]
    chosen = report.own + others[: max(FEWEST_FEATURED - len(report.own), 1)]
    return [name for name in report.contenders if name in chosen]


def _field_plots(report: Results) -> dict[str, dict[str, plots.Plot]]:
    """By the table that they stand above."""
    if report.scope.field == FINANCE:
        with_noise = partial(plots.plot_spectrum, window=report.window)
        facts = {
            f"{number}. {title}": with_noise if plot is plots.plot_spectrum else plot
            for number, (title, plot) in enumerate(plots.STYLISED_FACTS.items(), 1)
        }
        return {"facts": facts}
    if report.scope.field == NEURAL:
        return {"network": plots.NETWORK_MEASURES | EIGENVALUES}
    return {"facts": STRUCTURE, "network": plots.NETWORK_MEASURES}


def _figures(report: Results, featured: list[str]) -> dict[str, Any]:
    charts = {
        table: _charts(report, section, featured) for table, section in _field_plots(report).items()
    }
    if report.pairs:
        charts["edges"] = _charts(report, PAIRS, list(report.pairs))
    ranked = report.contenders
    return {
        "charts": charts,
        "means": {name: chart(plots.plot_means, _beside_real(report, name)) for name in featured},
        "histograms": {name: _small_histogram(_beside_real(report, name)) for name in ranked},
        "heatmaps": [
            ("real data" if name == REAL else name, _heatmap(report.samples[name]))
            for name in [REAL, *ranked]
        ],
    }


def _charts(report: Results, section: dict[str, plots.Plot], names: list[str]) -> dict[str, Any]:
    stacks = {"real data": report.samples[REAL]}
    stacks |= {f"line {place}": report.samples[name] for place, name in enumerate(names)}
    return {
        "legend": [("real data", plots.REFERENCE_COLOUR), *zip(names, plots.COLOURS, strict=False)],
        "figures": {title: chart(plot, stacks) for title, plot in section.items()},
    }


def _beside_real(report: Results, name: str) -> plots.Stacks:
    return {"real": report.samples[REAL], "generated": report.samples[name]}


def _small_histogram(stacks: plots.Stacks) -> str:
    figure = Figure(figsize=(2.2, 1.4))
    ax = figure.add_axes((0.06, 0.18, 0.88, 0.8))
    plots.plot_histogram(ax, stacks)
    ax.set(yticks=[], xlabel="", ylabel="", xlim=(-1, 1), xticks=[-1, 0, 1])
    ax.spines["left"].set_visible(False)
    return svg_address(figure)


def _heatmap(sample: Observed) -> str:
    """The matrix of median mean entry, so that no row is shown at its best or worst."""
    typical = np.argsort(sample.moments[:, 0])[len(sample) // 2]
    figure = Figure(figsize=(1, 1))
    ax = figure.add_axes((0, 0, 1, 1))
    plots.plot_heatmap(ax, sample.matrices[typical])
    ax.set_axis_off()
    return png_address(figure, dpi=min(sample.dim, 240))


def _blocks(report: Results, featured: list[str]) -> list[tuple[str, str, Any]]:
    """Each two groups, with the mean and std over matrices of each featured row's block."""
    if not report.scope.groups:
        return []
    means = [report.scope.group_means(report.samples[name].matrices) for name in [REAL, *featured]]
    cells = np.transpose([(each.mean(axis=0), each.std(axis=0)) for each in means], (2, 0, 1))
    return [(*pair, row) for pair, row in zip(report.group_means.index, cells, strict=True)]
