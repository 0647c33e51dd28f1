"""The settings and limits of the models that learn from a `Split`."""

from dataclasses import dataclass
from typing import Any

from corrgan.arguments import MAX_WINDOW
from corrgan.configuration import between
from corrgan.data.configured import load_split
from corrgan.data.population import Population
from corrgan.data.split import Split
from corrgan.errors import InputError
from corrgan.training.settings import ModelSettings

MAX_TRAINING_DIM = 2000
FEWEST_MATRICES = 4
USUAL_DIM = 80  # batch and cache sizes are stated for this size, and fall beyond it


@dataclass
class MatrixSettings(ModelSettings):
    width: int = between(4, 1024)
    window: int | None = between(3, MAX_WINDOW)
    batch_size: int = between(4, 4096)
    cache_size: int | None = between(4, 10**6)
    critic_rate: float = between(0)

    def load(self, data: dict[str, Any]) -> Split:
        return load_split(**data)

    def batch_at(self, dim: int) -> int:
        return scaled(self.batch_size, dim, fewest=4, power=1)


def check_population(population: Population) -> None:
    if not 2 <= population.dim <= MAX_TRAINING_DIM:
        raise InputError(
            f"training takes 2 to {MAX_TRAINING_DIM:,} variables, not {population.dim:,}; "
            "data.dim draws subsets of a wider table"
        )
    if (population.count or FEWEST_MATRICES) < FEWEST_MATRICES:
        raise InputError(
            f"training needs at least {FEWEST_MATRICES} matrices, but the data give "
            f"{population.count}; add data, or shorten the window"
        )


def scaled(count: int, dim: int, fewest: int, power: int = 2) -> int:
    """Fewer matrices as they grow past the usual size."""
    return min(count, max(fewest, round(count * (USUAL_DIM / dim) ** power)))
