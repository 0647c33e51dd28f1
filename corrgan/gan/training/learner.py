"""What training any model takes: its optimisers, a schedule and the weights to sample from."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from lightning import LightningModule
from torch import Tensor, nn

from corrgan.errors import ConvergenceError
from corrgan.gan.checkpoints import Checkpoint, Record
from corrgan.gan.network import Network
from corrgan.gan.training.datamodule import CorrelationDataModule, Step
from corrgan.gan.training.settings import TrainingConfig

# Scores this close are a tie, which the later weights win: the falling learning rate removes
# small biases that a classifier sees and the validation score does not.
TIE = 0.02

AnyNetwork = TypeVar("AnyNetwork", bound=Network)


@dataclass
class Standing:
    """How far a run has come. Lightning's `global_step` counts both optimisers, and restarts."""

    step: int = 0
    seconds: float = 0.0
    validated_step: int = 0
    best_distance: float | None = None


@dataclass(frozen=True)
class Origin:
    """Where the weights come from: the model in `init`, the run being resumed, or neither."""

    parent: Checkpoint | None = None
    resumed: Record | None = None

    def build(self, network: type[AnyNetwork], **arguments: Any) -> AnyNetwork:
        """A resumed run keeps its whole design, and a parent gives what `arguments` leave open."""
        if self.resumed and self.resumed.network == network.kind:
            arguments = self.resumed.arguments
        elif self.parent:
            names = {field.name for field in fields(network.Design)}
            inherited = self.parent.record.arguments
            arguments = {name: inherited[name] for name in names & set(inherited)} | arguments
        return network(network.Design(**arguments))


class Learner(LightningModule, ABC):
    """`average` follows the generator, and `best` is the average at its best validation score.

    The players are the generator and, if there is one, the critic. Each has an optimiser, whose
    rate is the model's setting `generator_rate` or `critic_rate`.
    """

    betas: ClassVar[dict[str, tuple[float, float]]]  # of each player
    max_gradient = math.inf  # of the generator

    def __init__(
        self,
        generator: Network,
        config: TrainingConfig,
        *,
        critic: nn.Module | None = None,
        **described: Any,
    ) -> None:
        """`described` are the record's `split` and, where the model has them, its other fields."""
        super().__init__()
        self.automatic_optimization = False
        self.generator, self.critic, self.settings = generator, critic, config.model
        self.average = copy.deepcopy(generator).requires_grad_(False).eval()
        self.best = copy.deepcopy(self.average)
        design = asdict(generator.design)
        self.record = Record(generator.kind, design, config=config.shareable(), **described)
        self.data = CorrelationDataModule(self.batch, config.seed)
        self.standing, self.progress = Standing(), 0.0
        self.players = {"generator": generator} | ({"critic": critic} if critic else {})
        self.restored_moments: dict[str, dict[int, Any]] = {name: {} for name in self.players}

    @abstractmethod
    def batch(self, step: int, rng: np.random.Generator) -> Any:
        """What a step learns from. Tensors in tuples, lists and dicts are moved to the device."""

    @abstractmethod
    def play(self, batch: Any, rng: torch.Generator) -> dict[str, Tensor]:
        """`descend` once for each player; returns the losses to log."""

    @abstractmethod
    def validation_score(self) -> float:
        """How well `average` does, lower being better, on the same data and noise every time."""

    @abstractmethod
    def summary(self, checkpoint: Checkpoint) -> Any:
        """What is printed about the finished model."""

    def picture(self) -> Any:
        """A Matplotlib figure of `average` for W&B, if the model has one."""
        return None

    def schedule(self) -> float:
        """The share of the learning rates to use at `standing.step` and `progress`."""
        return 1.0

    def descend(self, player: str, loss: Tensor) -> None:
        optimisers = self.optimizers()
        optimiser: Any = optimisers[player == "critic"] if self.critic else optimisers  # type: ignore[index]
        rate = getattr(self.settings, f"{player}_rate")
        optimiser.param_groups[0]["lr"] = rate * self.schedule()
        optimiser.zero_grad()
        self.manual_backward(loss)
        limit = self.max_gradient if player == "generator" else math.inf
        if not nn.utils.clip_grad_norm_(self.players[player].parameters(), limit).isfinite():
            raise self._diverged()
        optimiser.step()

    def validation_batches(self, count: int) -> Iterator[Any]:
        # No process has this rank, so these batches are not those of any training step.
        steps = (self.data.step(step, self.trainer.world_size) for step in range(count))
        return (self.transfer_batch_to_device(step.batch, self.device, 0) for step in steps)

    def configure_optimizers(self) -> list[torch.optim.Adam]:
        optimisers = []
        for name, player in self.players.items():
            optimiser = torch.optim.Adam(player.parameters(), betas=self.betas[name], fused=True)
            optimiser.load_state_dict(
                optimiser.state_dict() | {"state": self.restored_moments[name]}
            )
            optimisers.append(optimiser)
        return optimisers

    def training_step(self, step: Step) -> dict[str, Tensor]:
        rng = torch.Generator(self.device).manual_seed(step.seed)
        try:
            losses = self.play(step.batch, rng)
        except torch.linalg.LinAlgError as error:
            raise self._diverged() from error
        self.standing.step += 1
        rate = max(self.settings.averaging, 8 / (self.standing.step + 7))
        with torch.no_grad():
            weights = zip(self.average.parameters(), self.generator.parameters(), strict=True)
            for slow, fast in weights:
                slow.lerp_(fast, rate)
            for kept, new in zip(self.average.buffers(), self.generator.buffers(), strict=True):
                kept.copy_(new)
        return {name: loss.detach() for name, loss in losses.items()}

    @torch.no_grad()
    def validate(self) -> float:
        """Score the average, and keep it if it is the best so far."""
        try:
            distance = self.validation_score()
        except torch.linalg.LinAlgError as error:
            raise self._diverged() from error
        if not math.isfinite(distance):
            raise self._diverged()
        standing = self.standing
        standing.validated_step = standing.step
        best = distance if standing.best_distance is None else standing.best_distance
        if distance <= best + TIE * abs(best):
            standing.best_distance = min(best, distance)
            self.best.load_state_dict(self.average.state_dict())
        return distance

    def kept(self) -> Checkpoint:
        unscored = self.standing.best_distance is None
        return Checkpoint(self.average if unscored else self.best, self.record)

    def _diverged(self) -> ConvergenceError:
        return ConvergenceError(
            f"training diverged at step {self.standing.step + 1:,}, and nothing after the last "
            "good state was saved; lower model.generator_rate and model.critic_rate"
        )
