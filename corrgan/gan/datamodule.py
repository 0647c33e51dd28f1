"""The data module that turns series or stacks into batches of real matrices."""

from typing import Any

import numpy as np
import torch

from corrgan.arguments import whole_number
from corrgan.data.given import as_split
from corrgan.training.batches import Batches
from corrgan.training.matrices.noise import probed

EPOCH_MATRICES = 1024  # where random subsets make them endless


class CorrelationDataModule(Batches):
    """Batches of `(batch_size, dim, dim)` real matrices, drawn with replacement.

    Args:
        data: Whatever `corrgan.train` takes: a stack, a table of series, or a list of tables.
        dim: With fewer than all the variables, each matrix has a random subset.
        window: Observations behind each matrix; by default as in `corrgan.train`.
        seed: Of the batches. By default it comes from torch's global random state.
        options: `labelled`, `labels`, and the keys of `corrgan train`'s data that cut series, such
            as `holdout` and `estimator`.

    Attributes:
        split: Its `training` and `held_out` matrices. Each has `sample(size, rng=)`, and
            `corrgan.compare` takes the whole as its data.
    """

    def __init__(
        self,
        data: Any,
        *,
        dim: int | None = None,
        window: int | None = None,
        batch_size: int = 32,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(int(torch.randint(2**62, ())) if seed is None else seed)
        self.batch_size = whole_number("batch_size", batch_size, 2)
        self.split = as_split(data, dim=dim, window=window, **options)
        self.population = self.split.training
        self.noise = probed(self.population, window, self.seed)
        self.dim, self.window = self.population.dim, self.noise.window
        self.epoch_steps = -(-(self.population.count or EPOCH_MATRICES) // self.batch_size)

    def batch(self, step: int, rng: np.random.Generator) -> Any:
        return torch.from_numpy(self.population.sample(self.batch_size, rng=rng)).float()

    def described(self) -> dict[str, Any]:
        """What a checkpoint says of these data."""
        shape = {"labels": self.population.labels, "dim": self.dim, "window": self.window}
        return {"split": self.split.description, **shape}
