"""Fitting a mixture to some data, of which a first look says whether it suits them."""

from functools import partial

import numpy as np

from corrgan.caching import cached_property
from corrgan.data.population import Blocks
from corrgan.data.split import Split
from corrgan.errors import InputError, notify
from corrgan.evaluation.study import subjects_of
from corrgan.io.options import FINANCIAL
from corrgan.mixture.fitting import LawFit
from corrgan.mixture.network import MixtureNetwork
from corrgan.mixture.roots import Roots
from corrgan.training.job import Job, Origin
from corrgan.training.matrices.check import final_check
from corrgan.training.matrices.effects import Effects
from corrgan.training.matrices.noise import probed
from corrgan.training.matrices.settings import MatrixSettings
from corrgan.training.matrices.stream import MatrixStream
from corrgan.training.settings import TrainingConfig

MAX_MIXTURE_DIM = 512
MOST_UNEXPLAINED = 0.18
STRONG_PATTERNS = 0.25
FITTED_ENTRIES = 2**23
FITTED_MATRICES = (256, 4096)
ENOUGH_SUBJECTS = 4  # fewer are one history: too few to tell what an unseen one is like
SHORTEST_QUARTER = 20


def job(settings: MatrixSettings, split: Split, config: TrainingConfig, origin: Origin) -> Job:
    fit = MixtureFit(settings, split, Effects.of(split, config.seed), config)
    if not origin.resumed and (obstacle := fit.obstacle()):
        raise InputError(f"no mixture can be fitted, since {obstacle}; use model=factor")
    return fit.job(origin)


class MixtureFit:
    def __init__(
        self, settings: MatrixSettings, split: Split, effects: Effects, config: TrainingConfig
    ) -> None:
        self.settings, self.split, self.effects, self.config = settings, split, effects, config
        self.population = effects.population

    def obstacle(self) -> str | None:
        if not self.population.labels:
            return "the variables have no names"
        if self.population.dim > MAX_MIXTURE_DIM:
            return f"there are over {MAX_MIXTURE_DIM} variables"
        if self._first.singles_out:
            return "one subject is so unlike the others that patterns would give it away"
        return None

    def verdict(self) -> tuple[bool, str]:
        """Whether a mixture suits the data, and why.

        It does not where a matrix is mostly its own: the root's noise is then far from Gaussian.
        """
        if obstacle := self.obstacle():
            return False, obstacle
        if self._first.unexplained <= MOST_UNEXPLAINED or self._first.explained >= STRONG_PATTERNS:
            return True, "the matrices differ mostly along patterns that they share"
        return False, "the matrices differ mostly in ways of their own"

    def job(self, origin: Origin) -> Job:
        origin.require_parent_of("mixture", "gan")
        if origin.parent:
            hint = "" if origin.parent.record.labels else "; set data.dim to fine-tune all of it"
            notify(f"a mixture is fitted afresh, so no weights of init carry over{hint}")
        if self.config.augment.generator:
            notify("a mixture has no critic, so augment has no effect")
        usual = self.population.window or self.settings.window or origin.window
        windows = self._windows(usual or self._first.window)
        network = origin.build(MixtureNetwork) if origin.resumed else self._fitted(windows)
        labels, dim = self.population.labels, self.population.dim
        return Job(
            f"a mixture of {dim:,} named variables, in closed form",
            network,
            {"split": self.split.description, "labels": labels, "dim": dim, "window": windows[0]},
            partial(final_check, self.split),
        )

    def _fitted(self, windows: list[int]) -> MixtureNetwork:
        windows, first = sorted(set(windows)), self._first
        fits = [LawFit(first if each == first.window else self._roots(each)) for each in windows]
        laws = [fit.sizes() for fit in fits]
        network = Origin().build(
            MixtureNetwork,
            dim=first.dim,
            windows=windows,
            covariates=self.effects.described,
            laws=laws,
        )
        for window, fit in zip(windows, fits, strict=True):
            rng = np.random.default_rng([self.config.seed, window, 1])
            fit.set(network.prior(window), network.law(window), rng)
        self.effects.give_to(network)
        return network

    def _windows(self, usual: int) -> list[int]:
        """Unless the settings list them, a market's quarter is learned beside its year."""
        windows = [shape.window for shape in self.settings.training_shapes(self.population, usual)]
        listed = self.settings.shapes or self.split.description["kind"] not in FINANCIAL
        return windows if listed or usual // 4 < SHORTEST_QUARTER else [*windows, usual // 4]

    @cached_property
    def _first(self) -> Roots:
        noise = probed(self.population, self.settings.window, self.config.seed, slack=1)
        return self._roots(self._windows(noise.window)[0])

    def _roots(self, window: int) -> Roots:
        dim, rng = self.population.dim, np.random.default_rng([self.config.seed, window])
        affordable = int(np.clip(FITTED_ENTRIES // dim**2, *FITTED_MATRICES))
        stream = MatrixStream(self.population, dim, self.settings.cache_size or affordable)
        return Roots(stream, window, _subjects(self.split), rng)


def _subjects(split: Split) -> Blocks | None:
    """Whose each block is. Of a stack, only covariates that name a subject twice can say."""
    seen, table = split.description["training"], split.covariates
    subjects = np.arange(seen["count"]) if table is None else subjects_of(table)
    count = len(np.unique(subjects))
    is_known = seen["unit"] == "subject" or count < len(subjects)
    return subjects if is_known and count >= ENOUGH_SUBJECTS else None
