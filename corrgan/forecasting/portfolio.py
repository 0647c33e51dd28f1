"""A portfolio's sum in each period: `draw_rows` read backwards, from the weights to the noise."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from corrgan.forecasting.network import Outlook
from corrgan.forecasting.periods import (
    BURSTS,
    LEAP_STD,
    Events,
    Noise,
    Periods,
    by_case,
    first_size,
    with_bursts,
    with_tails,
)


class Exposure:
    """How much of each noise reaches a portfolio. `wanted` marks the rows that each period has.

    Attributes:
        variances: What a usual row's shocks add to the variance of the sum.
    """

    def __init__(self, outlook: Outlook, periods: Periods, weights: Tensor, wanted: Tensor) -> None:
        self._outlook, self._wanted = outlook, wanted
        held = weights * periods.scales
        axes = by_case(held, outlook.mixing.mT) * periods.gains
        turned, wobbled = ((x @ axes[..., None])[..., 0] for x in (periods.turns, periods.wobbles))
        for each in turned, wobbled:
            axes = axes + pad(each, (0, axes.shape[-1] - each.shape[-1]))
        self._market = axes[..., :1] * first_size(outlook, periods)
        self._falls = (periods.falls * weights).sum(-1, keepdim=True) / wanted.shape[1] ** 0.5
        self._leaps = held * periods.jumps

        # The first axis loses some of its mean over the period, of which a short one sums a part.
        lost = outlook.leverage**2 * wanted.float().mean(-1, keepdim=True)
        left = ((1 - outlook.daily_leverage**2) * (1 - lost)).sqrt()
        axes = torch.cat([left * axes[..., :1], axes[..., 1:]], -1) * periods.swings
        self._shocks = (by_case(axes, outlook.history.axes.mT) * periods.sizes).square()
        self.variances = self._shocks.sum(-1) + (wobbled * periods.novelty).square().sum(-1)
        self._reach = by_case(normalize(axes, dim=-1).square(), outlook.axis["daily"].mT)

    def given(self, events: Events) -> tuple[Tensor, Tensor]:
        """Each row's mean, and what its bursts multiply the variance by; 0 past a period's end."""
        return self._rows(events.bursts, (events.leaps @ self._leaps[..., None])[..., 0] / LEAP_STD)

    def sums(self, noise: Noise) -> Tensor:
        """Over all periods. `noise` may have any number of tries in place of the one case.

        All the assets' shocks in a row are drawn as one, and so are their leaps.
        """
        shape, tails = self._wanted.shape, _kurtosis(self._outlook.asset["tails"].exp()[0, 0])
        shocks = _like_sum(noise(*shape), self.variances, self._shocks.square() @ tails)
        leaps = self._leaps.square()
        leaps = _like_sum(noise(*shape), leaps.sum(-1), leaps.square().sum(-1) * KURTOSES[-1])
        means, factors = self._rows(noise(*shape, BURSTS), leaps)
        return shocks.mul_(factors.sqrt()).add_(means).sum((-2, -1))

    def _rows(self, bursts: Tensor, leaps: Tensor) -> tuple[Tensor, Tensor]:
        (bursts, moves), reach = with_bursts(self._outlook, bursts), self._reach[..., None, :]
        factors = (2 * ((bursts - reach) * reach).sum(-1)).exp()
        return (self._market * moves + self._falls + leaps) * self._wanted, factors * self._wanted


def _kurtosis(c: Any) -> Any:
    """The excess kurtosis of z + c z³, for a normal z."""
    return (3 + 60 * c + 630 * c**2 + 3780 * c**3 + 10395 * c**4) / (1 + 6 * c + 15 * c**2) ** 2 - 3


CUBICS = np.r_[0, np.geomspace(1e-4, 1e3, 200)]  # from a normal to all but a leap
KURTOSES = _kurtosis(CUBICS)


def _like_sum(normals: Tensor, variances: Tensor, cumulants: Tensor) -> Tensor:
    """Normals plus a share of their cubes, as a single shock is, with that variance and fourth
    cumulant (Fleishman 1978). That is exact for one term and for very many, and close between."""
    kurtosis = (cumulants / variances.square()).nan_to_num()
    cubic = torch.from_numpy(np.interp(kurtosis, KURTOSES, CUBICS)).float()
    return with_tails(normals, cubic[..., None], variances.sqrt()[..., None])
