"""The path from a regime to a matrix, which the anonymous, labelled and roster networks share."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.errors import InputError
from corrgan.gan.features import LEVELS_STD, REGIME_SIZE
from corrgan.networks.base import Request
from corrgan.networks.devices import is_worth_halving, joined
from corrgan.networks.layers import (
    ProjectionLayer,
    SamplingLayer,
    Whitening,
    perceptron,
    project_exactly,
    repaired,
    unit_diagonal,
)
from corrgan.networks.primitives import randn
from corrgan.networks.regime_network import RegimeDesign, RegimeNetwork
from corrgan.networks.regimes import NO_ERROR, RegimeLaw, RegimePrior, SamplingError


@dataclass(frozen=True, kw_only=True)
class FactorDesign(RegimeDesign):
    width: int
    components: int  # of a prior
    shrinks: bool
    projects: bool = True  # if not, a tanh gives the entries, and they are repaired
    global_noise: int = 8
    own_noise: int = 4
    factors: int = 4
    lowest_mean: float = 0.01  # that the market loading follows
    outlying: float = 4.0
    tail_rate: float = 3.0
    longest: int = 1024  # observations drawn; the noise of more is that of these, scaled down


class Estimation(NamedTuple):
    """What a network tells its sampling and projection layers, which learn the rest themselves."""

    slowness: Tensor | None = None
    longer: Tensor | None = None
    noise: Tensor | None = None


class FactorNetwork(RegimeNetwork):
    """A regime sets a factor model, series are drawn from it, and projection makes the matrix."""

    apart: tuple[int, ...] = (0,)  # the coordinates of a regime that its prior splits along first
    of_subsets = False  # a regime is a whole window's, and its draws differ as its subsets do
    varies_little = False  # its matrices differ by little but their mean and their estimation noise

    def __init__(self, design: FactorDesign, regime_size: int = REGIME_SIZE) -> None:
        priors = [RegimePrior(design.components, regime_size) for _ in design.windows]
        super().__init__(design, priors)
        width = design.width
        self.projects = self.any_window = design.projects
        self.whitening = Whitening(REGIME_SIZE, design.outlying)
        self.trunk = perceptron(REGIME_SIZE + design.global_noise + 1, 2 * width, 2 * width, width)
        self.sampling = SamplingLayer(width, design.tail_rate)
        self.projection = ProjectionLayer(width, design.shrinks, design.projects)

    def is_shrunk(self) -> bool:
        return self.design.shrinks

    def length(self, request: Request) -> int:
        longest = max(self.design.longest, 4 * request.dim)
        return request.dim if request.noise_free else min(request.window, longest)

    def forward(
        self, regimes: Tensor, request: Request, rng: torch.Generator, mixing: Tensor | None = None
    ) -> Tensor:
        dim, window, length = request.dim, request.window, self.length(request)
        state = self.state(regimes, window, randn(rng, len(regimes), self.design.global_noise))
        mean = regimes[:, 0, None, None]
        loadings, root = self._factor_model(state, self._market(mean), request, rng)
        if mixing is not None:
            loadings, root = mixing @ loadings, mixing @ root

        def true_factors() -> Tensor:
            return self._finished(torch.cat([loadings, root], dim=-1), mean, dim)

        if request.noise_free:
            return project_exactly(true_factors(), centre=False)
        held, known = self._held(request), self._estimation(state, regimes)
        series = self.sampling(
            loadings, root, length, state, rng, held, known.longer, known.slowness
        )
        matrices = self.projection(state, self._finished(series, mean, dim), known.noise)
        if length == window:
            return matrices
        factors = true_factors().to(matrices.dtype)
        return unit_diagonal(factors @ factors.mT).lerp(matrices, math.sqrt(length / window))

    def state(self, regimes: Tensor, window: int, noise: Tensor) -> Tensor:
        """What all the variables of a matrix have in common."""
        span = regimes.new_full((len(regimes), 1), math.log(self.nearest_window(window) / 252))
        inputs = [self.whitening(regimes[:, :REGIME_SIZE]), 0.3 * noise, 2 * span]
        first = self.trunk[0](torch.cat(inputs, dim=1))
        return self.trunk[1:](first + self._particulars(regimes, window))

    def fakes(
        self, count: int, request: Request, regimes: Tensor | None, rng: torch.Generator
    ) -> Tensor:
        """Two at the regime of each real matrix, and of its own variables if it names them."""
        if regimes is None:
            raise InputError("this network needs its data's regimes: use corrgan.train, with init")
        if is_worth_halving(regimes.device, 2 * count, request.dim):
            seeds = torch.randint(2**62, (2,), generator=rng).tolist()
            streams = [torch.Generator().manual_seed(seed) for seed in seeds]
            return joined(partial(self, regimes, request), streams, self.parameters())
        if request.variables is not None:
            request = replace(request, variables=request.variables.repeat(2, 1))
        return self(regimes.repeat(2, 1), request, rng)

    def transferable(self, window: int) -> dict[str, Tensor]:
        """The weights that a model of other data, at this window, can start from."""
        weights, of_the_data = self.state_dict(), ("priors", "effects", "template")
        return {name: each for name, each in weights.items() if not name.startswith(of_the_data)}

    def inherit(self, weights: dict[str, Tensor]) -> None:
        """Start from some or all of another network's `transferable` weights."""
        self.load_state_dict(weights, strict=False)

    @abstractmethod
    def _factor_model(
        self, state: Tensor, market: Tensor, request: Request, rng: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """Loadings on the common factors, and a root of the residual covariance."""

    def _particulars(self, regimes: Tensor, window: int) -> Tensor | float:
        """What the coordinates after a regime's statistics add to the trunk's first layer."""
        return 0.0

    def _estimation(self, state: Tensor, regimes: Tensor) -> Estimation:
        return Estimation()

    def _held(self, request: Request) -> float:
        """The share of the sampling layer's chance loadings that a window's regime holds already.

        Fewer variables or observations than the regime's have more error than it holds.
        """
        window = request.window
        share = min(1.0, request.dim / self.dim) * min(1.0, window / self.nearest_window(window))
        return share if self.of_subsets else 0.0

    def _sampling_error(self, prior: RegimePrior, dim: int) -> SamplingError:
        """The standard error of the variables' levels, which counts twice in the mean."""
        error = float(prior.weights @ prior.centres[:, LEVELS_STD]) / math.sqrt(dim)
        return (2 * error, error) if self.of_subsets else NO_ERROR

    def _finished(self, series: Tensor, mean: Tensor, dim: int) -> Tensor:
        """The series, or their factors, as they go into the projection."""
        return series

    def _market(self, mean: Tensor) -> Tensor:
        """The market loading that gives this mean beside residuals of unit variance."""
        mean = mean.clamp(self.design.lowest_mean, 0.95)
        return (mean / (1 - mean)).sqrt()

    def _matrices(
        self,
        prior: RegimeLaw,
        request: Request,
        mixing: Tensor | None,
        count: int,
        rng: np.random.Generator,
    ) -> Tensor:
        stream = self.torch_stream(rng)
        matrices = self(self.tensor(prior.sample(count, rng)), request, stream, mixing)
        return matrices if self.projects else repaired(matrices)


class Traits(nn.Module):
    """What each variable is like, from the matrix's state, the variable's token and its noise."""

    def __init__(self, tokens: int, design: FactorDesign, outputs: int) -> None:
        super().__init__()
        width = design.width
        self.tokens = nn.Parameter(0.3 * torch.randn(tokens, width))
        self.noise = nn.Linear(design.own_noise, width, bias=False)
        self.emphasis = perceptron(width, width)
        self.own = perceptron(width, width, outputs, gain=0.3)
        self.shared = perceptron(width, outputs, gain=0.1)

    def forward(self, state: Tensor, tokens: Tensor, noise: Tensor | None = None) -> Tensor:
        own = nn.functional.embedding(tokens, self.tokens)
        if noise is not None:
            own = own + self.noise(noise)
        hidden = torch.addcmul(state[:, None], own, 1 + self.emphasis(state)[:, None])
        return self.own(nn.functional.silu(hidden)) + self.shared(state)[:, None]
