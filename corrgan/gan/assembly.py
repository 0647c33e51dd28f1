"""From real data and a config to an untrained model that starts near that data."""

from typing import Any

import torch

from corrgan.datasets.split import Split
from corrgan.errors import InputError, notify
from corrgan.gan.datamodule import CorrelationDataModule
from corrgan.gan.dcgan import ImageNetwork
from corrgan.gan.factor_gan import FactorGAN
from corrgan.gan.image_gan import ImageGAN
from corrgan.gan.module import AdversarialModule
from corrgan.gan.networks import AnonymousNetwork, FactorNetwork, LabelledNetwork
from corrgan.gan.noise import EstimationNoise
from corrgan.gan.regimes import component_count
from corrgan.gan.settings import Augmentation, scaled, training_shapes
from corrgan.gan.trained import Record, TrainedGenerator, load

CACHE_SIZE = 8192
PROBED_MATRICES = 64
REGIME_FLOOR = 0.01
SHARED_DATA_KEYS = ("kind", "dim", "window", "holdout", "estimator", "sampling", "bin_width")


def assemble(
    split: Split, config: dict[str, Any], inherit: bool
) -> tuple[AdversarialModule, CorrelationDataModule, Record]:
    population, model, seed = split.training, config["model"], config["seed"]
    start = _starting_model(config["init"], model["name"]) if inherit else None
    if start:  # the stored config then rebuilds this network without the starting model
        sizes = start.record.arguments
        model |= {key: sizes[key] for key in ("width", "clusters") if key in sizes}
    probe = population.sample(scaled(PROBED_MATRICES, population.dim, fewest=8, power=1), rng=seed)
    noise = EstimationNoise.of(probe, population.window or model["window"])
    shapes = training_shapes(model, population, noise.window)
    dim = max(shape.dim for shape in shapes)
    labels = None if model["name"] == "dcgan" else population.labels
    kind = "dcgan" if model["name"] == "dcgan" else "labelled" if labels else "anonymous"
    data = CorrelationDataModule(
        population,
        shapes,
        model["cache_size"] or scaled(CACHE_SIZE, dim, fewest=256),
        Augmentation.checked(**config["augment"]),
        seed,
        images=kind == "dcgan",
    )
    data.setup("fit")

    arguments = _network_arguments(kind, model, data, noise)
    usual = shapes[0].dim, shapes[0].window
    record = Record(kind, arguments, labels, *usual, split.description, _shareable(config))
    network = record.build()
    if start:
        _inherit(network, record, start)
    if isinstance(network, ImageNetwork):
        return ImageGAN(network, data, model), data, record
    assert isinstance(network, FactorNetwork)
    if not start:  # inherited weights read regimes in the coordinates that they learned
        regimes = torch.cat([cache.regimes for cache in data.caches])
        network.whitening.fit(regimes, REGIME_FLOOR + 1 / data.caches[0].real)
    _start_near(network, data, noise)
    return FactorGAN(network, data, model), data, record


def _network_arguments(
    kind: str,
    model: dict[str, Any],
    data: CorrelationDataModule,
    noise: EstimationNoise,
) -> dict[str, Any]:
    arguments = {"dim": data.dim, "width": model["width"]}
    if kind != "dcgan":
        arguments["windows"] = sorted({shape.window for shape in data.shapes})
        arguments["components"] = component_count(len(data.caches[0].regimes))
        arguments["shrinks"] = noise.shrinkage > 0
    if kind == "anonymous":
        arguments["clusters"] = model["clusters"]
    return arguments


def _start_near(
    network: FactorNetwork, data: CorrelationDataModule, noise: EstimationNoise
) -> None:
    pairs = zip(data.shapes, data.caches, strict=True)
    for window, regimes in {shape.window: cache.regimes for shape, cache in pairs}.items():
        network.prior(window).fit(regimes)
    if noise.rank:
        network.sampling.start_at(noise.rank / noise.window)
    network.projection.start_at(noise.shrinkage, noise.strength)
    if isinstance(network, LabelledNetwork):
        network.start_at(data.caches[0].mean, noise.shrinkage)
    elif isinstance(network, AnonymousNetwork):
        network.start_at(data.caches[0].regimes, noise.window)


def _starting_model(init: Any, name: str) -> TrainedGenerator | None:
    if init is None:
        return None
    start = init if isinstance(init, TrainedGenerator) else load(init)
    if (start.record.network == "dcgan") != (name == "dcgan"):
        raise InputError(f"model={name} cannot start from the {start.record.network} model in init")
    return start


def _inherit(network: torch.nn.Module, record: Record, start: TrainedGenerator) -> None:
    """Take every weight that still means the same; the regimes are always the new data's."""
    same_variables = (record.network, record.labels) == (start.record.network, start.labels)
    if record.network == "dcgan" and record.dim != start.record.dim:
        raise InputError(f"init has {start.record.dim} variables, and a dcgan keeps its size")
    if not same_variables:
        notify(
            "init has other variables, so only its regime and sampling layers carry over"
            + ("; set data.dim to fine-tune all of it" if start.labels is None else "")
        )
    parts = ("whitening", "trunk", "sampling")
    weights = {
        name: tensor
        for name, tensor in start.network.state_dict().items()
        if name.startswith(parts) or (same_variables and not name.startswith("priors"))
    }
    network.load_state_dict(weights, strict=False)


def _shareable(config: dict[str, Any]) -> dict[str, Any]:
    """The settings that may go into a checkpoint or to W&B: no path, ticker or subject."""
    data = {key: value for key, value in config["data"].items() if key in SHARED_DATA_KEYS}
    shared = {key: config[key] for key in ("model", "trainer", "augment", "seed")}
    return shared | {"data": data, "fine_tuned": config["init"] is not None}
