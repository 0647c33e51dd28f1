"""The factor model of each period: the rows that it gives, and the covariance behind them."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from corrgan.forecasting.network import Outlook
from corrgan.generators.normals import normals as exact_normals

PERIOD = 21  # rows, at most
BURSTS = 3  # kinds of burst in a row's volatility; the second lasts some rows
LEAP_STD = 15**0.5
Noise = Callable[..., Tensor]  # from a shape, to normals of shape `(case, draw, *shape)`


class Periods(NamedTuple):
    """Each is `(case, draw, period, ...)`, and they are listed in the order in which they act."""

    sizes: Tensor  # of each asset's shocks, which the axes then share out
    swings: Tensor  # of each axis
    turns: Tensor  # (leading axis, axis): how much of the one passes into the other
    wobbles: Tensor  # the same for the unruly axes, by chance
    novelty: Tensor  # of each wobble: the size of a new factor with its loadings
    gains: Tensor  # of each axis, before it is mixed into the assets
    jumps: Tensor  # of each asset alone
    scales: Tensor  # of each asset
    falls: Tensor  # each asset's move with the news on volatility, over the root of the rows


class Events(NamedTuple):
    """What keeps a period's rows from being normal. Each is `(case, draw, period, row, ...)`."""

    bursts: Tensor  # a normal for each kind
    leaps: Tensor  # a cubed normal for each asset's own jump

    @classmethod
    def of(cls, noise: Noise, periods: int, rows: int, dim: int) -> "Events":
        return cls(noise(periods, rows, BURSTS), noise(periods, rows, dim).pow(3))


def draw_rows(
    outlook: Outlook, periods: Periods, events: Events, memory: float, rng: torch.Generator
) -> Tensor:
    """The rows of each period, in the history's volatilities. `memory` is that of a burst."""
    bursts, leaps = events
    sizes, swings, turns, wobbles, novelty, gains, jumps, scales, falls = periods
    days, dim = bursts.shape[:4], sizes.shape[-1]
    bursts = _lasting(bursts, memory)
    market_moves = _moves_with_bursts(outlook, periods, bursts, memory)
    cubic = outlook.asset["tails"].exp()[:, None]
    sizes = (sizes * (1 + 6 * cubic + 15 * cubic**2).rsqrt())[..., None, :]
    shocks = normals(rng, *days, dim)
    # In place wherever gradients allow: fresh memory costs more than the arithmetic.
    shocks = shocks.square().mul_(cubic[..., None, :]).add_(1).mul_(shocks).mul_(sizes)

    bursts = by_case(bursts, outlook.axis["daily"] / math.log(2)).exp2_()
    calming = (-outlook.axis["daily"].square().sum(1)).exp()[:, None, None]  # to a mean square of 1
    along = by_case(shocks, outlook.history.axes).mul_(bursts)
    along = along.mul_((swings * calming)[..., None, :])
    # What moves with volatility takes the place of as much of the first axis's own noise.
    in_row, in_period = ((1 - x**2).sqrt() for x in (outlook.daily_leverage, outlook.leverage))
    market = in_row * along[..., 0]
    along[..., 0] = market - (1 - in_period) * market.mean(-1, keepdim=True) + market_moves

    count = wobbles.shape[-2]
    fresh = normals(rng, *days, count).mul_((novelty * calming[..., :count])[..., None, :])
    turned = torch.addcmul(along[..., :count], fresh, bursts[..., :count]) @ wobbles
    along = turned.add_(along).add_(along[..., : turns.shape[-2]] @ turns)
    rows = by_case(along.mul_(gains[..., None, :]), outlook.mixing)
    rows = rows.addcmul_(leaps, jumps[..., None, :] / LEAP_STD)
    return rows.mul_(scales[..., None, :]).add_(falls[..., None, :], alpha=days[-1] ** -0.5)


def covariances(outlook: Outlook, periods: Periods) -> Tensor:
    """Those of `draw_rows` in float64, for one case: `(draw, period, dim, dim)`.

    They are exact without leverage, which swaps a part of the market's noise for as much else.
    """
    exact = (each[0].double() for each in periods)
    sizes, swings, turns, wobbles, novelty, gains, jumps, scales, _ = exact
    axes, daily, mixing = (
        each[0].double() for each in (outlook.history.axes, outlook.axis["daily"], outlook.mixing)
    )
    overlap = daily.T @ daily
    together = (overlap - (overlap.diagonal() + overlap.diagonal()[:, None]) / 2).exp()
    shared_out = sizes[..., None] * axes * swings[..., None, :]
    along = shared_out.mT @ shared_out * together
    mixing = gains[..., None] * mixing * scales[..., None, :]
    turned, wobbled = turns @ mixing, wobbles @ mixing
    newcomers = novelty[..., None] * wobbled
    mixing[..., : turns.shape[-2], :] += turned
    mixing[..., : wobbles.shape[-2], :] += wobbled
    result = mixing.mT @ along @ mixing + newcomers.mT @ newcomers
    result.diagonal(dim1=-2, dim2=-1).add_((jumps * scales) ** 2)
    return result


def exposed_variances(outlook: Outlook, periods: Periods, weights: Tensor) -> Tensor:
    """What a usual row adds to the variance of a portfolio's sum, given the period and events."""
    exposures, newcomers = _exposures(outlook, periods, weights)
    left = ((1 - outlook.daily_leverage**2) * (1 - outlook.leverage**2)).sqrt()
    exposures = torch.cat([left * exposures[..., :1], exposures[..., 1:]], -1) * periods.swings
    shocks = by_case(exposures, outlook.history.axes.mT) * periods.sizes
    return shocks.square().sum(-1) + newcomers.square().sum(-1)


def daily_factors(
    outlook: Outlook, periods: Periods, events: Events, memory: float, weights: Tensor
) -> tuple[Tensor, Tensor]:
    """What each row's events multiply that variance by, and what they add to the sum's mean."""
    bursts, leaps = _lasting(events.bursts, memory), events.leaps
    exposures = _exposures(outlook, periods, weights)[0]
    parts = (exposures * periods.swings).square()
    reach = by_case(parts / parts.sum(-1, keepdim=True), outlook.axis["daily"].mT)[..., None, :]
    factors = (2 * ((bursts - reach) * reach).sum(-1)).exp()
    jumps = leaps @ (weights * periods.scales * periods.jumps / LEAP_STD)[..., None]
    moves = exposures[..., :1] * _moves_with_bursts(outlook, periods, bursts, memory)
    falls = (periods.falls @ weights)[..., None] / bursts.shape[3] ** 0.5
    return factors, moves + jumps[..., 0] + falls


def _exposures(outlook: Outlook, periods: Periods, weights: Tensor) -> tuple[Tensor, Tensor]:
    """A portfolio's to each axis before it turns, and to the new factors: `draw_rows` backwards."""
    exposures = by_case(weights * periods.scales, outlook.mixing.mT) * periods.gains
    turned, wobbled = ((x @ exposures[..., None])[..., 0] for x in (periods.turns, periods.wobbles))
    for each in turned, wobbled:
        exposures = exposures + pad(each, (0, exposures.shape[-1] - each.shape[-1]))
    return exposures, wobbled * periods.novelty


def _moves_with_bursts(outlook: Outlook, periods: Periods, bursts: Tensor, memory: float) -> Tensor:
    """The first axis's: in each row with passing bursts, and in the period with lasting ones."""
    reach, rows = outlook.axis["daily"][..., :1], bursts.shape[3]
    passing = by_case(bursts[..., ::2], normalize(reach[:, ::2], dim=1))[..., 0]
    lasting, strength = bursts[..., 1], reach[:, 1:2, None]
    daily = outlook.daily_leverage * passing * (strength * (lasting - strength)).exp()
    whole = lasting.sum(-1, keepdim=True) / (_smoothing(rows, memory).sum(1).norm() * rows**0.5)
    whole = outlook.leverage * outlook.burst_leverage * strength.sign() * whole
    replaced = (1 - (1 - outlook.leverage**2).sqrt()) * daily.mean(-1, keepdim=True)
    size = by_case(periods.sizes**2, outlook.history.axes[..., :1] ** 2).sqrt()
    return size * periods.swings[..., :1] * (daily - replaced + whole)


def _lasting(bursts: Tensor, memory: float) -> Tensor:
    first, second, third = bursts.unbind(-1)
    smoothing = _smoothing(second.shape[-1], memory).to(bursts.device)
    return torch.stack([first, second @ smoothing, third], dim=-1)


def by_case(rows: Tensor, matrices: Tensor) -> Tensor:
    """Every row of a case times that case's matrix."""
    return torch.bmm(rows.flatten(1, -2), matrices).view(*rows.shape[:-1], -1)


@cache
def _smoothing(length: int, memory: float) -> Tensor:
    with torch.inference_mode(False):  # training may use it after sampling has made it
        days = torch.arange(length)
        return torch.linalg.cholesky(memory ** (days - days[:, None]).abs(), upper=True)


def normals(rng: torch.Generator, *shape: int) -> Tensor:
    """With their whole tails, which a table lacks, and faster than torch's on a CPU."""
    if rng.device.type != "cpu":
        return torch.randn(shape, generator=rng, device=rng.device)
    stream = np.random.Generator(np.random.SFC64(int(torch.randint(2**62, (), generator=rng))))
    return torch.from_numpy(exact_normals(shape, stream, np.float32))
