"""From a history to the law of what follows: a factor model whose parameters drift and revert."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from corrgan.forecasting.design import ForecastDesign
from corrgan.forecasting.history import ASSET_FEATURES, AXIS_FEATURES, History
from corrgan.networks.base import Network
from corrgan.networks.layers import perceptron

SHIFTED = "trend", "shock_trend", "turn", "links", "centre", "jumps"  # for portfolios


class Reader(nn.Module):
    """Named outputs for each axis or asset.

    They are linear in the states, since decades hold few independent dates and anything richer
    learns those dates by heart. The traits set the offsets, and blend two linear maps.
    """

    def __init__(self, traits: int, states: int, width: int, starts: dict[str, list[float]]):
        super().__init__()
        self.sizes = {name: len(values) for name, values in starts.items()}
        start = torch.tensor([value for values in starts.values() for value in values])
        self.start = nn.Parameter(start)
        self.offsets = perceptron(traits, width, width, len(start) + 1, gain=0.1)
        self.slopes = nn.Parameter(torch.zeros(states, 2 * len(start)))

    def forward(self, traits: Tensor, states: Tensor) -> dict[str, Tensor]:
        """Each is `(case, output, axis or asset)`."""
        offsets = self.offsets(traits)
        blend = torch.sigmoid(4 * offsets[..., -1:] + 2 * traits[..., :1])
        first, second = (states @ self.slopes).chunk(2, -1)
        outputs = self.start + (offsets[..., :-1] + first.lerp(second, blend)) / 2
        parts = outputs.mT.contiguous().split(list(self.sizes.values()), dim=1)
        return dict(zip(self.sizes, parts, strict=True))


class Outlook(NamedTuple):
    history: History
    axis: dict[str, Tensor]
    asset: dict[str, Tensor]
    mixing: Tensor  # (case, axis, asset)
    jumps: Tensor  # (case, 1, asset): the std of those that no other asset shares
    leverage: Tensor  # (case, 1, 1, 1): how the first axis follows its volatility over a period
    daily_leverage: Tensor  # and within a row
    design: ForecastDesign


class ForecastNetwork(Network):
    """Six processes move the whole market, and each axis and asset has a fast and a slow one.

    A process has a memory in rows, and a doubt: its std today, as a share of that in the long run.
    """

    name = "forecast"
    Design = ForecastDesign
    opened_by = "corrgan.forecast"
    design: ForecastDesign

    def __init__(self, design: ForecastDesign) -> None:
        super().__init__(design)
        level = [0.0] * len(design.fading)
        axis = {
            "trend": [-0.1, *level[1:]],
            "turn": level * len(design.turn_half_lives),
            "links": [0.0, 0.15, 0.3],
            "centre": level,
            "shared": [0.03, 0.03, 0.03, 0.02, -0.02, 0.02],
            "noise": [-2.5, -2.5],
            "wobble": [-2.4, -2.2],
            "pliancy": [0.0, -0.5],
            "novelty": [0.7],
            "daily": [0.15, 0.15, 0.03],
        }
        asset = {
            "trend": level,
            "shock_trend": level,
            "shared": [0.12, 0.15, 0.15, 0.03, 0.03, 0.03],
            "unrest": [-2.2, -1.8],
            "looseness": [0.0, 0.0],
            "tails": [-2.5],
            "jumps": [-1.0, 2.0],
        }
        self.axis = Reader(*AXIS_FEATURES, design.width, axis)
        self.asset = Reader(*ASSET_FEATURES, design.width, asset)
        if design.allocates:
            self.axis_shifts, self.asset_shifts = (
                Reader(*sizes, design.width, {x: [0.0] * len(own[x]) for x in SHIFTED if x in own})
                for sizes, own in ((AXIS_FEATURES, axis), (ASSET_FEATURES, asset))
            )
        kinds = 2 + design.unruly  # axes' sizes, assets' unrest, and each unruly axis's loadings
        self.shared_memory = nn.Parameter(torch.tensor([20.0, 150, 900, 20, 150, 900]).log())
        self.own_memory = nn.Parameter(torch.tensor([[25.0], [700]]).log().repeat(1, kinds))
        self.shared_doubt = nn.Parameter(torch.full((6,), 0.3))
        self.own_doubt = nn.Parameter(torch.full((2, kinds), 0.3))
        self.turbulence = nn.Parameter(torch.full((6, kinds), 0.05))
        self.skew = nn.Parameter(torch.tensor([1.0, 0.7, 0.3, 0.0, 0.0, 0.0]))

    def forward(self, history: History) -> Outlook:
        axis = self.axis(history.axis_traits, history.axis_states)
        asset = self.asset(history.asset_traits, history.asset_states)
        return self._outlook(history, axis, asset)

    def for_portfolios(self, outlook: Outlook) -> Outlook:
        """Shifted to what an optimiser should be told, since it seeks out every error."""
        if not self.design.allocates:
            return outlook
        history = outlook.history
        shifts = (
            self.axis_shifts(history.axis_traits, history.axis_states),
            self.asset_shifts(history.asset_traits, history.asset_states),
        )
        axis, asset = (
            {name: each.detach() + shift.get(name, 0) for name, each in own.items()}
            for own, shift in zip((outlook.axis, outlook.asset), shifts, strict=True)
        )
        return self._outlook(history, axis, asset)

    def _outlook(
        self, history: History, axis: dict[str, Tensor], asset: dict[str, Tensor]
    ) -> Outlook:
        axes = history.axes.mT
        trust = axis["links"][..., None] + axis["links"][..., None, :]
        mixing = torch.baddbmm(axes, (trust * history.links).sum(1), axes)
        jumps = history.unique[:, None] * asset["jumps"][:, :1].exp()
        (monthly, daily), design = history.leans[:, None, None].split(1, -1), self.design
        leverages = design.leverage * monthly, design.daily_leverage * daily
        return Outlook(history, axis, asset, mixing, jumps, *leverages, design)
