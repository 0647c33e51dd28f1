"""The GAN as a Lightning module: any generator, against any critic, under any losses."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial

import torch
from torch import Tensor, nn

from corrgan.arguments import finite_number, one_of
from corrgan.errors import InputError
from corrgan.gan.batch import Batch
from corrgan.gan.critics import StatisticsCritic
from corrgan.gan.custom import CustomDesign, CustomNetwork
from corrgan.gan.datamodule import CorrelationDataModule
from corrgan.gan.losses import VALIDATION_WEIGHTS, Loss, OwnLoss
from corrgan.networks.base import MatrixNetwork
from corrgan.networks.checkpoints import Record
from corrgan.networks.generator import TrainedGenerator
from corrgan.training.games import GAMES
from corrgan.training.learner import Learner
from corrgan.training.optimisers import Descent, Soap, adam

OPTIMISERS = {
    "soap": Descent(partial(Soap, betas=(0.8, 0.99)), adam(0.0, 0.99), max_gradient=5.0),
    "adam": Descent(adam(0.5, 0.99), adam(0.0, 0.99), max_gradient=5.0),
    "constant-adam": Descent(adam(0.9, 0.999), adam(0.9, 0.999), ramps=False),
}


class CorrelationGAN(Learner):
    """Trains under any `lightning.Trainer`, on batches of `(batch, dim, dim)` matrices.

    It logs `loss/generator` and `loss/critic`. Under a plain trainer, its rates do not fall.

    Args:
        generator: Maps noise of shape `(batch, dim, noise_size)`, where `noise_size` is its
            attribute, to series of shape `(batch, dim, length)`. Those are projected.
        critic: Maps `(batch, dim, dim)` to `(batch,)`.
        losses: More of them, by name: a `StatisticsLoss`, or a function of the real and the
            generated matrices.
        adversarial: The weight of the critic's loss. With 0, there is no critic.
        game: "relativistic" or "non-saturating".
        penalty: The weight of the penalty on the critic's gradients.
        optimiser: "soap", "adam" or "constant-adam", which has no warm-up and no clipping.
        averaging: How fast the weights that `trained` gives follow the generator's.
        seed: Of the noise. By default it comes from torch's global random state.
    """

    generator: MatrixNetwork
    average: MatrixNetwork

    def __init__(
        self,
        generator: nn.Module,
        critic: nn.Module | None = None,
        *,
        losses: Mapping[str, Loss | Callable[[Tensor, Tensor], Tensor]] | None = None,
        adversarial: float = 1.0,
        game: str = "relativistic",
        penalty: float = 0.1,
        optimiser: str = "adam",
        generator_rate: float = 3e-3,
        critic_rate: float = 3e-3,
        averaging: float = 0.01,
        seed: int | None = None,
    ) -> None:
        one_of("game", game, GAMES)
        one_of("optimiser", optimiser, OPTIMISERS)
        if not isinstance(generator, MatrixNetwork):
            generator = CustomNetwork(CustomDesign(any_dim=False, arguments=None), generator)
        critic = critic if finite_number("adversarial", adversarial, 0) else None
        rates = {"generator": generator_rate, "critic": critic_rate}
        seed = int(torch.randint(2**62, ())) if seed is None else seed
        super().__init__(generator, critic, OPTIMISERS[optimiser], rates, averaging, seed)
        self.adversarial, self.game, self.penalty = adversarial, GAMES[game], penalty
        self.losses = nn.ModuleDict()
        for name, loss in (losses or {}).items():
            self.losses[name] = loss if isinstance(loss, Loss) else OwnLoss(loss)
        if critic is None and not any(loss.weight for loss in self.losses.values()):
            raise InputError("there is nothing to learn from: give a critic or a loss some weight")

    def trained(self, data: CorrelationDataModule) -> TrainedGenerator:
        """The running average of the generator, as a model to sample, compare and save."""
        self.standing.note_setbacks()
        network = copy.deepcopy(self.kept()).cpu().requires_grad_()
        if isinstance(network, CustomNetwork):
            design = replace(network.design, any_dim=not data.population.labels)
            network = CustomNetwork(design, network.module)
        record = Record(network.name, asdict(network.design), config={}, **data.described())
        return TrainedGenerator(network, record)

    def play(self, batch: Batch | Tensor, rng: torch.Generator) -> dict[str, Tensor]:
        real = Batch.of(batch)
        fake = _fakes(self.generator, real, rng)
        used: dict[str, Loss] = {name: each for name, each in self.losses.items() if each.weight}  # type: ignore[misc]
        logged = {name: loss(real, fake) for name, loss in used.items()}
        total = sum((used[name].weight * loss for name, loss in logged.items()), torch.zeros(()))
        if self.critic is not None:
            logged |= self._against_critic(real, fake, rng)
            total = total + self.adversarial * logged["generator"]
        self.descend("generator", total)
        return logged

    def score(self, batch: Batch, rng: torch.Generator) -> float:
        fake = _fakes(self.average, batch, rng)
        weights = {name: VALIDATION_WEIGHTS.get(name) for name in self.losses}
        return sum(w * float(self.losses[name](batch, fake)) for name, w in weights.items() if w)

    def _against_critic(self, real: Batch, fake: Batch, rng: torch.Generator) -> dict[str, Tensor]:
        """The critic takes its step, and then says what the generator has lost."""
        assert self.critic is not None
        critic = self.critic[real.shape] if isinstance(self.critic, nn.ModuleList) else self.critic
        judge = critic.score if isinstance(critic, StatisticsCritic) else critic
        copies = fake.count // real.count
        theirs, ours = _seen(critic, real, copies, rng), _seen(critic, fake, 1, rng)
        shown = ours.detach()
        if real.decoys:
            shown = torch.cat([_seen(critic, real.decoys, copies, rng), shown])[: fake.count]
        loss, penalty = self.game.critic_loss(judge, theirs, shown, bool(self.penalty))
        self.descend("critic", loss + self.penalty * penalty)
        lost = self.game.generator_loss(judge, theirs, ours)
        return {"critic": loss, "penalty": penalty, "generator": lost}


def _seen(critic: nn.Module, batch: Batch, copies: int, rng: torch.Generator) -> Tensor:
    """The usual critic starts from the statistics, which the losses need too."""
    if isinstance(critic, StatisticsCritic):
        rows = batch.measured(critic.measure).repeat(copies, 1)
        return critic.view(rows[: copies * batch.count], rng)
    return batch.whole().repeat(copies, 1, 1)


def _fakes(network: MatrixNetwork, real: Batch, rng: torch.Generator) -> Batch:
    drawn = network.fakes(real.count, real.request, real.regimes, rng).float()
    return replace(real, count=len(drawn), matrices=drawn, known={}, valid=network.projects)
