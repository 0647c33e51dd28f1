"""Drawing the periods that follow a history.

Every parameter fades from today's estimate to a long-run one, and mean-reverting noise moves it
about that course. No draw is fed back, so decades stay anchored to the real history.
Tensors are `(case, draw, period, ...)`.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from corrgan.forecasting.network import ForecastNetwork, Outlook
from corrgan.forecasting.periods import Noise, Periods, by_case

# Of a standard normal's excess over 1: its mean, its covariance with the normal, and its variance.
MEAN_EXCESS, EXCESS_COVARIANCE, EXCESS_VARIANCE = 0.0833155, 0.1587, 0.0684
# The std of an asset's own jumps, in its usual volatilities. Log-normal unrest alone would take it
# to 100; with this limit, the rarest days and months are those of US stocks before 2016.
WILDEST_JUMPS = 3.0
TAILS = 1.06  # what new factors and sudden crises add to a std in the draws


class Shared(NamedTuple):
    """The processes that move the whole market."""

    log_memory: Tensor
    doubt: Tensor
    skew: Tensor
    turbulence: Tensor  # (process, kind of own process)
    of_axes: Tensor  # (case, process, axis): how it moves each one's log size
    of_assets: Tensor

    @classmethod
    def of(cls, network: ForecastNetwork, outlook: Outlook) -> "Shared":
        """A finished network's are wider, and one more stands for its error in the market."""
        own = network.shared_memory, network.shared_doubt, network.skew, network.turbulence
        moves = torch.stack([outlook.axis["shared"], outlook.asset["shared"]])
        if network.training:
            return cls(*own, *moves)
        design = network.design
        error = torch.zeros_like(moves[:, :, :1])
        error[0] = -design.level_doubt / 2
        error[0, ..., 0] = design.level_doubt / 2
        values = math.log(design.level_memory), 1, 0, 0
        more = (torch.cat([x, torch.full_like(x[:1], y)]) for x, y in zip(own, values, strict=True))
        return cls(*more, *torch.cat([design.widening * moves, error], 2))


class Future:
    """Several draws of each case's future, which go on from one call of `periods` to the next."""

    def __init__(self, network: ForecastNetwork, outlook: Outlook, noise: Noise) -> None:
        self.network, self.outlook, self.noise = network, outlook, noise
        self._market = market = Shared.of(network, outlook)
        cases, _, dim = outlook.mixing.shape
        self._unruly = min(dim, network.design.unruly)
        self._kinds = slice(2 + self._unruly)
        self._lead = outlook.mixing.new_zeros(cases, 1)
        own_doubt = network.own_doubt[:, self._kinds, None]
        self._shared = market.doubt * noise(len(market.doubt))
        self._is_new = True
        self._own = own_doubt * noise(*own_doubt.shape[:2], dim)

    def periods(self, leads: Tensor) -> Periods:
        """The periods whose middles lie `(case, period)` rows ahead."""
        outlook, market, unruly = self.outlook, self._market, self._unruly
        axis, asset = outlook.axis, outlook.asset
        steps, self._lead = leads.diff(prepend=self._lead), leads[:, -1:]
        foreseen, doubts = self._foreseen(steps)
        start, (shared, own) = self._shared, self._advance(steps.T[..., None, None])
        turbulence = 1 + (shared @ market.turbulence[:, self._kinds]).tanh()
        swings, unrest, wobbles = (own * turbulence[..., None]).split([1, 1, unruly], dim=-2)
        unrest = unrest[..., 0, :]
        wobbles = by_case(wobbles, outlook.history.axes * axis["pliancy"][:, :1].exp())
        sizes, turns, gains, scales = _course(self.network, outlook, leads)
        known = torch.cat([start[:, :, None], shared[:, :, :-1]], 2) * foreseen[:, None]
        falls = self._falls(shared - known, doubts, known, sizes * gains[..., :1], scales)
        swings = (by_case(shared, market.of_axes) + swings[..., 0, :]).exp()
        novelty = axis["novelty"][:, None, :, :unruly] * swings[..., :unruly]
        jumps = sizes * outlook.jumps[:, None] * (unrest * asset["jumps"][:, None, 1:]).exp()
        return Periods(
            sizes * unrest.exp(),
            swings,
            turns,
            wobbles,
            novelty,
            gains,
            jumps.clamp(max=WILDEST_JUMPS),
            scales * by_case(shared, market.of_assets).exp(),
            falls,
        )

    def _foreseen(self, steps: Tensor) -> tuple[Tensor, Tensor]:
        """The share of each shared process's last state that lasts, and its news' variance.

        Today's state is not known either, so it counts as news of the first period.
        """
        market, skew = self._market, self._market.skew
        kept = (-steps[..., None] / market.log_memory.exp()).exp()
        doubts = (1 - kept**2) * (1 + 2 * EXCESS_COVARIANCE * skew + EXCESS_VARIANCE * skew**2)
        is_first = (torch.arange(steps.shape[1], device=steps.device)[:, None] == 0) & self._is_new
        self._is_new = False
        return kept * ~is_first, doubts + is_first * (kept * market.doubt) ** 2

    def _falls(
        self, news: Tensor, doubts: Tensor, known: Tensor, sizes: Tensor, scales: Tensor
    ) -> Tensor:
        """The market's move with the news on its volatility, and on its share of all variance.

        Its size is set by what was `known` before, so that its mean is exactly 0.
        """
        outlook, market, design = self.outlook, self._market, self.network.design
        first, others = outlook.history.axes[..., :1], outlook.history.spreads[:, 1:, None] ** 2
        of_first, of_others = market.of_axes.tensor_split([1], -1)
        of_size = of_first + market.of_assets @ first**2
        of_share = of_first - of_others @ (others / others.sum(1, keepdim=True))
        followed = of_size + design.level_leverage * of_share
        surprise = by_case(news, followed) * (doubts @ followed**2)[:, None].rsqrt()
        move = (surprise + design.panic * (surprise**2 - 1)) / math.sqrt(1 + 2 * design.panic**2)
        swing = (by_case(known, of_first) + (doubts @ of_size**2)[:, None]).exp()
        size = swing * by_case(sizes**2, first**2).sqrt()
        loadings = outlook.mixing[:, None, :1] * scales * by_case(known, market.of_assets).exp()
        return outlook.leverage * math.sqrt(1 - design.burst_leverage**2) * move * size * loadings

    def _advance(self, steps: Tensor) -> tuple[Tensor, Tensor]:
        """The shared processes, and the sum of each fast and slow own one at its size."""
        network, axis, asset = self.network, self.outlook.axis, self.outlook.asset
        news = self.noise(len(steps), *self._shared.shape[2:]).movedim(2, 0)
        news = news + self._market.skew * ((news - 1).relu() - MEAN_EXCESS)  # crises come suddenly
        shared = _reverting(self._shared, news, steps, self._market.log_memory)
        news = self.noise(len(steps), *self._own.shape[2:]).movedim(2, 0)
        # Spelled out for each asset, since torch is slow to broadcast along a short last axis.
        memory = network.own_memory[:, self._kinds, None].expand(news.shape[-3:])
        own = _reverting(self._own, news, steps[..., None, None], memory)
        self._shared, self._own = shared[-1], own[-1]

        looseness = axis["wobble"][..., : self._unruly, None] + asset["looseness"][..., None, :]
        sizes = torch.cat([torch.stack([axis["noise"], asset["unrest"]], 2), looseness], 2).exp()
        fast, slow = sizes[:, None].unbind(2)
        own = [(each[:, :, 0] * fast).addcmul_(each[:, :, 1], slow) for each in own]
        return torch.stack(shared, 2), torch.stack(own, 2)


def expected_rows(network: ForecastNetwork, outlook: Outlook, leads: Tensor) -> Tensor:
    """A unit row for each asset. Their products are the best estimate over those periods."""
    sizes, turns, gains, _ = (each.mean((1, 2)) for each in _course(network, outlook, leads))
    centre = _fades(network, leads).mean(1, keepdim=True) @ outlook.axis["centre"]
    return normalize(_rows(outlook, sizes, turns, gains[:, None] * centre.exp()), dim=-1)


def covariance_rows(network: ForecastNetwork, outlook: Outlook, leads: Tensor) -> Tensor:
    """A row for each asset. Their products are the covariance that serves a portfolio best."""
    outlook = network.for_portfolios(outlook)
    sizes = _expected_volatilities(network, outlook, leads)
    return expected_rows(network, outlook, leads) * sizes[..., None]


def _expected_volatilities(network: ForecastNetwork, outlook: Outlook, leads: Tensor) -> Tensor:
    """Each asset's root mean square over those periods and over all draws."""
    *course, scales = (each[:, 0] for each in _course(network, outlook, leads))
    sizes, turns, gains = (each.mean(1) for each in course)
    usual = _rows(outlook, sizes, turns, gains[:, None]).square().sum(-1)
    parts = (gains[..., None] * outlook.mixing) ** 2
    parts = parts / parts.sum(1, keepdim=True)  # of each asset's variance, by axis
    reach = network.design.widening * (outlook.axis["shared"] @ parts + outlook.asset["shared"])
    doubts = _doubts(leads, network.shared_doubt, network.shared_memory) @ reach**2
    axes, assets = (
        _doubts(leads, network.own_doubt[:, n], network.own_memory[:, n]) for n in (0, 1)
    )
    doubts += axes @ (2 * outlook.axis["noise"]).exp() @ parts
    unrest = assets @ (2 * outlook.asset["unrest"]).exp()
    jumps = (sizes[:, None] * outlook.jumps) ** 2
    swollen = jumps * (2 * unrest * outlook.asset["jumps"][:, 1:] ** 2).exp()
    variances = (usual[:, None] - jumps) * (2 * unrest).exp() + swollen.clamp(max=WILDEST_JUMPS**2)
    return TAILS * (variances * scales**2 * (2 * doubts).exp()).mean(1).sqrt()


def _doubts(leads: Tensor, today: Tensor, log_memory: Tensor) -> Tensor:
    """The variance of each process at each lead."""
    return (1 + (today**2 - 1) * (-2 * leads[..., None] / log_memory.exp()).exp()).detach()


def _rows(outlook: Outlook, sizes: Tensor, turns: Tensor, gains: Tensor) -> Tensor:
    along = sizes[..., None] * outlook.history.axes
    along = (along + along[..., : turns.shape[-2]] @ turns) * gains
    jumps = (sizes * outlook.jumps[:, 0]).diag_embed()
    return torch.cat([along @ outlook.mixing, jumps], dim=1).mT


def _course(network: ForecastNetwork, outlook: Outlook, leads: Tensor) -> list[Tensor]:
    """The sizes, turns, gains and scales about which the draws vary."""
    history, axis, asset = outlook.history, outlook.axis, outlook.asset
    fades = _fades(network, leads)
    sizes = (fades @ asset["shock_trend"]).exp()
    cases, kinds, leading, _ = history.turns.shape
    rates = fades @ axis["turn"][..., :leading].reshape(cases, -1, kinds * leading)
    turns = (rates.unflatten(-1, (kinds, leading, 1)) * history.turns[:, None]).sum(2)
    gains = history.spreads[:, None] * (fades @ axis["trend"]).exp()
    variances = gains**2 @ outlook.mixing**2 + outlook.jumps**2
    scales = (fades @ asset["trend"]).exp() * variances.rsqrt()
    parts = sizes, turns * axis["pliancy"][:, 1:, None].exp(), gains, scales
    return [each[:, None] for each in parts]


def _fades(network: ForecastNetwork, leads: Tensor) -> Tensor:
    return (-leads[..., None] / leads.new_tensor(network.design.fading)).exp()


def _reverting(state: Tensor, news: Tensor, steps: Tensor, log_memory: Tensor) -> list[Tensor]:
    """A process of unit variance in the long run, after each step in turn."""
    kept = (-steps / log_memory.exp()).exp()
    states = []
    for keep, renew, new in zip(kept, (1 - kept**2).sqrt(), news, strict=True):
        state = (keep * state).addcmul_(renew, new)
        states.append(state)
    return states
