"""How close a trained model came, beside how close real data comes."""

from dataclasses import dataclass

import numpy as np

from corrgan.datasets.split import Split
from corrgan.evaluation.distances import sliced_distance
from corrgan.evaluation.features import summaries
from corrgan.gan.models.matrices.settings import scaled
from corrgan.generators.base import Generator

SIZE = 1000
FEWEST = 8


@dataclass(frozen=True)
class Closeness:
    """Sliced Wasserstein distances to real matrices, in their standard deviations."""

    model: float
    real: float
    held_out: bool
    size: int

    def __str__(self) -> str:
        if self.size < FEWEST:
            return f"No distance to the data: {self.size} reference matrices are too few for one"
        reference, other = ("held-out", "training") if self.held_out else ("training", "other real")
        return (
            f"Distance to the {reference} data (sliced Wasserstein, lower is closer): "
            f"model {self.model:.3f}, {other} data {self.real:.3f}"
        )


def closeness(generator: Generator, split: Split) -> Closeness:
    rng = np.random.default_rng(0)
    size = scaled(SIZE, generator.dim, fewest=16)
    training = split.training
    if split.held_out is None and training.count and training.count <= 2 * size:
        # Draws with replacement would share matrices, and flatter the real data.
        reference, other = np.array_split(rng.permutation(training.every()[0]), 2)
    else:
        reference = (split.held_out or training).sample(size, rng=rng)
        other = training.sample(size, rng=rng)
    measured = summaries(reference)
    model, real = (
        sliced_distance(summaries(stack), measured)
        for stack in (generator.sample(len(other), rng=rng), other)
    )
    distinct = min(len(reference), (split.held_out or training).count or size)
    return Closeness(model, real, split.held_out is not None, distinct)
