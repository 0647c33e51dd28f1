"""The training losses."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus


def critic_loss(critic: nn.Module, real: Tensor, fake: Tensor) -> tuple[Tensor, Tensor]:
    """The relativistic loss and the zero-centred gradient penalty of R3GAN (Huang et al. 2024)."""
    both = torch.cat([real, fake]).requires_grad_()
    scores = critic(both)
    (gradient,) = torch.autograd.grad(scores.sum(), both, create_graph=True)
    real_scores, fake_scores = scores.chunk(2)
    return softplus(fake_scores - real_scores).mean(), gradient.square().sum(1).mean()


def generator_loss(critic: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
    return softplus(critic(real) - critic(fake)).mean()


def energy_distance(real: Tensor, fake: Tensor) -> Tensor:
    """Between two sets of rows, but for the real ones' own term, which no generator can change."""
    return torch.cdist(fake, real).mean() - torch.pdist(fake).mean() / 2


def energy_score(real: Tensor, fake: Tensor) -> Tensor:
    """How far two fakes per regime lie from its real matrix, less how far they lie apart.

    The second term makes it least at the true spread, where a plain distance would reward none.
    """
    first, second = fake.chunk(2)
    return (fake - real).norm(dim=1).mean() - (first - second).norm(dim=1).mean() / 2
