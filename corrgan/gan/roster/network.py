"""The network that knows each variable of a market, at each date of its history.

A regime is the statistics of a whole window, and its date. A matrix takes random variables of those
listed at that date. The factors are drawn orthogonal, since their loadings hold the window's chance
already. The regimes between two trained lengths of window are blended, date by date.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.gan.anonymous.network import residual_correlations
from corrgan.gan.factor import FactorDesign, FactorNetwork, Traits
from corrgan.gan.features import REGIME_SIZE
from corrgan.networks.base import Request
from corrgan.networks.layers import SamplingLayer, perceptron, unit_diagonal
from corrgan.networks.primitives import argsort, permutations, randn
from corrgan.networks.regimes import RegimePrior

DATE = REGIME_SIZE  # in a regime: the middle of its window, as a share of the history


@dataclass(frozen=True, kw_only=True)
class RosterDesign(FactorDesign):
    clusters: int  # one for each variable
    dates: int  # windows of each length, evenly spread
    factors: int = 8
    waves: int = 64  # cosines, through which it reads the date
    place_size: int = 32
    max_shared: float = 0.995
    stray: float = 0.1  # how far from itself a variable is placed that has to be drawn again


class RosterNetwork(FactorNetwork):
    """A regime has a date, and a matrix has random variables of those that were listed then."""

    name = "roster"
    Design = RosterDesign
    any_dim = of_subsets = True
    history: Tensor  # for each length of window, the regime of each date
    listed: Tensor  # for each length of window, each variable's first and last date

    def __init__(self, design: RosterDesign) -> None:
        super().__init__(design)
        self.priors = nn.ModuleList()  # `prior` makes them from the history
        # Its factors were fitted to each date's window, and so hold that window's chance already.
        self.sampling = SamplingLayer(design.width, design.tail_rate, orthogonal=True)
        count, lengths = design.clusters, len(design.windows)
        self.traits = Traits(count, design, design.factors + design.place_size + 2)
        self.traits.noise.requires_grad_(False)  # only a model that is fine-tuned from it has any
        self.places = nn.Parameter(torch.zeros(count, design.place_size))
        self.calendar = perceptron(design.waves, 2 * design.width, gain=0.3)
        self.register_buffer("history", torch.zeros(lengths, design.dates, DATE + 1))
        self.register_buffer("listed", torch.zeros(lengths, 2, count))

    def nearest_window(self, window: int) -> int:
        """It knows every length between its shortest and its longest."""
        return min(max(window, self.windows[0]), self.windows[-1])

    def prior(self, window: int) -> RegimePrior:
        """A Gaussian for each few dates in a row."""
        regimes, count = self._between(self.history, window).cpu(), self.design.components
        runs = regimes[: len(regimes) // count * count].unflatten(0, (count, -1)).double().numpy()
        centres = runs.mean(axis=1)
        steps, prior = runs - centres[:, None], RegimePrior(count, DATE + 1)
        prior.set(np.full(count, 1 / count), centres, steps.mT @ steps / runs.shape[1], regimes)
        return prior

    def forward(
        self, regimes: Tensor, request: Request, rng: torch.Generator, mixing: Tensor | None = None
    ) -> Tensor:
        if request.variables is None:
            request = replace(request, variables=self._chosen(regimes[:, DATE, None], request, rng))
        return super().forward(regimes, request, rng, mixing)

    def expected(self, regimes: Tensor, request: Request) -> Tensor:
        """The true correlations of the request's variables, with the noise at zero."""
        assert request.variables is not None
        design, count = self.design, len(regimes)
        state = self.state(regimes, request.window, regimes.new_zeros(count, design.global_noise))
        market = self._market(regimes[:, 0, None, None])
        loadings, residual, scale = self._described(state, market, request.variables)
        return unit_diagonal(torch.baddbmm(residual * (scale * scale.mT), loadings, loadings.mT))

    def transferable(self, window: int) -> dict[str, Tensor]:
        """Other data have other dates, so the calendar is left at its average."""
        weights, dated = super().transferable(window), ("calendar", "history", "listed")
        weights["trunk.0.bias"] = weights["trunk.0.bias"] + weights["calendar.0.bias"]
        # These were never trained, and at full size would drown what was.
        weights["traits.noise.weight"] = 0.3 * weights["traits.noise.weight"]
        return {name: each for name, each in weights.items() if not name.startswith(dated)}

    def _between(self, tables: Tensor, window: int) -> Tensor:
        """The tables of the two lengths on either side of this one, blended."""
        ranks = range(len(self.windows))
        share, below = math.modf(np.interp(math.log(window), np.log(self.windows), ranks))
        return tables[int(below)].lerp(tables[math.ceil(below + share)], share)

    def _chosen(self, dates: Tensor, request: Request, rng: torch.Generator) -> Tensor:
        """Random variables of those listed, then those listed soonest, and then all again.

        Each further round adds their count to their numbers.
        """
        first, last = self._between(self.listed, request.window)
        wait = torch.maximum(first - dates, dates - last).relu() * self.design.dates
        keys = wait + torch.rand(wait.shape, generator=rng, device=rng.device)
        count, order = self.design.clusters, permutations(rng, len(dates), request.dim)
        return argsort(keys).gather(1, order % count) + order // count * count

    def _particulars(self, regimes: Tensor, window: int) -> Tensor:
        pitches = torch.arange(1, self.design.waves + 1, device=regimes.device)
        waves = 2 * (math.pi * pitches * regimes[:, DATE, None]).cos() / pitches.sqrt()
        return self.calendar(waves)

    def _factor_model(
        self, state: Tensor, market: Tensor, request: Request, rng: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        design, variables, strays = self.design, request.variables, state.new_zeros(())
        assert variables is not None
        if request.dim > design.clusters:
            steps = design.stray * (variables >= design.clusters)[..., None]
            strays = steps * randn(rng, *variables.shape, design.place_size)
        variables = variables % design.clusters
        loadings, residual, scale = self._described(state, market, variables, strays)
        return loadings, torch.linalg.cholesky_ex(residual)[0] * scale

    def _described(
        self, state: Tensor, market: Tensor, variables: Tensor, strays: Tensor | float = 0.0
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The variables' loadings, and the correlations and scales of their residuals."""
        design = self.design
        beta, others, shift, share, scale = self.traits(state, variables).split(
            [1, design.factors - 1, design.place_size, 1, 1], dim=-1
        )
        places = nn.functional.embedding(variables, self.places) + shift + strays
        loadings = torch.cat([market * (1 + beta), others], dim=-1)
        return loadings, residual_correlations(places, share, design.max_shared), scale.exp()
