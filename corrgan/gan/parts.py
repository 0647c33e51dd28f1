"""The generator, the critic and the losses that a run's settings name."""

from typing import Any

import numpy as np
import torch
from torch import nn

from corrgan.errors import InputError
from corrgan.gan.anonymous.pooling import scales_within_windows
from corrgan.gan.critics import OUTLYING, StatisticsCritic, whitening_of
from corrgan.gan.custom import CustomDesign, CustomNetwork
from corrgan.gan.dcgan import DcganNetwork, ImageCritic
from corrgan.gan.factor import FactorNetwork
from corrgan.gan.features import SUMMARY_SIZE
from corrgan.gan.losses import EdgeLoss, LikelihoodLoss, Loss, MarginalLoss, OwnLoss, StatisticsLoss
from corrgan.gan.measured import MeasuredDataModule
from corrgan.gan.roster.data import RosterDataModule
from corrgan.gan.roster.network import RosterNetwork
from corrgan.gan.roster.start import roster_network
from corrgan.gan.settings import GanSettings, is_shareable
from corrgan.gan.starting import factor_network, regime_whitening
from corrgan.networks.base import MatrixNetwork, Request
from corrgan.networks.checkpoints import Stored
from corrgan.networks.layers import Whitening
from corrgan.networks.own import own_module
from corrgan.resources import TARGET
from corrgan.training.job import Origin
from corrgan.training.matrices.effects import Effects


def generator_for(data: MeasuredDataModule, effects: Effects, origin: Origin) -> MatrixNetwork:
    settings = data.settings
    builtin = settings.builtin("generator")
    if isinstance(data, RosterDataModule):
        return roster_network(data, origin)
    if builtin in ("factor", "tanh"):
        origin.require_parent_of("gan", "mixture")
        return factor_network(data, effects, origin, projects=builtin == "factor")
    network: MatrixNetwork
    if builtin == "dcgan":
        network = origin.build(DcganNetwork, dim=data.dim, width=settings.width)
    else:
        arguments = settings.arguments("generator")
        is_stored = "generator" not in origin.own and is_shareable(arguments)
        design = CustomDesign(not data.population.labels, arguments if is_stored else None)
        network = CustomNetwork(design, _own("generator", settings, origin))
        with torch.no_grad():  # shows a wrong shape at once, and gives lazy layers their sizes
            network.eval().sampler(Request(data.dim, data.window))(2, np.random.default_rng(0))
    origin.require_parent_of(network.name)
    if origin.parent:
        _inherit(network, origin.parent)
    return network.train()


def critic_for(data: MeasuredDataModule, origin: Origin) -> nn.Module | None:
    settings = data.settings
    if not settings.adversarial:
        return None
    if settings.builtin("critic") == "statistics":
        return nn.ModuleList(StatisticsCritic(data.measure, each.features) for each in data.caches)
    if settings.builtin("critic") == "dcgan":
        if len({shape.dim for shape in data.shapes}) > 1:
            raise InputError("the critic `dcgan` takes one size; leave model.shapes unset")
        return ImageCritic(data.dim, settings.width)
    critic = _own("critic", settings, origin)
    with torch.no_grad():
        critic.eval()(data.at(0, 0).whole())
    if not any(weights.requires_grad for weights in critic.parameters()):
        raise InputError("the critic has no weights to train")
    return critic.train()


def losses_for(data: MeasuredDataModule, network: Any, origin: Origin) -> dict[str, Loss]:
    """Those that this generator can use. Any with a weight of 0 still count in validation."""
    settings, rows = data.settings, [cache.features for cache in data.caches]
    # A regime that is only noise is drawn anew, so following the real one's would add to it.
    is_paired = isinstance(network, FactorNetwork) and not network.varies_little
    scales: dict[str, list[Whitening]] = {"pairing": [whitening_of(each) for each in rows]}
    if is_paired and network.of_subsets:
        windows = data.stream.windows
        scales = {
            name: [scales_within_windows(each[:, :size], windows) for each in rows]
            for name, size in (("pairing", None), ("regime", SUMMARY_SIZE))
        }
    elif is_paired:
        scales["regime"] = [regime_whitening(data, OUTLYING)] * len(rows)
    losses: dict[str, Loss] = {
        name: StatisticsLoss(getattr(settings, name), data.measure, each, is_paired)
        for name, each in scales.items()
    }
    if network.name == "labelled":
        losses["pairing"] = MarginalLoss(settings.pairing, data.measure, scales["pairing"])
    if data.edges and network.name != "dcgan":
        losses["edges"] = EdgeLoss(settings.edges, data.edges)
    if isinstance(network, RosterNetwork):
        losses["likelihood"] = LikelihoodLoss(settings.likelihood, network.expected)
    if settings.loss.get(TARGET):
        losses["own"] = OwnLoss(_own("loss", settings, origin))
    return losses


def _own(part: str, settings: GanSettings, origin: Origin) -> nn.Module:
    if part in origin.own:
        return origin.own[part]
    if not (target := getattr(settings, part).get(TARGET)):
        raise InputError(f"this run has a {part} of your own; name it in model.{part}.{TARGET}")
    return own_module(target, settings.arguments(part))


def _inherit(network: MatrixNetwork, parent: Stored) -> None:
    try:
        network.load_state_dict(parent.weights)
    except RuntimeError as error:
        raise InputError(
            f"the weights of init, which has {parent.record.dim} variables, do not fit this "
            f"{network.name} generator, which keeps its size"
        ) from error
