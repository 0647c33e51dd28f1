"""The factor model of each period: the rows that it gives, and the covariance behind them."""

import math
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from corrgan.forecasting.network import Outlook
from corrgan.networks.primitives import randn

PERIOD = 21  # rows, at most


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


def draw_rows(
    outlook: Outlook, periods: Periods, length: int, memory: float, rng: torch.Generator
) -> Tensor:
    """`length` rows of each period, in the history's volatilities. `memory` is that of a burst."""
    sizes, swings, turns, wobbles, novelty, gains, jumps, scales = periods
    days, dim = (*sizes.shape[:3], length), sizes.shape[-1]
    cubic = outlook.asset["tails"].exp()[:, None]
    sizes = (sizes * (1 + 6 * cubic + 15 * cubic**2).rsqrt())[..., None, :]
    shocks = randn(rng, *days, dim)
    # In place wherever gradients allow: fresh memory costs more than the arithmetic.
    shocks = shocks.square().mul_(cubic[..., None, :]).add_(1).mul_(shocks).mul_(sizes)

    bursts = randn(rng, *days, outlook.axis["daily"].shape[1])
    bursts[..., 1] = bursts[..., 1] @ _smoothing(length, memory).to(bursts.device)
    bursts = by_case(bursts, outlook.axis["daily"] / math.log(2)).exp2_()
    calming = (-outlook.axis["daily"].square().sum(1)).exp()[:, None, None]  # to a mean square of 1
    along = by_case(shocks, outlook.history.axes).mul_(bursts)
    along = along.mul_((swings * calming)[..., None, :])

    count = wobbles.shape[-2]
    fresh = randn(rng, *days, count).mul_((novelty * calming[..., :count])[..., None, :])
    turned = torch.addcmul(along[..., :count], fresh, bursts[..., :count]) @ wobbles
    along = turned.add_(along).add_(along[..., : turns.shape[-2]] @ turns)
    rows = by_case(along.mul_(gains[..., None, :]), outlook.mixing)
    rows = rows.addcmul_(randn(rng, *days, dim).pow_(3), jumps[..., None, :] / 15**0.5)
    return rows.mul_(scales[..., None, :])


def covariances(outlook: Outlook, periods: Periods) -> Tensor:
    """Those of `draw_rows`, exactly and in float64, for one case: `(draw, period, dim, dim)`."""
    exact = (each[0].double() for each in periods)
    sizes, swings, turns, wobbles, novelty, gains, jumps, scales = exact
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


def by_case(rows: Tensor, matrices: Tensor) -> Tensor:
    """Every row of a case times that case's matrix."""
    return torch.bmm(rows.flatten(1, -2), matrices).view(*rows.shape[:-1], -1)


@cache
def _smoothing(length: int, memory: float) -> Tensor:
    with torch.inference_mode(False):  # training may use it after sampling has made it
        days = torch.arange(length)
        return torch.linalg.cholesky(memory ** (days - days[:, None]).abs(), upper=True)
