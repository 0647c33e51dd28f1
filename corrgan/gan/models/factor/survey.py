"""A look at the training matrices, from which a factor network is chosen and started."""

from collections.abc import Callable
from typing import NamedTuple, Self

from torch import Tensor

from corrgan.data.split import Split
from corrgan.gan.models.factor.cache import Cache, measured
from corrgan.gan.models.factor.effects import Effects
from corrgan.gan.models.factor.settings import FactorSettings, Shape
from corrgan.gan.models.halves import Measure
from corrgan.gan.models.matrices.learner import probed
from corrgan.gan.models.matrices.noise import EstimationNoise
from corrgan.gan.models.matrices.stream import MatrixStream
from corrgan.gan.training.learner import Origin
from corrgan.gan.training.settings import TrainingConfig


class Survey(NamedTuple):
    settings: FactorSettings
    split: Split
    effects: Effects
    noise: EstimationNoise
    shapes: list[Shape]
    stream: MatrixStream
    measure: Measure
    caches: list[Cache]

    @classmethod
    def of(
        cls,
        split: Split,
        effects: Effects,
        config: TrainingConfig,
        origin: Origin,
        measure: Measure,
        observe: Callable[[Tensor], None],
    ) -> Self:
        """`observe` is shown each chunk of the first window's matrices, which are not kept."""
        settings, population = config.model, effects.population
        assert isinstance(settings, FactorSettings)
        noise = probed(population, settings.window or origin.window, config.seed)
        shapes = settings.training_shapes(population, noise.window)
        dim = max(shape.dim for shape in shapes)
        stream = MatrixStream(population, dim, settings.cache_size, config.augment)
        caches = measured(stream, shapes, config.seed, measure, observe)
        return cls(settings, split, effects, noise, shapes, stream, measure, caches)
