"""Measuring a batch of matrices on two cores, gradients included.

Each half runs by itself from start to end. Torch's own threads meet after every small operation,
so they gain nothing here, and wait for each other when a core is busy.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from corrgan.networks.devices import on_two_threads

FEWEST_ENTRIES = 2**16  # below it, the time goes to Python, which threads cannot share

Measure = Callable[[Tensor], Tensor]


def in_halves(measure: Measure, matrices: Tensor) -> Tensor:
    """`measure(matrices)`, which must give a row for each. The cores do not change the result."""
    if not matrices.is_cpu or len(matrices) < 2 or matrices.numel() < FEWEST_ENTRIES:
        return measure(matrices)
    return _Halves.apply(measure, matrices)


class _Halves(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, measure: Measure, matrices: Tensor) -> Tensor:
        halves = matrices.detach().chunk(2)
        context.halves = [half.requires_grad_(matrices.requires_grad) for half in halves]
        context.rows = on_two_threads(torch.enable_grad()(measure), context.halves)
        return torch.cat(context.rows)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        parts = on_two_threads(
            torch.autograd.grad, context.rows, context.halves, gradients[0].chunk(2)
        )
        return None, torch.cat([part for (part,) in parts])
