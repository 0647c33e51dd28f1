"""How each player's weights descend."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

WARM_UP_STEPS = 30
TURN_STEPS = 10
LONGEST_SIDE = 512  # a longer one keeps its axes, which would cost too much to turn
SIDES = ("rows", "columns")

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


class Soap(torch.optim.Optimizer):
    """Adam, in the axes along which each layer's gradients are uncorrelated (Vyas et al. 2024).

    Until the axes first turn it is Adam, so it also continues from Adam's stored moments.
    """

    def __init__(self, parameters: Iterable[Tensor], betas: tuple[float, float]) -> None:
        super().__init__(parameters, {"lr": 0.0})
        self.betas = betas

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        if closure:
            closure()
        for weights in self.param_groups[0]["params"]:
            if weights.grad is not None:
                weights -= self.param_groups[0]["lr"] * self._direction(weights)

    def _direction(self, weights: Any) -> Tensor:
        state, gradient, (fast, slow) = self.state[weights], weights.grad, self.betas
        if not state:
            state.update(exp_avg=0 * gradient, exp_avg_sq=0 * gradient, step=torch.zeros(()))
        step = int(state["step"].add_(1))
        mean = state["exp_avg"].lerp_(gradient, 1 - fast)
        square = state["exp_avg_sq"].lerp_(_turned(state, gradient).square(), 1 - slow)
        scaled = _turned(state, mean) / ((square / (1 - slow**step)).sqrt() + 1e-8)
        direction = _turned(state, scaled, back=True) / (1 - fast**step)
        for axis, side in enumerate(SIDES[: gradient.ndim]):
            if (length := gradient.shape[axis]) <= LONGEST_SIDE:
                rows = gradient.movedim(axis, 0).reshape(length, -1)
                product = rows @ rows.T
                state.setdefault(side, 0 * product).lerp_(product, 1 - slow)
                if step % TURN_STEPS == 0:
                    _turn(state, axis, side)
        return direction


def _turned(state: dict[str, Tensor], values: Tensor, back: bool = False) -> Tensor:
    for axis, side in enumerate(SIDES):
        if (axes := state.get(f"{side}_axes")) is not None:
            values = _along(axis, values, axes.T if back else axes)
    return values


def _turn(state: dict[str, Tensor], axis: int, side: str) -> None:
    """Take the eigenvectors as new axes, and carry the squared gradients over to them."""
    products = state[side]
    identity = torch.eye(len(products), device=products.device)
    axes = torch.linalg.eigh(products / (products.trace() + 1e-30) + 1e-7 * identity)[1]
    shares = (state.get(f"{side}_axes", identity).T @ axes).square()
    state["exp_avg_sq"] = _along(axis, state["exp_avg_sq"], shares).contiguous()
    state[f"{side}_axes"] = axes.contiguous()


def _along(axis: int, values: Tensor, matrix: Tensor) -> Tensor:
    return values @ matrix if axis else matrix.T @ values
