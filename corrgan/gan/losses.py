"""The training losses."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

SPREAD_WEIGHT = 1.0


def critic_loss(critic: nn.Module, real: Tensor, fake: Tensor) -> tuple[Tensor, Tensor]:
    """The relativistic loss and the zero-centred gradient penalty of R3GAN (Huang et al. 2024)."""
    both = torch.cat([real, fake]).requires_grad_()
    scores = critic(both)
    (gradient,) = torch.autograd.grad(scores.sum(), both, create_graph=True)
    real_scores, fake_scores = scores.chunk(2)
    return softplus(fake_scores - real_scores).mean(), gradient.square().sum(1).mean()


def generator_loss(critic: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
    return softplus(critic(real) - critic(fake)).mean()


def energy_score(real: Tensor, fake: Tensor) -> Tensor:
    """How far two fakes per regime lie from its real matrix, less how far they lie apart.

    The second term makes it least at the true spread, where a plain distance would reward none.
    """
    first, second = fake.chunk(2)
    return (fake - real).norm(dim=1).mean() - (first - second).norm(dim=1).mean() / 2


def energy_distance(real: Tensor, fake: Tensor) -> Tensor:
    """Between whole matrices, in units of the distance between real ones.

    Fakes come in two halves that share their regimes, so only those within a half are paired.
    """
    centre = real.mean(0)
    real, fake = (real - centre).flatten(1), (fake - centre).flatten(1)
    apart = _mean_distance(real) + 1e-6
    within = sum(_mean_distance(half) for half in fake.chunk(2)) / 2
    # The energy distance alone hardly notices a spread that is a few per cent short.
    spread = (within / apart).log().square()
    return (2 * _distances(fake, real).mean() - within - apart) / apart + SPREAD_WEIGHT * spread


def _distances(left: Tensor, right: Tensor) -> Tensor:
    squares = left.square().sum(1)[:, None] + right.square().sum(1) - 2 * left @ right.T
    return squares.clamp(min=1e-8).sqrt()


def _mean_distance(rows: Tensor) -> Tensor:
    return _distances(rows, rows).triu(1).sum() * 2 / (len(rows) * (len(rows) - 1))
