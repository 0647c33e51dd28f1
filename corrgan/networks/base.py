"""What a checkpoint, and a trained generator, ask of a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from corrgan.matrix.entries import Array

Sampler = Callable[[int, np.random.Generator], Array]


@dataclass(frozen=True)
class Request:
    """Which of its laws a network is to draw from."""

    dim: int
    window: int
    noise_free: bool = False  # the truths behind the matrices of that window
    conditions: dict[str, float] = field(default_factory=dict)  # a mean, a std or both
    covariates: dict[str, Any] = field(default_factory=dict)


class Network(nn.Module):
    """Built from its design alone: a dataclass of its sizes and of the constants that shape it.

    A checkpoint stores the whole design, so a changed default changes new models only.
    """

    kind: ClassVar[str]
    Design: ClassVar[type]
    opened_by: ClassVar[str] = "corrgan.load"

    def __init__(self, design: Any) -> None:
        super().__init__()
        self.design = design

    def torch_stream(self, rng: np.random.Generator) -> torch.Generator:
        device = next(self.parameters()).device
        return torch.Generator(device).manual_seed(int(rng.integers(2**63)))


class MatrixNetwork(Network, ABC):
    """A network that draws matrices with no input, and so serves as a `Generator`."""

    any_dim: ClassVar[bool] = False
    any_window: ClassVar[bool] = False
    follows_conditions: ClassVar[bool] = False

    @abstractmethod
    def sampler(self, request: Request) -> Sampler:
        """A function that draws finished matrices, as near to the conditions as it can."""

    def length(self, request: Request) -> int:
        """Of the series that are drawn for one matrix."""
        return request.window

    def is_shrunk(self) -> bool:
        """Whether its matrices keep full rank with fewer observations than variables."""
        return False
