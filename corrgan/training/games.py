"""What a critic and a generator each try to lessen."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import softplus

from corrgan.errors import InputError


class Game(NamedTuple):
    """Each is a loss for every pair of a real score and a fake one."""

    of_critic: Callable[[Tensor, Tensor], Tensor]
    of_generator: Callable[[Tensor, Tensor], Tensor]

    def critic_loss(
        self, critic: nn.Module, real: Tensor, fake: Tensor, penalised: bool = True
    ) -> tuple[Tensor, Tensor]:
        """With the zero-centred gradient penalty of R3GAN (Huang et al. 2024)."""
        both = torch.cat([real, fake]).requires_grad_(penalised)
        scores, penalty = _scores(critic, both), both.new_zeros(())
        if penalised:
            (gradient,) = torch.autograd.grad(scores.sum(), both, create_graph=True)
            penalty = gradient.square().flatten(1).sum(1).mean()
        return self.of_critic(*scores.chunk(2)).mean(), penalty

    def generator_loss(self, critic: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
        """In one batch, as the critic learned them, since it may normalise its batches."""
        return self.of_generator(*_scores(critic, torch.cat([real, fake])).chunk(2)).mean()


RELATIVISTIC = Game(
    lambda real, fake: softplus(fake - real), lambda real, fake: softplus(real - fake)
)
NON_SATURATING = Game(
    lambda real, fake: softplus(-real) + softplus(fake), lambda _, fake: softplus(-fake)
)
GAMES = {"relativistic": RELATIVISTIC, "non-saturating": NON_SATURATING}


def _scores(critic: nn.Module, inputs: Tensor) -> Tensor:
    with sdpa_kernel(SDPBackend.MATH):  # the penalty needs attention's second derivatives
        scores = critic(inputs)
    if scores.numel() != len(inputs):
        raise InputError(
            f"a critic must give one score for each of its {len(inputs)} matrices, not a tensor "
            f"of shape {tuple(scores.shape)}"
        )
    return scores.flatten()
