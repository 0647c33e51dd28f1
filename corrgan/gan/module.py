"""What training any GAN takes: two optimisers, a schedule and the weights to sample from."""

import copy
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, nn

from corrgan.errors import ConvergenceError
from corrgan.gan.datamodule import Batch

# Scores this close are a tie, which the later weights win: the falling learning rate removes
# small biases that a classifier sees and the validation score does not.
TIE = 0.02


@dataclass
class Standing:
    """How far a run has come. Lightning's `global_step` counts both optimisers, and restarts."""

    step: int = 0
    seconds: float = 0.0
    validated_step: int = 0
    best_distance: float | None = None


class AdversarialModule(LightningModule, ABC):
    """`average` follows the generator, and `best` is the average at its best validation score."""

    betas: tuple[tuple[float, float], tuple[float, float]]
    max_gradient = float("inf")

    def __init__(self, generator: nn.Module, critic: nn.Module, settings: dict[str, Any]) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.generator, self.critic, self.settings = generator, critic, settings
        self.average = copy.deepcopy(generator).requires_grad_(False).eval()
        self.best = copy.deepcopy(self.average)
        self.standing, self.progress = Standing(), 0.0
        self.restored_moments: tuple[dict[int, Any], ...] = ({}, {})

    def configure_optimizers(self) -> list[torch.optim.Adam]:
        players = zip((self.generator, self.critic), self.betas, self.restored_moments, strict=True)
        optimisers = []
        for network, betas, moments in players:
            optimiser = torch.optim.Adam(network.parameters(), betas=betas, fused=True)
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
            optimisers.append(optimiser)
        return optimisers

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        rng = torch.Generator(self.device).manual_seed(batch.seed)
        try:
            losses = self._play(batch, rng)
        except torch.linalg.LinAlgError as error:
            raise self._diverged() from error
        self.standing.step += 1
        rate = max(self.settings["averaging"], 8 / (self.standing.step + 7))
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
            distance = self._validation_distance()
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

    def kept(self) -> nn.Module:
        return self.average if self.standing.best_distance is None else self.best

    @abstractmethod
    def _validation_distance(self) -> float:
        """How far the average's samples lie from the training data."""

    @abstractmethod
    def _play(self, batch: Batch, rng: torch.Generator) -> dict[str, Tensor]:
        """One step of each player, and the losses to log."""

    def _schedule(self) -> float:
        return 1.0

    def _descend(self, player: str, loss: Tensor) -> None:
        optimiser = self.optimizers()[player == "critic"]  # type: ignore[index]
        optimiser.param_groups[0]["lr"] = self.settings[f"{player}_rate"] * self._schedule()
        optimiser.zero_grad()
        self.manual_backward(loss)
        limit = self.max_gradient if player == "generator" else float("inf")
        if not nn.utils.clip_grad_norm_(getattr(self, player).parameters(), limit).isfinite():
            raise self._diverged()
        optimiser.step()

    def _diverged(self) -> ConvergenceError:
        return ConvergenceError(
            f"training diverged at step {self.standing.step + 1:,}, and nothing after the last "
            "good state was saved; lower model.generator_rate and model.critic_rate"
        )
