"""A researcher's own generator, between its noise and the projection layer."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.arguments import whole_number
from corrgan.errors import InputError
from corrgan.networks.base import MatrixNetwork, Request, Sampler
from corrgan.networks.devices import seeded
from corrgan.networks.layers import project, project_exactly
from corrgan.networks.own import own_module


@dataclass(frozen=True)
class CustomDesign:
    any_dim: bool
    arguments: dict[str, Any] | None  # of the module's class; None where they cannot be stored


class CustomNetwork(MatrixNetwork):
    name = "custom"
    Design = CustomDesign
    projects = True

    def __init__(self, design: CustomDesign, module: nn.Module) -> None:
        super().__init__(design)
        if not isinstance(module, nn.Module):
            raise InputError(f"generator must be an instance of torch.nn.Module, not {module!r}")
        size = getattr(module, "noise_size", None)
        self.noise_size = whole_number("the generator's attribute noise_size", size, 1)
        if not any(weights.requires_grad for weights in module.parameters()):
            raise InputError("the generator has no weights to train")
        self.module, self.any_dim = module, design.any_dim

    @classmethod
    def around(cls, design: CustomDesign, generator: nn.Module | str | None) -> "CustomNetwork":
        """For stored weights. A module is copied, so that one may serve for several files."""
        if generator is None:
            raise InputError(
                "this model has a generator of your own, and a checkpoint names no code; give "
                "generator=module in Python, and module.Class in a command's option generator"
            )
        if not isinstance(generator, str):
            return cls(design, copy.deepcopy(generator).float())
        if design.arguments is None:
            raise InputError(
                f"the arguments of {generator} are not stored, since they were given in Python or "
                "name code or files; build it in Python, and give it to corrgan.load"
            )
        return cls(design, own_module(generator, design.arguments))

    def forward(self, count: int, dim: int, rng: torch.Generator) -> Tensor:
        noise = torch.randn(count, dim, self.noise_size, generator=rng, device=rng.device)
        series = self.module(noise)
        shape = tuple(getattr(series, "shape", ()))
        if len(shape) != 3 or shape[:2] != (count, dim) or shape[2] < 3:
            raise InputError(
                f"from noise of shape {tuple(noise.shape)}, the generator must give series of "
                f"shape ({count}, {dim}, length) with a length of 3 or more, not {shape}"
            )
        return project(series) if self.training else project_exactly(series)

    def fakes(
        self, count: int, request: Request, regimes: Tensor | None, rng: torch.Generator
    ) -> Tensor:
        return self(count, request.dim, rng)

    def sampler(self, request: Request) -> Sampler:
        return partial(self._draw, request.dim)

    def _draw(self, dim: int, count: int, rng: np.random.Generator) -> Tensor:
        with seeded(int(rng.integers(2**62)), self.device) as stream:
            matrices = self(count, dim, stream)
        if not matrices.isfinite().all():
            raise InputError("the generator gave series that are constant or not finite")
        return matrices
