"""What the GAN and the mixture share: a regime is drawn first, and then its matrix."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.matrix.entries import Array, entry_moments
from corrgan.networks.base import MatrixNetwork, Request, Sampler
from corrgan.networks.covariates import Covariates, notify_extrapolated, outside_range
from corrgan.networks.regimes import NO_ERROR, RegimeLaw, RegimePrior, SamplingError

PROBES = 32
UNUSUAL = 4.0  # standard deviations from every regime


@dataclass(frozen=True, kw_only=True)
class RegimeDesign:
    dim: int  # of the matrices whose regimes it learned
    windows: list[int]  # each has a prior
    covariates: list[dict[str, Any]]


class RegimeNetwork(MatrixNetwork):
    any_window = follows_conditions = True
    # For each coded covariate, how a unit of it mixes the variables' series.
    effects: Tensor
    effects_observed: Tensor  # without shrinkage, where the covariates are marked `observed`

    def __init__(self, design: RegimeDesign, priors: list[RegimePrior]) -> None:
        super().__init__(design)
        self.dim, self.windows = design.dim, design.windows
        self.priors = nn.ModuleList(priors)
        self.covariates = Covariates(design.covariates)
        if self.covariates.size:
            self.register_buffer("effects", torch.zeros(self.covariates.size, self.dim, self.dim))
        if "observed" in self.covariates.effects:
            self.register_buffer("effects_observed", torch.zeros_like(self.effects))

    def sampler(self, request: Request) -> Sampler:
        prior, conditions = self.prior(request.window), request.conditions
        error = self._sampling_error(prior, request.dim)
        law = prior.given(error, **conditions)
        ranges = {name: (value, *prior.seen(name, error)) for name, value in conditions.items()}
        # Conditions come after the request without them, which has had the window's notice.
        window = {"window": (request.window, min(self.windows), max(self.windows))}
        _note_extrapolation(ranges or window, law.distance)
        if conditions and request.covariates:  # the regimes are those before covariates act
            shifts = self._shifts(law, request)
            law = prior.given(**{name: goal - shifts[name] for name, goal in conditions.items()})
        return partial(self._draw, law, request)

    def nearest_window(self, window: int) -> int:
        return min(self.windows, key=lambda known: abs(math.log(known / window)))

    def for_window(self, layers: nn.ModuleList, window: int) -> Any:
        return layers[self.windows.index(self.nearest_window(window))]

    def prior(self, window: int) -> RegimePrior:
        return cast(RegimePrior, self.for_window(self.priors, window))

    def tensor(self, values: Array) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device)

    def _sampling_error(self, prior: RegimePrior, dim: int) -> SamplingError:
        return NO_ERROR

    @abstractmethod
    def _matrices(
        self,
        prior: RegimeLaw,
        request: Request,
        mixing: Tensor | None,
        count: int,
        rng: np.random.Generator,
    ) -> Tensor:
        """In float64. `mixing` is what the covariates do to each matrix's series."""

    @torch.inference_mode()
    def _shifts(self, prior: RegimeLaw, request: Request) -> dict[str, float]:
        """What the covariates add to the mean and the std, on the same few draws."""
        mixing = self._mixing(request, PROBES, np.random.default_rng(0))
        mixed, unmixed = (
            self._matrices(prior, request, each, PROBES, np.random.default_rng(0)).cpu().numpy()
            for each in (mixing, None)
        )
        gaps = np.subtract(entry_moments(mixed), entry_moments(unmixed)).mean(axis=1)
        return dict(zip(("mean", "std"), gaps.tolist(), strict=True))

    def _mixing(self, request: Request, count: int, rng: np.random.Generator) -> Tensor:
        codes = self.tensor(self.covariates.drawn(request.covariates, count, rng))
        effects = self.effects_observed if request.effects == "observed" else self.effects
        return torch.tensordot(codes, effects, dims=1) + torch.eye(self.dim, device=codes.device)

    def _draw(
        self, prior: RegimeLaw, request: Request, count: int, rng: np.random.Generator
    ) -> Tensor:
        mixing = self._mixing(request, count, rng) if self.covariates.size else None
        return self._matrices(prior, request, mixing, count, rng)


def _note_extrapolation(ranges: Mapping[str, tuple[float, ...]], distance: float) -> None:
    """`ranges` has each value that was asked for, and the lowest and highest that were seen."""
    outside = [
        f"{name} {value:g} is {outside_range(round(low, 4), round(high, 4))}"
        for name, (value, low, high) in ranges.items()
        if not low <= value <= high
    ]
    if not outside and distance > UNUSUAL:
        asked = " with ".join(f"{name} {value:g}" for name, (value, *_) in ranges.items())
        outside = [f"{asked} is outside the regimes this model was trained on"]
    if outside:
        notify_extrapolated(" and ".join(outside))
