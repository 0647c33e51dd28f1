"""The loss that ties each entry to its pair of labels."""

from torch import Tensor

from corrgan.gan.models.primitives import upper_entries


def centred_entries(matrices: Tensor) -> Tensor:
    """The entries less their matrix's mean, which would otherwise drown each one's own part."""
    entries = upper_entries(matrices)
    return entries - entries.mean(-1, keepdim=True)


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
