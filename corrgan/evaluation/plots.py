"""Plots of named stacks of matrices, each drawn on the matplotlib axis that it is given.

`stacks` maps names to stacks. The first is the reference, usually real data, and is drawn in
grey beneath the others. The plots draw no legend: call `ax.legend()` where you want one.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from corrgan.evaluation.features import Profile, profile_of
from corrgan.evaluation.network import distances
from corrgan.matrix.entries import Array, off_diagonal
from corrgan.matrix.inputs import as_stack

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.image import AxesImage

Stacks = Mapping[str, Any]
Plot = Callable[["Axes", Stacks], None]

REFERENCE_COLOUR, INK = "#9aa3ad", "#3d4650"
# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
BINS = 50
LEADING_EIGENVALUES = 10
MOST_PAIRS = 2_000


def plot_histogram(ax: "Axes", stacks: Stacks) -> None:
    """Fact 1, entries lean positive: the pooled off-diagonal entries."""
    _densities(ax, stacks, lambda profile: profile.entry_quantiles, "correlation")


def plot_spectrum(ax: "Axes", stacks: Stacks, window: int | None = None) -> None:
    """Fact 2, a bulk of small eigenvalues and one very large one.

    With the number of observations, `window`, it adds the Marchenko-Pastur law of pure noise,
    for the variance that the reference's first eigenvalue leaves over.
    """
    profiles = _profiles(stacks)
    # Zero eigenvalues have no place on a logarithmic axis, so they gather at its left end.
    logs = _densities(ax, profiles, lambda p: np.log10(np.maximum(p.spectra, 1e-3)), "eigenvalue")
    reference = next(iter(profiles.values()))
    variance = 1 - reference.spectra[:, -1].mean() / reference.dim
    if window and variance > 1e-3:
        ratio = reference.dim / window
        low, high = variance * (1 - ratio**0.5) ** 2, variance * (1 + ratio**0.5) ** 2
        values = np.geomspace(max(low, 1e-3), high, 200)
        density = np.sqrt(np.maximum((high - values) * (values - low), 0)) / (2 * np.pi * ratio)
        per_decade = density * np.log(10) / variance
        ax.plot(np.log10(values), per_decade, "k:", linewidth=1, label="Marchenko-Pastur")
    powers = np.arange(np.ceil(logs[0]), logs[-1])
    ax.set_xticks(powers, [f"{10**power:g}" for power in powers])
    ax.set_yscale("log")


def plot_leading_eigenvalues(ax: "Axes", stacks: Stacks) -> None:
    """Fact 3, a few more large eigenvalues: their medians, and the reference's middle 80%."""
    for name, profile, colour in _coloured(stacks):
        leading = np.maximum(profile.spectra[:, ::-1][:, :LEADING_EIGENVALUES], 1e-3)
        low, median, high = np.quantile(leading, [0.1, 0.5, 0.9], axis=0)
        ranks = np.arange(1, len(median) + 1)
        if colour == REFERENCE_COLOUR:
            ax.fill_between(ranks, low, high, color=colour, alpha=0.4, linewidth=0)
        ax.plot(ranks, median, "o-", color=colour, markersize=3, linewidth=1.4, label=name)
    ax.set(xlabel="rank", ylabel="eigenvalue", yscale="log", xticks=ranks)
    _plain_log_ticks(ax.yaxis)


def plot_first_eigenvector(ax: "Axes", stacks: Stacks) -> None:
    """Fact 4, an all-positive first eigenvector: its entries, where equal weights would be 1."""
    _densities(ax, stacks, lambda profile: profile.first_vectors, "first eigenvector's entries")
    ax.axvline(0, color="black", linewidth=0.6)


def plot_hierarchy(ax: "Axes", stacks: Stacks) -> None:
    """Fact 5, nested clusters: each matrix's cophenetic correlation."""
    _densities(ax, stacks, lambda profile: profile.hierarchy, "cophenetic correlation")


def plot_tree_degrees(ax: "Axes", stacks: Stacks) -> None:
    """Fact 6, hubs in the minimum spanning tree: the share of variables with so many links."""
    for name, profile, colour in _coloured(stacks):
        counts = np.bincount(profile.tree_degrees.ravel())[1:]
        at_least = counts[::-1].cumsum()[::-1] / counts.sum()
        degrees = np.arange(1, len(counts) + 1)
        ax.plot(degrees, at_least, "o-", color=colour, markersize=3, linewidth=1.4, label=name)
    ax.set(xlabel="links in the tree", ylabel="share with at least", xscale="log", yscale="log")
    _plain_log_ticks(ax.xaxis)


def plot_partials(ax: "Axes", stacks: Stacks) -> None:
    """The pooled partial correlations, on a log scale to show the few direct links."""
    _densities(ax, stacks, lambda profile: profile.partials, "partial correlation")
    ax.set_yscale("log")


def plot_strengths(ax: "Axes", stacks: Stacks) -> None:
    """Each variable's row sum, without the diagonal."""
    _densities(ax, stacks, lambda profile: profile.strengths, "strength of a node")


def plot_clustering(ax: "Axes", stacks: Stacks) -> None:
    """Each variable's weighted clustering coefficient."""
    _densities(ax, stacks, lambda profile: profile.clustering, "clustering of a node")


def plot_modularity(ax: "Axes", stacks: Stacks) -> None:
    """Each matrix's modularity."""
    _densities(ax, stacks, lambda profile: profile.modularity, "modularity of a matrix")


def plot_means(ax: "Axes", stacks: Stacks) -> None:
    """Each matrix as a point: the mean and the std of its entries."""
    for name, profile, colour in _coloured(stacks):
        means, stds, _ = profile.moments.T
        ax.plot(
            means, stds, ".", color=colour, markersize=4, alpha=0.6, label=name, rasterized=True
        )
    ax.set(xlabel="mean of a matrix", ylabel="std of a matrix")


def plot_edges(ax: "Axes", stacks: Stacks) -> None:
    """Up to 2,000 pairs of variables as points: mean correlation, against the reference's."""
    _pair_by_pair(ax, stacks, np.mean, "mean")


def plot_edge_spreads(ax: "Axes", stacks: Stacks) -> None:
    """The same pairs: how much each varies between matrices, against the reference's."""
    _pair_by_pair(ax, stacks, np.std, "spread")


def plot_heatmap(ax: "Axes", matrix: Any, *, clustered: bool = True) -> "AxesImage":
    """One matrix, by default with similar variables side by side. Returns the image."""
    values = as_stack(matrix)[0][0]
    if clustered and len(values) > 2:
        from scipy.cluster.hierarchy import leaves_list, linkage

        order = leaves_list(linkage(distances(off_diagonal(values)), "average"))
        values = values[np.ix_(order, order)]
    ax.set(xticks=[], yticks=[])
    return ax.imshow(values, cmap="RdBu_r", vmin=-1, vmax=1)


STYLISED_FACTS: dict[str, Plot] = {
    "Entries lean positive": plot_histogram,
    "A bulk and one very large eigenvalue": plot_spectrum,
    "A few more large eigenvalues": plot_leading_eigenvalues,
    "An all-positive first eigenvector": plot_first_eigenvector,
    "Nested clusters": plot_hierarchy,
    "Hubs in the spanning tree": plot_tree_degrees,
}
NETWORK_MEASURES: dict[str, Plot] = {
    "Partial correlations": plot_partials,
    "Node strengths": plot_strengths,
    "Clustering": plot_clustering,
    "Modularity": plot_modularity,
}


def _densities(
    ax: "Axes", stacks: Stacks, measure: Callable[[Profile], Array], quantity: str
) -> Array:
    """Draw a histogram of each stack on shared bins, and return their edges."""
    samples = [(name, measure(profile), colour) for name, profile, colour in _coloured(stacks)]
    low = min(sample.min() for _, sample, _ in samples)
    high = max(sample.max() for _, sample, _ in samples)
    fewest = min(sample.size for _, sample, _ in samples)
    edges = np.linspace(low - 0.005, high + 0.005, int(np.clip(1.5 * fewest**0.5, 8, BINS)) + 1)
    for name, sample, colour in samples:
        density = np.histogram(sample, len(edges) - 1, (edges[0], edges[-1]), density=True)[0]
        filled = colour == REFERENCE_COLOUR
        look: dict[str, Any] = {"alpha": 0.55, "linewidth": 0} if filled else {"linewidth": 1.4}
        ax.stairs(density, edges, fill=filled, color=colour, label=name, **look)
    ax.set(xlabel=quantity, ylabel="density")
    return edges


def _pair_by_pair(ax: "Axes", stacks: Stacks, measure: Callable[..., Array], what: str) -> None:
    (reference_name, reference, grey), *others = _coloured(stacks)
    pairs = np.random.default_rng(0).permutation(reference.entries.shape[1])[:MOST_PAIRS]
    real = measure(reference.entries[:, pairs], axis=0)
    span = [real.min(), real.max()]
    ax.plot(span, span, color=grey, linewidth=1)
    for place, (name, profile, colour) in enumerate(others):
        look: dict[str, Any] = {"markersize": 3, "alpha": 0.5, "zorder": 1 / (place + 1)}
        own = measure(profile.entries[:, pairs], axis=0)
        ax.plot(real, own, ".", color=colour, label=name, rasterized=True, **look)
    ax.set(xlabel=f"{what} of a pair, {reference_name}", ylabel=f"{what} of the pair")


def _profiles(stacks: Stacks) -> dict[str, Profile]:
    return {name: profile_of(stack) for name, stack in stacks.items()}


def _coloured(stacks: Stacks) -> Iterator[tuple[str, Profile, str]]:
    colours = cycle(COLOURS)
    for position, (name, profile) in enumerate(_profiles(stacks).items()):
        is_reference = position == 0 and len(stacks) > 1
        # Between dollar signs matplotlib would read a name as a formula.
        yield name.replace("$", r"\$"), profile, REFERENCE_COLOUR if is_reference else next(colours)


def _plain_log_ticks(axis: Any) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())
