"""The batches of a run, whatever a model puts in them."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from lightning import LightningDataModule


class Step(NamedTuple):
    """A model's batch, and the seed of the noise that goes with it."""

    batch: Any
    seed: int


class CorrelationDataModule(LightningDataModule):
    """Each batch depends on the seed, step and rank alone, so a resumed run repeats nothing."""

    def __init__(self, draw: Callable[[int, np.random.Generator], Any], seed: int) -> None:
        super().__init__()
        self.draw, self.seed, self.first_step = draw, seed, 0

    def train_dataloader(self) -> Iterator[Step]:
        rank = self.trainer.global_rank if self.trainer else 0
        return (self.step(step, rank) for step in itertools.count(self.first_step))

    def step(self, step: int, rank: int) -> Step:
        rng = np.random.default_rng([self.seed, step, rank])
        return Step(self.draw(step, rng), int(rng.integers(2**63)))
