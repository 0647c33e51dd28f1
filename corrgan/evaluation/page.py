"""The figures of a comparison's page."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from corrgan.evaluation import plots
from corrgan.evaluation.bootstrap import Observed
from corrgan.evaluation.document import chart, page_style, png_address, svg_address
from corrgan.evaluation.rows import REAL
from corrgan.evaluation.scope import FINANCE, NEURAL, Scope

Samples = dict[str, Observed]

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


@page_style()
def figures(
    samples: Samples, featured: list[str], paired: list[str], scope: Scope, window: int | None
) -> dict[str, Any]:
    """All `samples` get small figures, the `featured` all others, and the `paired` their pairs'."""
    real, sections = samples[REAL], _field_plots(scope.field, window)
    charts = {table: _charts(samples, section, featured) for table, section in sections.items()}
    if paired:
        charts["edges"] = _charts(samples, PAIRS, paired)
    beside = {name: {"real": real, "generated": samples[name]} for name in samples if name != REAL}
    return {
        "charts": charts,
        "means": {name: chart(plots.plot_means, beside[name]) for name in featured},
        "histograms": {name: _small_histogram(stacks) for name, stacks in beside.items()},
        "heatmaps": [("real data" if n == REAL else n, _heatmap(x)) for n, x in samples.items()],
        "blocks": _blocks(scope, [samples[name] for name in [REAL, *featured]]),
    }


def _field_plots(field: str | None, window: int | None) -> dict[str, dict[str, plots.Plot]]:
    """By the table that they stand above."""
    if field == FINANCE:
        with_noise = partial(plots.plot_spectrum, window=window)
        facts = {
            f"{number}. {title}": with_noise if plot is plots.plot_spectrum else plot
            for number, (title, plot) in enumerate(plots.STYLISED_FACTS.items(), 1)
        }
        return {"facts": facts}
    if field == NEURAL:
        return {"network": plots.NETWORK_MEASURES | EIGENVALUES}
    return {"facts": STRUCTURE, "network": plots.NETWORK_MEASURES}


def _charts(samples: Samples, section: dict[str, plots.Plot], names: list[str]) -> dict[str, Any]:
    stacks = {"real data": samples[REAL]}
    stacks |= {f"line {place}": samples[name] for place, name in enumerate(names)}
    return {
        "legend": [("real data", plots.REFERENCE_COLOUR), *zip(names, plots.COLOURS, strict=False)],
        "figures": {title: chart(plot, stacks) for title, plot in section.items()},
    }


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


def _blocks(scope: Scope, samples: list[Observed]) -> list[tuple[Any, ...]]:
    """Each two groups, with the mean and std over matrices of each sample's block."""
    if not scope.groups:
        return []
    means = [scope.group_means(each.matrices) for each in samples]
    cells = np.transpose([(each.mean(axis=0), each.std(axis=0)) for each in means], (2, 0, 1))
    return [(*pair, row) for pair, row in zip(scope.pair_names, cells, strict=True)]
