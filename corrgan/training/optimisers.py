"""How each player's weights descend."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

WARM_UP_STEPS = 30

MakeOptimiser = Callable[[Iterable[Tensor]], torch.optim.Optimizer]


@dataclass(frozen=True)
class Descent:
    generator: MakeOptimiser
    critic: MakeOptimiser
    max_gradient: float = math.inf  # of the generator
    ramps: bool = True  # the rates warm up, hold, and fall through the second half of the run

    def share_of_rate(self, step: int, progress: float) -> float:
        return min(1.0, (step + 1) / WARM_UP_STEPS, 2.02 - 2 * progress) if self.ramps else 1.0


def adam(*betas: float) -> MakeOptimiser:
    return partial(torch.optim.Adam, betas=betas, fused=True)  # type: ignore[arg-type]
