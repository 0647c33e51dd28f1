"""Choosing a factor network for the data, and bringing it near them before its first step."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from corrgan.errors import InputError, notify
from corrgan.gan.anonymous.network import AnonymousNetwork
from corrgan.gan.anonymous.pooling import at_window_regimes, has_subsets
from corrgan.gan.anonymous.template import Template, excess_variance, find_template
from corrgan.gan.factor import FactorNetwork
from corrgan.gan.features import REGIME_SIZE
from corrgan.gan.labelled import LabelledNetwork
from corrgan.gan.measured import Cache, MeasuredDataModule
from corrgan.matrix.entries import off_diagonal
from corrgan.matrix.labels import same_variables
from corrgan.networks.checkpoints import Stored
from corrgan.networks.layers import Whitening
from corrgan.networks.regimes import component_count
from corrgan.training.job import Origin
from corrgan.training.matrices.effects import Effects

REGIME_FLOOR = 0.01
DETAILS = 12
WINDOWS_PER_COMPONENT, MAX_WINDOW_COMPONENTS = 5, 256
WEAK_MARKET = 0.03  # a mean correlation
MARKET_SPREAD = 0.08  # of the true correlations, at the network's start with a variety of 1


def factor_network(
    data: MeasuredDataModule, effects: Effects, origin: Origin, projects: bool
) -> FactorNetwork:
    design = {
        "dim": data.stream.dim,
        "width": data.settings.width,
        "windows": sorted({shape.window for shape in data.shapes}),
        "covariates": effects.described,
        "components": component_count(data.stream.count),
        "shrinks": data.noise.shrinkage > 0,
        "projects": projects,
    }
    network = (_labelled if data.population.labels else _anonymous)(data, origin, design)
    if not origin.resumed:
        effects.give_to(network)
    return network


def regime_whitening(data: MeasuredDataModule, outlying: float) -> Whitening:
    regimes = torch.cat([cache.regimes[:, :REGIME_SIZE] for cache in data.caches])
    return Whitening(REGIME_SIZE, outlying).fit(regimes, REGIME_FLOOR + 1 / data.stream.count)


def _labelled(data: MeasuredDataModule, origin: Origin, design: dict[str, Any]) -> FactorNetwork:
    floored = bool(data.floors) and len(design["windows"]) == 1
    network = origin.build(LabelledNetwork, **design, floored=floored)
    if network.design.floored:
        floors = torch.cat(data.floors)
        floors[:, 0] -= (data.noise.rank or data.window) / data.window  # where sampling starts
        data.caches = [Cache(torch.cat([old, floors], 1), rows) for old, rows in data.caches]
    if data.edges and not origin.resumed:
        _start(network, data, origin.parent, data.stream.count)
        network.start_at(data.edges.mean_matrix(), data.noise.shrinkage)
    return network


def _anonymous(data: MeasuredDataModule, origin: Origin, design: dict[str, Any]) -> FactorNetwork:
    stream, resumed, matrices = data.stream, origin.resumed, np.array(data.first)
    means = off_diagonal(matrices).mean(axis=1, keepdims=True)
    none = Template(np.empty((0, 0)), excess_variance(matrices, means, data.window))
    loadings, excess, flips = find_template(matrices, data.window) or none
    variety = math.sqrt(max(excess, 0.05 / data.window)) / MARKET_SPREAD
    is_uniform = variety < 0.5 or loadings.size > 0
    # In a market the variables differ, and have much in common.
    is_market = not is_uniform and data.caches[0].regimes[:, 0].quantile(0.1) >= WEAK_MARKET
    has_level = not (is_market or flips)
    design = design | {
        "flips": flips,
        "template": loadings.shape[1],
        "variety": min(1.0, variety) if is_uniform else 1.0,
        "level": 1 / (1 - data.noise.shrinkage) if has_level else 0.0,
        "lowest_mean": 1e-4 if has_level else 0.01,
        "clusters": data.settings.clusters,
        "details": 0,
    }
    if is_market and has_subsets(stream):
        components = min(MAX_WINDOW_COMPONENTS, stream.windows // WINDOWS_PER_COMPONENT)
        design |= {"details": DETAILS, "components": components}
    network = origin.build(AnonymousNetwork, **design)
    if details := network.design.details:
        if resumed and resumed.config["model"]["cache_size"] != data.settings.cache_size:
            raise InputError("this run's regimes depend on model.cache_size; leave it as it was")
        data.caches = at_window_regimes(data.shapes, data.caches, stream.windows, details)
        data.subsets = stream.count // stream.windows
    if not resumed:
        _start(network, data, origin.parent, stream.windows if details else stream.count)
        network.start_at(data.caches[0].regimes, data.noise.window)
        if network.design.template:
            network.template.copy_(torch.from_numpy(loadings))
    return network


def _start(
    network: FactorNetwork, data: MeasuredDataModule, parent: Stored | None, distinct: int
) -> None:
    """The priors learn from the first regimes of each cache, as many as are `distinct`."""
    if parent and parent.record.kind == "gan":
        # Inherited weights read regimes in the coordinates that they learned.
        network.inherit(_inheritance(parent, data))
    else:
        if parent:
            notify("init is a mixture, so none of its weights carry over")
        network.whitening = regime_whitening(data, network.design.outlying)
    pairs = zip(data.shapes, data.caches, strict=True)
    for window, regimes in {shape.window: cache.regimes for shape, cache in pairs}.items():
        network.prior(window).fit(regimes[:distinct], network.apart)
    noise = data.noise
    if noise.rank:
        network.sampling.start_at(noise.rank / noise.window)
    network.projection.start_at(noise.shrinkage, noise.strength)


def _inheritance(parent: Stored, data: MeasuredDataModule) -> dict[str, Tensor]:
    """Every weight of the parent that still means the same."""
    network: Any = parent.built()
    weights, labels = network.transferable(data.window), parent.record.labels
    if same_variables(data.population.labels, labels):
        return weights
    notify(
        "init has other variables, so only its regime and sampling layers carry over"
        + ("; set data.dim to fine-tune all of it" if labels is None else "")
    )
    parts = ("whitening", "trunk", "sampling")
    return {name: each for name, each in weights.items() if name.startswith(parts)}
