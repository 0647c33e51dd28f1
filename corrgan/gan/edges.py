"""The loss that ties each entry to its pair of labels."""

import torch
from torch import Tensor

from corrgan.networks.primitives import upper_entries


def centred_entries(matrices: Tensor) -> Tensor:
    """The entries less their matrix's mean, which would otherwise drown each one's own part."""
    entries = upper_entries(matrices)
    return entries - entries.mean(-1, keepdim=True)


class EdgeMoments:
    """Of the real matrices, which pass a chunk at a time."""

    def __init__(self, dim: int) -> None:
        self._count, self._matrices = 0, torch.zeros(dim, dim)
        self._entries, self._squares = torch.zeros(2, dim * (dim - 1) // 2)

    def add(self, matrices: Tensor) -> None:
        entries = centred_entries(matrices)
        self._count += len(matrices)
        self._matrices += matrices.sum(0)
        self._entries += entries.sum(0)
        self._squares += entries.square().sum(0)

    def mean_matrix(self) -> Tensor:
        return self._matrices / self._count

    def means(self) -> Tensor:
        return self._entries / self._count

    def variances(self) -> Tensor:
        """With the variance of the mean's own error, as a new subject would show it."""
        count = self._count
        return (self._squares / count - self.means() ** 2).clamp(min=0) * (count + 1) / (count - 1)


def edge_loss(deviations: Tensor, variances: Tensor) -> Tensor:
    """The squared error in each entry's mean and spread, as a share of the real variance.

    `deviations` are the fakes' from the real mean, two fakes per regime. It sees no single real
    matrix, so nothing is gained by replaying one.
    """
    usual = variances.mean() + 1e-6
    excess = (deviations.square() - variances) / (2 * (variances + usual / 10).sqrt())
    return (_squared_mean(deviations) + _squared_mean(excess)) / usual


def _squared_mean(values: Tensor) -> Tensor:
    """Products of different regimes only: a value's own square would punish spread as bias."""
    values = values.unflatten(0, (2, -1)).mean(0)
    count = len(values)
    return (values.sum(0).square() - values.square().sum(0)).mean() / (count * (count - 1))
