"""The network for named variables whose matrices pass through states."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.mixture.law import LEADING, RootLaw
from corrgan.networks.base import Request
from corrgan.networks.layers import project_exactly, unit_diagonal
from corrgan.networks.primitives import randn
from corrgan.networks.regime_network import RegimeDesign, RegimeNetwork
from corrgan.networks.regimes import RegimeLaw, RegimePrior


@dataclass(frozen=True, kw_only=True)
class MixtureDesign(RegimeDesign):
    laws: list[dict[str, int]]  # for each window: how many components, drivers, scores and bands
    # Models of format 2 pass their eigenvalues through a small network, and must keep their law.
    polish_width: int = 0
    polish_rate: float = 0.1


class MixtureNetwork(RegimeNetwork):
    """A law for each window. Other windows take the nearest law, with more noise or less."""

    name = "mixture"
    Design = MixtureDesign

    def __init__(self, design: MixtureDesign) -> None:
        priors = [
            RegimePrior(law["components"], LEADING + law["drivers"] + law["scores"])
            for law in design.laws
        ]
        super().__init__(design, priors)
        self.laws = nn.ModuleList(
            RootLaw(design.dim, design.polish_width, design.polish_rate, **law)
            for law in design.laws
        )

    def law(self, window: int) -> RootLaw:
        return cast(RootLaw, self.for_window(self.laws, window))

    def is_shrunk(self) -> bool:
        shortest = min(self.windows)
        return shortest <= self.dim and bool(self.law(shortest).limits.min() > 0)

    def length(self, request: Request) -> int:
        learned = self.nearest_window(request.window)
        return learned if request.window < learned else request.dim

    def _matrices(
        self,
        prior: RegimeLaw,
        request: Request,
        mixing: Tensor | None,
        count: int,
        rng: np.random.Generator,
    ) -> Tensor:
        window = request.window
        law, learned = self.law(window), self.nearest_window(window)
        stream = self.torch_stream(rng)
        states = prior.states(count, rng)
        regimes = self.tensor(prior.within(states, rng))
        noise = law.draw_noise(regimes, stream)
        if not request.noise_free:
            factors = law.factors(*law.decomposed(law.rough_entries(regimes, noise)), regimes)
            factors = factors if mixing is None else mixing @ factors
            if window < learned:
                return project_exactly(_some_observations(factors, window, learned, stream))
            matrices = project_exactly(factors, centre=False)
            if window == learned:
                return matrices
        chosen = torch.from_numpy(states).to(regimes.device)
        centres = self.prior(window).centres[chosen, law.scores]
        truths = law.truths(law.true_scores(regimes[:, law.scores], chosen, centres), noise)
        if mixing is not None:
            truths = mixing.double() @ truths @ mixing.double().mT
        truths = unit_diagonal(truths)
        return truths if request.noise_free else truths.lerp(matrices, math.sqrt(learned / window))


def _some_observations(factors: Tensor, count: int, window: int, rng: torch.Generator) -> Tensor:
    """`count` of `window` Gaussian observations, given the factors of the matrix of them all."""
    rank = min(factors.shape[-1], window - 1)
    series = randn(rng, len(factors), window, rank)
    frame = torch.linalg.qr(series - series.mean(1, keepdim=True)).Q
    # QR gives each column a sign by a rule, where chance should.
    signs = randn(rng, len(factors), 1, rank).sign()
    return (factors[..., -rank:] * signs) @ frame[:, :count].mT
