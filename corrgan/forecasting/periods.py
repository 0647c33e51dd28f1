"""The factor model of each period: the rows that it gives, and the covariance behind them."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from corrgan.forecasting.network import Outlook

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

    def of_draws(self, chosen: Tensor | slice) -> "Periods":
        """What all draws share is kept once."""
        return Periods(*(each[:, chosen] if each.shape[1] > 1 else each for each in self))


class Events(NamedTuple):
    """What keeps a period's rows from being normal. Each is `(case, draw, period, row, ...)`."""

    bursts: Tensor  # a normal for each kind
    leaps: Tensor  # a cubed normal for each asset's own jump

    @classmethod
    def of(cls, noise: Noise, periods: int, rows: int, dim: int) -> "Events":
        return cls(noise(periods, rows, BURSTS), noise(periods, rows, dim).pow(3))


def draw_rows(outlook: Outlook, periods: Periods, events: Events, noise: Noise) -> Tensor:
    """The rows of each period, in the history's volatilities."""
    bursts, leaps = events
    sizes, swings, turns, wobbles, novelty, gains, jumps, scales, falls = periods
    days, dim = bursts.shape[2:4], sizes.shape[-1]
    bursts, market_moves = with_bursts(outlook, bursts)
    market_moves = market_moves * first_size(outlook, periods)
    cubic = outlook.asset["tails"].exp()[:, None, None]
    shocks = with_tails(noise(*days, dim), cubic, sizes[..., None, :])

    bursts = by_case(bursts, outlook.axis["daily"] / math.log(2)).exp2_()
    calming = (-outlook.axis["daily"].square().sum(1)).exp()[:, None, None]  # to a mean square of 1
    along = by_case(shocks, outlook.history.axes).mul_(bursts)
    along = along.mul_((swings * calming)[..., None, :])
    # What moves with volatility takes the place of as much of the first axis's own noise.
    in_row, in_period = ((1 - x**2).sqrt() for x in (outlook.daily_leverage, outlook.leverage))
    market = in_row * along[..., 0]
    along[..., 0] = market - (1 - in_period) * market.mean(-1, keepdim=True) + market_moves

    count = wobbles.shape[-2]
    fresh = noise(*days, count).mul_((novelty * calming[..., :count])[..., None, :])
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


def with_tails(normals: Tensor, cubic: Tensor, sizes: Tensor) -> Tensor:
    """Each plus that share of its cube, with a std of `sizes`."""
    sizes = sizes * (1 + 6 * cubic + 15 * cubic**2).rsqrt()
    # In place wherever gradients allow: fresh memory costs more than the arithmetic.
    return normals.square().mul_(cubic).add_(1).mul_(normals).mul_(sizes)


def with_bursts(outlook: Outlook, bursts: Tensor) -> tuple[Tensor, Tensor]:
    """The bursts with the second kind made to last; and how the first axis moves with them, in
    units of `first_size`: in each row with passing bursts, and in the period with lasting ones."""
    reach, rows, design = outlook.axis["daily"][..., :1], bursts.shape[3], outlook.design
    smoothing = _smoothing(rows, design.daily_memory).to(bursts.device)
    passing = by_case(bursts[..., ::2], normalize(reach[:, ::2], dim=1))[..., 0]
    lasting, strength = bursts[..., 1] @ smoothing, reach[:, 1:2, None]
    daily = outlook.daily_leverage * passing * (strength * (lasting - strength)).exp()
    whole = lasting.sum(-1, keepdim=True) / (smoothing.sum(1).norm() * rows**0.5)
    whole = outlook.leverage * design.burst_leverage * strength.sign() * whole
    replaced = (1 - (1 - outlook.leverage**2).sqrt()) * daily.mean(-1, keepdim=True)
    return torch.stack([bursts[..., 0], lasting, bursts[..., 2]], -1), daily - replaced + whole


def first_size(outlook: Outlook, periods: Periods) -> Tensor:
    """The std of the shocks along the first axis."""
    variance = by_case(periods.sizes**2, outlook.history.axes[..., :1] ** 2)
    return variance.sqrt() * periods.swings[..., :1]


def by_case(rows: Tensor, matrices: Tensor) -> Tensor:
    """Every row of a case times that case's matrix."""
    products = torch.bmm(rows.reshape(len(matrices), -1, rows.shape[-1]), matrices)
    return products.view(*rows.shape[:-1], -1)


@cache
def _smoothing(length: int, memory: float) -> Tensor:
    with torch.inference_mode(False):  # training may use it after sampling has made it
        days = torch.arange(length)
        return torch.linalg.cholesky(memory ** (days - days[:, None]).abs(), upper=True)


def normals(rng: torch.Generator, *shape: int) -> Tensor:
    """NumPy's on a CPU, for their whole tails, though torch's are quicker."""
    if rng.device.type != "cpu":
        return torch.randn(shape, generator=rng, device=rng.device)
    stream = np.random.Generator(np.random.SFC64(int(torch.randint(2**62, (), generator=rng))))
    return torch.from_numpy(stream.standard_normal(shape, np.float32))
