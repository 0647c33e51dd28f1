"""What training any model takes: its optimisers, a schedule and the weights to sample from."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from lightning import LightningModule
from torch import Tensor, nn

from corrgan.errors import ConvergenceError
from corrgan.networks.checkpoints import Checkpoint, Record
from corrgan.networks.base import Network
from corrgan.training.batches import CorrelationDataModule, Step
from corrgan.training.settings import TrainingConfig

# Scores this close are a tie, which the later weights win: the falling learning rate removes
# small biases that a classifier sees and the validation score does not.
TIE = 0.02
LOST = 3.0  # times the best score: the weights have diverged, though every number is finite
# Each setback adds 1 to a caution that halves the learning rates, and each sound step fades it.
FADING = 0.995
REPEATED, HOPELESS = 2.0, 8.0
WARM_UP_STEPS = 30
DEFAULT_STEPS = 5000

AnyNetwork = TypeVar("AnyNetwork", bound=Network)


@dataclass
class Standing:
    """How far a run has come. Lightning's `global_step` counts both optimisers, and restarts."""

    step: int = 0
    seconds: float = 0.0
    validated_step: int = 0
    best_score: float | None = None
    setbacks: int = 0  # batches that diverged, and count as no step
    caution: float = 0.0
    start_is_best: bool = False
    looks: list[float] = field(default_factory=list)  # the scores at each doubling of the steps
    length: int | None = None  # in steps, once a run without limits has converged


class _DivergenceError(ArithmeticError):
    """A gradient that is not finite. It is caught before it moves any weight."""


@dataclass(frozen=True)
class Origin:
    """Where the weights come from: the model in `init`, the run being resumed, or neither."""

    parent: Checkpoint | None = None
    resumed: Record | None = None

    @property
    def window(self) -> int | None:
        """A resumed run keeps the window that it guessed, though today's guess may be another."""
        return self.resumed.window if self.resumed else None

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
    # The share of the score that four times the steps must gain, or an unbounded run winds down.
    least_gain: ClassVar[float] = -math.inf
    starts_fitted: ClassVar[bool] = False  # so that it is no news when steps gain nothing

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
        self._first_critic = copy.deepcopy(critic.state_dict()) if critic else {}
        self.standing, self.progress, self.is_trial = Standing(), 0.0, False
        self.players = {"generator": generator} | ({"critic": critic} if critic else {})
        self.restored_moments: dict[str, dict[int, Any]] = {name: {} for name in self.players}

    @classmethod
    def for_run(cls, settings: Any, data: Any, config: TrainingConfig, origin: Origin) -> "Learner":
        """This learner, or another that a closer look at the data shows to suit them better."""
        return cls(settings, data, config, origin)  # type: ignore[arg-type, call-arg]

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

    def faults(self, summary: Any) -> list[str]:
        """What makes the finished model unfit for use, each as a clause such as "it is ..."."""
        return []

    def declines(self) -> bool:
        """Whether `average` must not be kept, however well it scores."""
        return False

    def unused_settings(self) -> tuple[str, ...]:
        """Those of the model that have no effect on this network."""
        return ()

    def default_steps(self) -> int:
        """The most steps of a run that the user has not bounded."""
        return DEFAULT_STEPS

    def picture(self) -> Any:
        """A Matplotlib figure of `average` for W&B, if the model has one."""
        return None

    def schedule(self) -> float:
        """The share of the learning rates to use at `standing.step` and `progress`."""
        return 1.0

    def ramp(self) -> float:
        """A schedule that warms up, holds, and falls through the second half of the run."""
        return min(1.0, (self.standing.step + 1) / WARM_UP_STEPS, 2.02 - 2 * self.progress)

    def descend(self, player: str, loss: Tensor) -> None:
        optimisers = self.optimizers()
        optimiser: Any = optimisers[player == "critic"] if self.critic else optimisers  # type: ignore[index]
        rate = getattr(self.settings, f"{player}_rate")
        optimiser.param_groups[0]["lr"] = rate * self.schedule() * 0.5**self.standing.caution
        optimiser.zero_grad()
        self.manual_backward(loss)
        limit = self.max_gradient if player == "generator" else math.inf
        if not nn.utils.clip_grad_norm_(self.players[player].parameters(), limit).isfinite():
            raise _DivergenceError
        optimiser.step()

    def validation_batches(self, count: int) -> Iterator[Any]:
        # No process has this rank, so these batches are not those of any training step.
        steps = (self.data.step(step, self.trainer.world_size) for step in range(count))
        return (self.transfer_batch_to_device(step.batch, self.device, 0) for step in steps)

    def optimiser(self, player: str) -> torch.optim.Optimizer:
        weights = self.players[player].parameters()
        return torch.optim.Adam(weights, betas=self.betas[player], fused=True)

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        optimisers = []
        for name in self.players:
            optimiser = self.optimiser(name)
            optimiser.load_state_dict(
                optimiser.state_dict() | {"state": self.restored_moments[name]}
            )
            optimisers.append(optimiser)
        return optimisers

    def training_step(self, step: Step) -> dict[str, Tensor]:
        rng = torch.Generator(self.device).manual_seed(step.seed)
        try:
            losses = self._play_together(step.batch, rng)
        except _DivergenceError:
            self.standing.setbacks += 1
            self._retreat(far=self.standing.caution + 1 > REPEATED)
            return {}
        self.standing.step += 1
        self.standing.caution *= FADING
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
            score = self.validation_score()
        except torch.linalg.LinAlgError:
            score = math.nan
        share, standing = self.trainer.strategy.broadcast, self.standing
        score = share(score)
        standing.validated_step = standing.step
        best = score if standing.best_score is None else standing.best_score
        if not math.isfinite(score) or score > LOST * best > 0:
            self._retreat(far=True)
        elif score <= best + TIE * abs(best) and not share(self.declines()):
            standing.best_score, standing.start_is_best = min(best, score), not standing.step
            self.best.load_state_dict(self.average.state_dict())
        return score

    def kept(self) -> Checkpoint:
        return Checkpoint(self.best if self.standing.validated_step else self.average, self.record)

    def _play_together(self, batch: Any, rng: torch.Generator) -> dict[str, Tensor]:
        """Other DDP processes wait for this one's gradients, and learn of a failure from them."""
        try:
            return self.play(batch, rng)
        except torch.linalg.LinAlgError:
            weights = [each for player in self.players.values() for each in player.parameters()]
            self.descend("generator", math.nan * torch.stack([w.sum() for w in weights]).sum())
            raise

    def _retreat(self, far: bool) -> None:
        """Go back to the average or, if that may be spoiled too, to the best weights so far."""
        self.standing.caution += 1
        if self.standing.caution > HOPELESS:
            rates = " and ".join(f"model.{player}_rate" for player in self.players)
            raise ConvergenceError(
                f"training diverged at step {self.standing.step + 1:,} and did not recover; "
                f"nothing after the last good state was saved; lower {rates}"
            )
        if far:
            self.average.load_state_dict(self.best.state_dict())
            if self.critic:
                self.critic.load_state_dict(self._first_critic)
            for optimiser in self.trainer.optimizers:
                optimiser.state.clear()
        self.generator.load_state_dict(self.average.state_dict())
