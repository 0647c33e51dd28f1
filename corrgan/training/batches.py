"""The batches of a run, whatever a model puts in them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from lightning import LightningDataModule
from torch.utils.data import DataLoader, IterableDataset


class Batches(LightningDataModule, ABC):
    """Each batch depends on the seed, step and rank alone, so a resumed run repeats nothing."""

    epoch_steps = 1000
    validation_steps = 1

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.seed, self.next_step = seed, 0

    @abstractmethod
    def batch(self, step: int, rng: np.random.Generator) -> Any:
        """Lightning moves the tensors in tuples, dicts and dataclasses to the device."""

    def at(self, step: int, rank: int) -> Any:
        return self.batch(step, np.random.default_rng([self.seed, step, rank]))

    def train_dataloader(self) -> DataLoader:
        return DataLoader(_Epoch(self), batch_size=None, collate_fn=lambda batch: batch)

    def validation_batches(self) -> Iterator[Any]:
        # No process has this rank, so these batches are not those of any training step.
        rank = self.trainer.world_size if self.trainer else 1
        return (self.at(step, rank) for step in range(self.validation_steps))

    def state_dict(self) -> dict[str, Any]:
        return {"next_step": self.next_step}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.next_step = state_dict["next_step"]


class _Epoch(IterableDataset):
    def __init__(self, batches: Batches) -> None:
        self.batches = batches

    def __len__(self) -> int:
        return self.batches.epoch_steps

    def __iter__(self) -> Iterator[Any]:
        batches = self.batches
        rank = batches.trainer.global_rank if batches.trainer else 0
        for _ in range(len(self)):
            batches.next_step += 1
            yield batches.at(batches.next_step - 1, rank)
