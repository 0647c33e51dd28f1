"""Drawing the periods that follow a history.

Every parameter fades from today's estimate to a long-run one, and mean-reverting noise moves it
about that course. No draw is fed back, so decades stay anchored to the real history.
Tensors are `(case, draw, period, ...)`.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from corrgan.forecasting.network import ForecastNetwork, Outlook
from corrgan.forecasting.periods import Periods, by_case
from corrgan.networks.primitives import randn

MEAN_EXCESS = 0.0833  # of a standard normal over 1
# The std of an asset's own jumps, in its usual volatilities. Log-normal unrest alone would take it
# to 100; with this limit, the rarest days and months are those of US stocks before 2016.
WILDEST_JUMPS = 3.0


class Future:
    """Several draws of each case's future, which go on from one call of `periods` to the next."""

    def __init__(
        self, network: ForecastNetwork, outlook: Outlook, draws: int, rng: torch.Generator
    ) -> None:
        self.network, self.outlook, self.rng = network, outlook, rng
        cases, _, dim = outlook.mixing.shape
        self._unruly = min(dim, network.design.unruly)
        self._kinds = slice(2 + self._unruly)
        self._lead = outlook.mixing.new_zeros(cases, 1)
        own_doubt = network.own_doubt[:, self._kinds, None]
        self._shared = network.shared_doubt * randn(rng, cases, draws, len(network.skew))
        self._own = own_doubt * randn(rng, cases, draws, *own_doubt.shape[:2], dim)
        self._widening, self._tilt = 1.0, outlook.mixing.new_zeros(())
        if not network.training:
            is_market = torch.arange(dim, device=rng.device) == 0
            error = network.design.level_doubt * randn(rng, cases, draws, 1, 1)
            self._widening, self._tilt = network.design.widening, error * (is_market.float() - 0.5)

    def periods(self, leads: Tensor) -> Periods:
        """The periods whose middles lie `(case, period)` rows ahead."""
        outlook, unruly = self.outlook, self._unruly
        axis, asset = outlook.axis, outlook.asset
        shared, own = self._advance(leads)
        turbulence = 1 + (shared @ self.network.turbulence[:, self._kinds]).tanh()
        swings, unrest, wobbles = (own * turbulence[..., None]).split([1, 1, unruly], dim=-2)
        unrest = unrest[..., 0, :]
        wobbles = by_case(wobbles, outlook.history.axes * axis["pliancy"][:, :1].exp())
        sizes, turns, gains, scales = _course(self.network, outlook, leads)
        shared = shared * self._widening
        swings = (by_case(shared, axis["shared"]) + swings[..., 0, :] + self._tilt).exp()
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
            scales * by_case(shared, asset["shared"]).exp(),
        )

    def _advance(self, leads: Tensor) -> tuple[Tensor, Tensor]:
        """The shared processes, and the sum of each fast and slow own one at its size."""
        network, axis, asset = self.network, self.outlook.axis, self.outlook.asset
        steps = leads.diff(prepend=self._lead).T[..., None, None]
        self._lead = leads[:, -1:]
        news = randn(self.rng, len(steps), *self._shared.shape)
        news = news + network.skew * ((news - 1).relu() - MEAN_EXCESS)  # crises come suddenly
        shared = _reverting(self._shared, news, steps, network.shared_memory)
        news = randn(self.rng, len(steps), *self._own.shape)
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
    along = sizes[..., None] * outlook.history.axes
    along = (along + along[..., : turns.shape[-2]] @ turns) * gains[:, None] * centre.exp()
    jumps = (sizes * outlook.jumps[:, 0]).diag_embed()
    return normalize(torch.cat([along @ outlook.mixing, jumps], dim=1).mT, dim=-1)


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
