"""Tensor operations, done in the way that is fastest on a CPU."""

import math
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

LEVELS = 2**16
PIECE = 2**16  # values looked up at a time, since NumPy widens their indices first
FEW = 4096  # values, for which torch's lower overhead wins


def randn(rng: torch.Generator, *shape: int) -> Tensor:
    """Standard normal draws. Many at once are looked up among 65,536 evenly spaced quantiles."""
    count = math.prod(shape)
    if count < FEW or rng.device.type != "cpu":
        return torch.randn(shape, generator=rng, device=rng.device)
    bits = np.random.SFC64(int(torch.randint(2**62, (), generator=rng))).random_raw(count // 4 + 1)
    levels, values = bits.view(np.uint16)[:count], np.empty(count, np.float32)
    for start in range(0, count, PIECE):
        piece = slice(start, start + PIECE)
        _quantiles().take(levels[piece], out=values[piece], mode="wrap")
    return torch.from_numpy(values.reshape(shape))


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`. NumPy's BLAS computes only half of a symmetric one, and suits more CPUs."""
    if left.is_cpu and not (left.requires_grad or right.requires_grad):
        return torch.from_numpy(left.numpy() @ right.numpy())
    return left @ right


class _Gram(torch.autograd.Function):
    """`rows @ rows.mT`, whose gradient takes one product where autograd takes two."""

    @staticmethod
    def forward(context: Any, rows: Tensor) -> Tensor:
        context.save_for_backward(rows)
        return rows @ rows.mT

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> Tensor:
        return (slopes[0] + slopes[0].mT) @ context.saved_tensors[0]


class _Inverse(torch.autograd.Function):
    """Of positive definite matrices. Its gradient need not pass through their factors."""

    @staticmethod
    def forward(context: Any, matrices: Tensor) -> Tensor:
        inverses = torch.cholesky_inverse(torch.linalg.cholesky(matrices)).mT
        context.save_for_backward(inverses)
        return inverses

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> Tensor:
        (inverses,) = context.saved_tensors
        return -(inverses @ slopes[0] @ inverses)


gram, inverse = _Gram.apply, _Inverse.apply


def argsort(values: Tensor) -> Tensor:
    if values.is_cpu:
        return torch.from_numpy(np.argsort(values.detach().numpy()))
    return values.argsort(-1)


def sort_correlations(values: Tensor) -> Tensor:
    """Sorted along the last axis, but for near ties. All that lies below -1 comes first."""
    if not values.is_cpu:
        return values.sort(-1).values
    bits = values.shape[-1].bit_length()
    kind = torch.int32 if bits < 16 else torch.int64
    levels = 2 ** (torch.iinfo(kind).bits - 3 - bits)
    return values.gather(-1, _order((values.detach().clamp(-1.5, 1.5) * levels).to(kind)))


def permutations(rng: torch.Generator, *shape: int) -> Tensor:
    """Random orders of the positions along the last axis."""
    uniforms = torch.rand(shape, generator=rng, device=rng.device)  # of 24 bits each
    if not uniforms.is_cpu:
        return uniforms.argsort(-1)
    return _order((uniforms * 2**24).to(torch.int32 if shape[-1] < 2**7 else torch.int64))


def band_weights(length: int, edges: NDArray[np.float64]) -> Tensor:
    """The matrix that averages `length` sorted values between these positions, whole or not."""
    covered = np.clip(np.r_[0, edges, length] - np.arange(length)[:, None], 0, 1)
    weights = np.diff(covered)
    return torch.tensor(weights / weights.sum(axis=0), dtype=torch.float32)


def upper_entries(matrices: Tensor) -> Tensor:
    dim = matrices.shape[-1]
    rows, columns = torch.triu_indices(dim, dim, 1, device=matrices.device)
    return matrices.flatten(-2).index_select(-1, rows * dim + columns)


def _order(integers: Tensor) -> Tensor:
    """`argsort`, six times as fast, of integers that have room to hold their positions too."""
    length = integers.shape[-1]
    bits = length.bit_length()
    keys = integers << bits
    keys |= torch.arange(length, dtype=keys.dtype)
    keys.numpy().sort()
    return (keys & (2**bits - 1)).long()


@cache
def _quantiles() -> NDArray[np.float32]:
    return torch.special.ndtri((torch.arange(LEVELS).double() + 0.5) / LEVELS).float().numpy()
