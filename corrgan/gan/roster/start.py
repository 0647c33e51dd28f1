"""Bringing a roster network near its data before the first step."""

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.errors import InputError
from corrgan.gan.features import without_market
from corrgan.gan.losses import LikelihoodLoss
from corrgan.gan.roster.data import Calendar, RosterDataModule
from corrgan.gan.roster.network import DATE, RosterNetwork
from corrgan.gan.starting import regime_whitening
from corrgan.training.job import Origin
from corrgan.training.optimisers import Soap

DATES_PER_COMPONENT = 4
STEPS_PER_VARIABLE, RATE = 16, 5e-3
AVERAGED_DATES = 64
RADIUS = 0.7  # of the first places


def roster_network(data: RosterDataModule, origin: Origin) -> RosterNetwork:
    if origin.parent:
        raise InputError("the generator `roster` learns its own variables, so it takes no init")
    windows = sorted(data.calendars)
    dates, count = data.calendars[data.window].usable.shape
    network = origin.build(
        RosterNetwork,
        dim=data.stream.dim,
        width=data.settings.width,
        windows=windows,
        covariates=[],
        components=dates // DATES_PER_COMPONENT,
        shrinks=data.noise.shrinkage > 0,
        clusters=count,
        dates=dates,
    )
    if not origin.resumed:
        network.whitening = regime_whitening(data, network.design.outlying)
        for rank, window in enumerate(windows):
            calendar = data.calendars[window]
            network.history[rank], network.listed[rank] = calendar.regimes, _listed(calendar)
        places = _places(data, network.design.place_size)
        network.places.data[:, : places.shape[1]] = places
        network.projection.start_at(data.noise.shrinkage, data.noise.strength)
        _fit(network, data, STEPS_PER_VARIABLE * count)
    return network


def _listed(calendar: Calendar) -> Tensor:
    """Each variable's first and last date; for one that no window offers, dates beyond all."""
    usable, dates = torch.from_numpy(calendar.usable), calendar.regimes[:, DATE, None]
    return torch.stack([dates.where(usable, 2.0).amin(0), dates.where(usable, -1.0).amax(0)])


def _fit(network: RosterNetwork, data: RosterDataModule, steps: int) -> None:
    """By the likelihood alone, which learns far faster without the noise of the other losses."""
    loss, optimiser = LikelihoodLoss(1.0, network.expected), Soap(network.parameters(), (0.8, 0.99))
    rng = np.random.default_rng(data.seed)
    for step in range(steps):
        batch = data.batch(step, rng)
        optimiser.param_groups[0]["lr"] = RATE * min(1, (step + 1) / 30, 2 - 2 * step / steps)
        optimiser.zero_grad()
        loss(batch, batch).backward()
        if nn.utils.clip_grad_norm_(network.parameters(), 1.0).isfinite():
            optimiser.step()


def _places(data: RosterDataModule, size: int) -> Tensor:
    """From the leading eigenvectors of the mean residual correlations.

    From random places, many pairs of one industry never find each other.
    """
    dates, count = data.calendars[data.window].usable.shape
    sums, seen = torch.zeros(2, count, count)
    for date in range(0, dates, max(1, dates // AVERAGED_DATES)):
        variables, matrix = data.whole(data.window, date)
        sums[np.ix_(variables, variables)] += without_market(matrix)[0]
        seen[np.ix_(variables, variables)] += 1
    values, vectors = torch.linalg.eigh((sums / seen.clamp(min=1)).fill_diagonal_(1.0))
    places = (vectors * values.clamp(min=0).sqrt())[:, -size:]
    return RADIUS * nn.functional.normalize(places, dim=1)
