"""The settings and limits of the models that learn from a `Split`."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from corrgan.arguments import MAX_WINDOW, finite_number, whole_number
from corrgan.configuration import between
from corrgan.data.configured import load_split
from corrgan.data.population import Population
from corrgan.data.split import Split
from corrgan.errors import InputError
from corrgan.training.settings import ModelSettings

MAX_TRAINING_DIM = 2000
FEWEST_MATRICES = 4
USUAL_DIM = 80  # batch and cache sizes are stated for this size, and fall beyond it


class Shape(NamedTuple):
    """A size and window to train at, and its share of the steps."""

    dim: int
    window: int
    share: float


@dataclass(kw_only=True)
class MatrixSettings(ModelSettings):
    unchanging: ClassVar = ("shapes",)

    shapes: Any
    window: int | None = between(3, MAX_WINDOW)
    cache_size: int | None = between(4, 10**6)

    @property
    def parts(self) -> int:
        return 2

    def load(self, data: dict[str, Any]) -> Split:
        return load_split(**data)

    def training_shapes(self, population: Population, window: int) -> list[Shape]:
        listed = self.shapes or [[population.dim, window, 1]]
        if not isinstance(listed, list) or any(
            not isinstance(entry, list) or len(entry) != 3 for entry in listed
        ):
            raise InputError(f"model.shapes must be a list of [dim, window, share], not {listed!r}")
        if population.labels and any(dim != population.dim for dim, *_ in listed):
            raise InputError(
                f"other sizes than {population.dim} in model.shapes need anonymous variables: "
                "set data.dim"
            )
        if population.window is None and len({str(length) for _, length, _ in listed}) > 1:
            raise InputError("several windows in model.shapes need series, not ready-made matrices")
        return [
            Shape(
                whole_number("a dim in model.shapes", dim, 2, population.max_dim),
                whole_number("the window", length, 3, MAX_WINDOW),
                finite_number("a share in model.shapes", share, 1e-6),
            )
            for dim, length, share in listed
        ]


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
