"""The training matrices, of which a first look says whether a mixture suits them."""

from functools import cached_property

import numpy as np

from corrgan.data.split import Split
from corrgan.training.matrices.effects import Effects
from corrgan.gan.settings import FactorSettings, Shape
from corrgan.training.matrices.noise import probed
from corrgan.training.matrices.stream import MatrixStream
from corrgan.mixture.roots import Roots
from corrgan.training.settings import TrainingConfig
from corrgan.io.options import FINANCIAL

MAX_MIXTURE_DIM = 512
MOST_UNEXPLAINED = 0.18
STRONG_PATTERNS = 0.25
FITTED_ENTRIES = 2**23
FITTED_MATRICES = (256, 4096)
ENOUGH_SUBJECTS = 4  # fewer are one history: too few to tell what an unseen one is like
SHORTEST_QUARTER = 20


class Material:
    def __init__(
        self, settings: FactorSettings, split: Split, effects: Effects, config: TrainingConfig
    ) -> None:
        self.settings, self.split, self.effects, self.config = settings, split, effects, config
        population = effects.population
        affordable = int(np.clip(FITTED_ENTRIES // population.dim**2, *FITTED_MATRICES))
        count = settings.cache_size or affordable
        self.stream = MatrixStream(population, population.dim, count, config.augment)

    def suits_a_mixture(self) -> bool:
        """Not where a matrix is mostly its own: the root's noise is then far from Gaussian.

        Nor where the checkpoint would give back one subject's matrix.
        """
        if self.stream.dim > MAX_MIXTURE_DIM or self.first.singles_out:
            return False
        return self.first.unexplained <= MOST_UNEXPLAINED or self.first.explained >= STRONG_PATTERNS

    def shapes(self, usual_window: int) -> list[Shape]:
        """Unless the settings list them, a market's quarter is learned beside its year."""
        population = self.stream.population
        shapes = self.settings.training_shapes(population, usual_window)
        quarter = usual_window // 4
        listed = self.settings.shapes or self.split.description["kind"] not in FINANCIAL
        if listed or quarter < SHORTEST_QUARTER:
            return shapes
        return [*shapes, Shape(population.dim, quarter, 0.5, shapes[0].batch_size)]

    @cached_property
    def first(self) -> Roots:
        noise = probed(self.stream.population, self.settings.window, self.config.seed, slack=1)
        return self.roots(self.shapes(noise.window)[0].window)

    def roots(self, window: int) -> Roots:
        seen = self.split.description["training"]
        by_subject = seen["unit"] == "subject" and seen["count"] >= ENOUGH_SUBJECTS
        rng = np.random.default_rng([self.config.seed, window])
        return Roots(self.stream, window, by_subject, rng)
