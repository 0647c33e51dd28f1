"""The mixture network starts at the data's law, and a critic then polishes its eigenvalues."""

from functools import cached_property
from statistics import fmean
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from corrgan.data.split import Split
from corrgan.errors import notify
from corrgan.gan.models.factor.adversarial import AdversarialLearner, Batch
from corrgan.gan.cache import measured
from corrgan.training.matrices.effects import Effects
from corrgan.gan.features import broad_features
from corrgan.networks.regimes import RegimeLaw
from corrgan.gan.settings import Shape
from corrgan.gan.labelled.learner import LabelledLearner
from corrgan.training.games import energy_distance
from corrgan.training.matrices.settings import scaled
from corrgan.mixture.material import Material
from corrgan.mixture.network import MixtureNetwork
from corrgan.mixture.fitting import Start
from corrgan.training.learner import TIE, Learner, Origin
from corrgan.training.settings import TrainingConfig

POLISH_STEPS = 100  # a check that the critic finds nothing to mend, as it seldom does
CHANCE = 2.0  # over the number of real matrices: what fitting their luck gains in score
MOST_DRIFT = 0.02  # of an entry's law, in its stds
VALIDATION_DRAWS = 512
RESOLUTION = 0.25  # added to a score near 0, since scores are compared by their ratio


class MixtureLearner(AdversarialLearner):
    # Eigenvalues cannot mend the narrow directions, and trying to would spoil the wide ones.
    critic_floor: ClassVar = 1.0
    starts_fitted: ClassVar = True
    generator: MixtureNetwork
    average: MixtureNetwork

    def __init__(self, material: Material, origin: Origin) -> None:
        config, stream, resumed = material.config, material.stream, origin.resumed
        window = origin.window or material.first.window
        shapes = material.shapes(stream.population.window or material.settings.window or window)
        network = origin.build(MixtureNetwork) if resumed else _started(material, shapes, origin)
        caches = measured(stream, shapes, config.seed, broad_features)
        super().__init__(network, shapes, caches, stream, material.split, config)

    @classmethod
    def for_run(cls, settings: Any, data: Split, config: TrainingConfig, origin: Origin) -> Learner:
        effects, resumed = Effects.of(data, config.seed), origin.resumed
        material = Material(settings, data, effects, config)
        if resumed.network == MixtureNetwork.kind if resumed else material.suits_a_mixture():
            return cls(material, origin)
        return LabelledLearner(data, effects, config, origin)

    def default_steps(self) -> int:
        return scaled(POLISH_STEPS, self.stream.dim, fewest=5)

    def batch(self, step: int, rng: np.random.Generator) -> Batch:
        index = self.shape_at(step)
        count = 2 * self.shapes[index].batch_size
        real = self.caches[index].features[rng.integers(self.stream.total, size=count)]
        return Batch(index, torch.from_numpy(self._priors[index].sample(count, rng)).float(), real)

    def unused_settings(self) -> tuple[str, ...]:
        return ("regime", "edges", "clusters")

    def validation_score(self) -> float:
        """The energy distance between real and generated statistics, and the entries' drift."""
        stream, distances = torch.Generator(self.device).manual_seed(0), []
        for index, regimes in enumerate(self._validation_regimes()):
            features = self.caches[index].features[: 2 * len(regimes)].to(self.device)
            real, _, errors = self._compare(self.average, Batch(index, regimes, features), stream)
            distances.append(float(errors["pairing"] - energy_distance(real, real)))
        score = RESOLUTION + fmean(distances)
        if not self.standing.step:
            return score
        # The start is near the limit of what the data show, so a polish must beat it beyond chance.
        return score + fmean(self._drifts()) + TIE * RESOLUTION + CHANCE / self.stream.real

    def declines(self) -> bool:
        """Whatever a polish gains, it must not spoil the entries' laws, which the start fitted."""
        return bool(self.standing.step) and max(self._drifts()) > MOST_DRIFT

    def _drifts(self) -> list[float]:
        """For each shape. The statistics ignore labels, and so would not show it."""
        stream = torch.Generator(self.device).manual_seed(0)
        pairs = zip(self._validation_regimes(), self.shapes, strict=True)
        return [self.average.drift(regimes, shape.window, stream) for regimes, shape in pairs]

    def _validation_regimes(self) -> list[Tensor]:
        count, rng = scaled(VALIDATION_DRAWS, self.stream.dim, fewest=16), np.random.default_rng(0)
        return [self.generator.tensor(prior.sample(count, rng)) for prior in self._priors]

    @cached_property
    def _priors(self) -> list[RegimeLaw]:
        return [self.generator.prior(shape.window).given() for shape in self.shapes]

    def _compare(
        self, network: Any, batch: Batch, rng: torch.Generator
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        whiten = self.critics[batch.shape].whitening
        matrices = network(batch.regimes, self.shapes[batch.shape].window, rng)
        real, fake = whiten(batch.features), whiten(broad_features(matrices))
        return real, fake, {"pairing": energy_distance(real, fake)}


def _started(material: Material, shapes: list[Shape], origin: Origin) -> MixtureNetwork:
    windows, first = sorted({shape.window for shape in shapes}), material.first
    starts = [Start(first if each == first.window else material.roots(each)) for each in windows]
    network = origin.build(
        MixtureNetwork,
        dim=first.dim,
        width=material.settings.width,
        windows=windows,
        covariates=material.effects.described,
        laws=[start.sizes() for start in starts],
    )
    for window, start in zip(windows, starts, strict=True):
        rng = np.random.default_rng([material.config.seed, window, 1])
        start.set(network.prior(window), network.law(window), rng)
    material.effects.give_to(network)
    if origin.parent:
        is_anonymous = origin.parent.record.labels is None
        notify(
            "these data are learned as a mixture of states, so no weights of init carry over"
            + ("; set data.dim to fine-tune all of it" if is_anonymous else "")
        )
    return network
