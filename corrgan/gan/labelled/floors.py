"""What the floor under a short recording's eigenvalues says about that recording."""

import torch
from torch import Tensor

from corrgan.networks.layers import shrinkage_per_noise
from corrgan.training.matrices.noise import ranks_of


def floor_statistics(matrices: Tensor, window: int) -> Tensor:
    """Each matrix's share of effective observations, and the noise that its shrinkage implies.

    Scanners and filters give these a few exact values, which the losses hardly see. So the regime
    carries them, and the layers take them as they are.
    """
    spectra, dim = torch.linalg.eigvalsh(matrices.double()), matrices.shape[-1]
    floors = spectra[:, 0].clamp(0, 0.999)
    unshrunk = (spectra - floors[:, None]) / (1 - floors[:, None])
    noise = floors / shrinkage_per_noise(unshrunk.square().mean(1) / dim, dim)
    return torch.stack([torch.from_numpy(ranks_of(spectra.numpy())) / window, noise], 1).float()
