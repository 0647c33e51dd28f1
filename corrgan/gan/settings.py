"""The settings of `model=factor`. The data decide which network it trains."""

from dataclasses import dataclass
from typing import Any, ClassVar

from corrgan.arguments import MAX_WINDOW, finite_number, whole_number
from corrgan.configuration import between
from corrgan.data.population import Population
from corrgan.data.split import Split
from corrgan.errors import InputError
from corrgan.training.matrices.settings import MatrixSettings


@dataclass(frozen=True)
class Shape:
    """A size and window to train at, its share of the steps, and the real matrices per step."""

    dim: int
    window: int
    share: float
    batch_size: int


@dataclass(kw_only=True)
class FactorSettings(MatrixSettings):
    sizes: ClassVar = ("width", "clusters")
    unchanging: ClassVar = ("shapes",)
    parts: ClassVar = 2

    shapes: Any
    clusters: int = between(4, 4096)
    penalty: float = between(0)
    pairing: float = between(0)
    regime: float = between(0)
    edges: float = between(0)

    def kind(self, data: Split) -> str:
        """Each of these learners hands data that do not suit it to a plainer factor model's."""
        return "mixture" if data.training.labels else "steady"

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
                self.batch_at(dim),
            )
            for dim, length, share in listed
        ]
