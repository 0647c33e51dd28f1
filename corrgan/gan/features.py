"""What the critic sees of a matrix: statistics that do not depend on the order of its variables."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

REGIME_SIZE = 7
TINY = 1e-6


def regime(matrices: Tensor) -> Tensor:
    """Statistics that say which state the data is in. The first two are mean and std."""
    entries, residuals = _upper(matrices), _upper(_without_market(matrices))
    mean, std, skew = _moments(entries)
    _, level_std, level_skew = _moments(matrices.mean(-1))
    _, residual_std, residual_skew = _moments(residuals)
    return torch.stack([mean, std, skew, level_std, level_skew, residual_std, residual_skew], -1)


def features(matrices: Tensor) -> Tensor:
    """The distributions of entries, eigenvalues and rows, as one vector per matrix."""
    entries = _upper(matrices)
    spectrum = torch.linalg.eigvalsh(matrices).clamp(min=0)
    rows = _row_features(matrices)
    row_mean, row_std, _ = _moments(rows)
    scores = (rows - row_mean[..., None]) / row_std[..., None]
    return torch.cat(
        [
            regime(matrices),
            _bands(_sorted(entries), 12),
            _bands((spectrum + 0.002).log(), 18),
            (spectrum * (spectrum + 0.002).log()).mean(-1, keepdim=True),
            row_mean,
            row_std.log(),
            (scores[:, 1:] * scores[:, :1]).mean(-1),
            _bands(_sorted(rows[:, :4]), 7).flatten(1),
        ],
        dim=-1,
    )


def _row_features(matrices: Tensor) -> Tensor:
    """`(batch, feature, dim)`: each variable's level, closest neighbours and pull on the rest."""
    diagonal = 3 * torch.eye(matrices.shape[-1], device=matrices.device)
    others = matrices - diagonal
    ranked = _bands(_sorted(others)[..., 1:], 7)
    residual = _bands(_sorted(_without_market(matrices) - diagonal)[..., 1:], 7)
    # How many variables have this one as their nearest: a smooth stand-in for tree degree.
    pull = [(torch.softmax(sharpness * others, -1).sum(-2) + 0.1).sqrt() for sharpness in (25, 100)]
    leading = torch.stack(
        [matrices.mean(-1), pull[1], ranked[..., -1], residual[..., -1], pull[0]], -1
    )
    return torch.cat([leading, ranked[..., :-1], residual[..., :-1]], -1).mT


def _without_market(matrices: Tensor) -> Tensor:
    """Partial correlations given the average of all variables."""
    level = matrices.mean(-1)
    loading = level * (level.mean(-1, keepdim=True) + 1e-3).rsqrt()
    scale = (1 + 1e-3 - loading**2).rsqrt()
    return (matrices - loading[..., None] * loading[:, None]) * (scale[..., None] * scale[:, None])


def _upper(matrices: Tensor) -> Tensor:
    dim = matrices.shape[-1]
    rows, columns = torch.triu_indices(dim, dim, 1, device=matrices.device)
    return matrices.flatten(1).index_select(1, rows * dim + columns)


def _moments(values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    mean = values.mean(-1)
    centred = values - mean[..., None]
    squares = centred * centred
    std = (squares.mean(-1) + TINY).sqrt()
    return mean, std, torch.asinh((squares * centred).mean(-1) / std**3)


def _sorted(values: Tensor) -> Tensor:
    if values.device.type != "cpu":
        return values.sort(-1).values
    # NumPy's vectorised sort is several times faster than torch's on a CPU.
    return values.gather(-1, torch.from_numpy(np.argsort(values.detach().numpy())))


def _bands(ordered: Tensor, count: int) -> Tensor:
    """Means over `count` bands of rank, which narrow to a single value at each end."""
    return ordered @ _band_weights(ordered.shape[-1], count).to(ordered.device)


@cache
def _band_weights(length: int, count: int) -> Tensor:
    reach = np.log(max(length, 8))
    edges = length / (1 + np.exp(-np.linspace(-reach, reach, count - 1)))
    covered = np.clip(np.r_[0, edges, length] - np.arange(length)[:, None], 0, 1)
    weights = np.diff(covered)
    return torch.tensor(weights / weights.sum(axis=0), dtype=torch.float32)
