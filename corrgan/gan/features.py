"""What the critic sees of a matrix: statistics that do not depend on the order of its variables."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor

from corrgan.networks.layers import unit_diagonal
from corrgan.networks.primitives import (
    argsort,
    band_weights,
    gram,
    inverse,
    sort_correlations,
    upper_entries,
)

# The first statistics: the regime; then the laws of the entries and of the eigenvalues; and then
# the tree's misfit and the means of the single row features, which say how the variables cluster.
REGIME_SIZE, BROAD_SIZE, SUMMARY_SIZE = 7, 38, 46
LEVELS_STD = 3  # in a regime: the spread of the rows' means
RANKED_ROW_FEATURES = 5
TINY = 1e-6
RIDGE = 0.002  # added to eigenvalues, so that singular matrices have logs and inverses

Measure = Callable[[Tensor], Tensor]  # gives a row for each matrix


def regime(matrices: Tensor) -> Tensor:
    """Statistics that say which state the data is in. The first two are mean and std."""
    return _regime(matrices, upper_entries(matrices), without_market(matrices))


def detailed_features(matrices: Tensor) -> Tensor:
    """For each matrix, the laws of its entries, eigenvalues and rows, its inverse and sectors."""
    identity = torch.eye(matrices.shape[-1], device=matrices.device)
    precision = inverse(matrices + RIDGE * identity)
    partials = identity - unit_diagonal(precision)
    weights = precision.sum(-1)
    total = weights.sum(-1, keepdim=True)
    residuals = without_market(matrices)
    rows = [
        precision.diagonal(dim1=1, dim2=2).log(),
        partials.amax(-1),
        weights * total.rsqrt(),
        gram(residuals).square().sum(-1) ** (1 / 4),
    ]
    squares = partials.square()
    powers = [(each.mean((1, 2)) + TINY**2).log() for each in (squares, squares.square())]
    whole = torch.stack([partials.sum(-1).mean(-1), total[:, 0].log(), *powers], dim=-1)
    ranked = _bands(_sorted(torch.stack(rows, dim=1)), 7).flatten(1)
    return torch.cat([_features(matrices, residuals), whole, ranked], dim=-1)


def _features(matrices: Tensor, residuals: Tensor) -> Tensor:
    entries = upper_entries(matrices)
    rows = _row_features(matrices, residuals)
    row_mean, row_std, _ = _moments(rows)
    scores = (rows - row_mean[..., None]) / row_std[..., None]
    parts = [
        _regime(matrices, entries, residuals),
        *_distributions(matrices, entries),
        _misfit_of_tree(entries, matrices.shape[-1]),
        row_mean,
        row_std.log(),
        (scores[:, 1:] * scores[:, :1]).mean(-1),
        _bands(_sorted(rows[:, :RANKED_ROW_FEATURES]), 7).flatten(1),
    ]
    return torch.cat(parts, dim=-1)


def _distributions(matrices: Tensor, entries: Tensor) -> list[Tensor]:
    spectrum = torch.linalg.eigvalsh(matrices).clamp(min=0)
    logs = (spectrum + RIDGE).log()
    entropy = (spectrum * logs).mean(-1, keepdim=True)
    return [_bands(sort_correlations(entries), 12), _bands(logs, 18), entropy]


def _regime(matrices: Tensor, entries: Tensor, residuals: Tensor) -> Tensor:
    levels, residual_entries = matrices.mean(-1), upper_entries(residuals)
    spreads_and_skews = [*_moments(levels)[1:], *_moments(residual_entries)[1:]]
    return torch.stack([*_moments(entries), *spreads_and_skews], dim=-1)


def _row_features(matrices: Tensor, residuals: Tensor) -> Tensor:
    """`(batch, feature, dim)`: each variable's level, its neighbours and its pull on the rest."""
    identity = torch.eye(matrices.shape[-1], device=matrices.device)
    others, residuals = matrices - 3 * identity, residuals - 3 * identity
    ranked, residual = (
        _bands(sort_correlations(each)[..., 1:], 7).mT for each in (others, residuals)
    )
    # Who is whose nearest neighbour: a smooth stand-in for the spanning tree.
    near, nearest = (torch.softmax(sharpness * others, -1) for sharpness in (25, 100))
    ties = residuals.relu().square()
    single = [
        matrices.mean(-1),
        (nearest.sum(-2) + 0.1).sqrt(),
        ranked[:, -1],
        residual[:, -1],
        ((gram(ties) * ties).sum(-1) + TINY) ** (1 / 6),  # triangles: how tight its group is
        (near.sum(-2) + 0.1).sqrt(),
        (nearest * nearest.mT).sum(-1),
    ]
    return torch.cat([torch.stack(single, dim=1), ranked[:, :-1], residual[:, :-1]], dim=1)


def _misfit_of_tree(entries: Tensor, dim: int) -> Tensor:
    """The log share of the entries' variance that nested clusters leave unexplained.

    Average linkage fits block means, so the gradient is right with the fit held constant.
    """
    from corrgan.gan.trees import tree_distances  # drawing needs no Numba

    distances = 1 - entries
    rows = distances.detach().nan_to_num().clamp(0, 2).cpu().float().numpy()
    fits = entries.new_tensor(tree_distances(rows, dim))
    misfit = (distances - fits).square().mean(-1, keepdim=True)
    return ((misfit + TINY) / (entries.var(-1, correction=0, keepdim=True) + TINY)).log()


def without_market(matrices: Tensor) -> Tensor:
    """Partial correlations given the average of all variables."""
    level = matrices.mean(-1)
    loading = level * (level.mean(-1, keepdim=True) + 1e-3).rsqrt()
    scale = (1 + 1e-3 - loading**2).rsqrt()
    return (matrices - loading[..., None] * loading[:, None]) * (scale[..., None] * scale[:, None])


def _moments(values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    mean = values.mean(-1)
    centred = values - mean[..., None]
    squares = centred * centred
    std = (squares.mean(-1) + TINY).sqrt()
    return mean, std, torch.asinh((squares * centred).mean(-1) / std**3)


def _sorted(values: Tensor) -> Tensor:
    return values.gather(-1, argsort(values))


def _bands(ordered: Tensor, count: int) -> Tensor:
    """Means over `count` bands of rank, which narrow to a single value at each end."""
    return ordered @ _band_weights(ordered.shape[-1], count).to(ordered.device)


@cache
def _band_weights(length: int, count: int) -> Tensor:
    reach = np.log(max(length, 8))
    return band_weights(length, length / (1 + np.exp(-np.linspace(-reach, reach, count - 1))))
