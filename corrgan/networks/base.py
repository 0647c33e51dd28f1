"""What a checkpoint, and a trained generator, ask of a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

Sampler = Callable[[int, np.random.Generator], Tensor]


@dataclass
class Request:
    """Which of its laws a network is to draw from."""

    dim: int
    window: int
    noise_free: bool = False  # the truths behind the matrices of that window
    conditions: dict[str, float] = field(default_factory=dict)  # a mean, a std or both
    covariates: dict[str, Any] = field(default_factory=dict)
    effects: str = "shrunk"  # of the covariates; or "observed"
    variables: Tensor | None = None  # those of each matrix, where a network knows more than `dim`


class Network(nn.Module):
    """Built from its design alone: a dataclass of its sizes and of the constants that shape it.

    A checkpoint stores the whole design, so a changed default changes new models only.
    """

    name: ClassVar[str]
    Design: ClassVar[type]
    opened_by: ClassVar[str] = "corrgan.load"

    def __init__(self, design: Any) -> None:
        super().__init__()
        self.design = design

    @property
    def device(self) -> torch.device:
        return next(chain(self.parameters(), self.buffers())).device

    def torch_stream(self, rng: np.random.Generator) -> torch.Generator:
        return torch.Generator(self.device).manual_seed(int(rng.integers(2**63)))


class MatrixNetwork(Network, ABC):
    """A network that draws matrices with no input, and so serves as a `Generator`."""

    any_dim = False
    any_window = False
    follows_conditions = False
    projects = False  # whether it ends in the projection layer, and so has gradients

    @abstractmethod
    def sampler(self, request: Request) -> Sampler:
        """A function that draws float64 matrices, as near to the conditions as it can."""

    def fakes(
        self, count: int, request: Request, regimes: Tensor | None, rng: torch.Generator
    ) -> Tensor:
        """What a GAN sets against `count` real matrices, which have these regimes."""
        raise NotImplementedError(f"a {self.name} network is no GAN's generator")

    def length(self, request: Request) -> int:
        """Of the series that are drawn for one matrix."""
        return request.window

    def is_shrunk(self) -> bool:
        """Whether its matrices keep full rank with fewer observations than variables."""
        return False
