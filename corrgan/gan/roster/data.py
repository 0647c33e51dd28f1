"""Real matrices that come with their dates, and say which variables they hold."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from corrgan.data.screen import Mask
from corrgan.data.split import Split
from corrgan.data.windows import Rows, Windows
from corrgan.errors import InputError
from corrgan.gan.anonymous.pooling import has_subsets
from corrgan.gan.batch import Batch
from corrgan.gan.features import regime
from corrgan.gan.measured import PIECE_ENTRIES, Cache, MeasuredDataModule
from corrgan.gan.settings import GanSettings
from corrgan.networks.base import Request
from corrgan.networks.devices import on_two_threads
from corrgan.training.matrices.settings import Shape


class Calendar(NamedTuple):
    """Evenly spread windows of one length: where they start, what they offer, and their regimes."""

    first: Rows
    usable: Mask
    regimes: Tensor


class RosterDataModule(MeasuredDataModule):
    """The rows of a cache take the dates in turn."""

    population: Windows

    def __init__(self, split: Split, settings: GanSettings, window: int | None, seed: int) -> None:
        population = split.training
        if not isinstance(population, Windows) or population.labels or len(population.lengths) > 1:
            raise InputError(
                "the generator `roster` needs one table of series, and a data.dim below its width"
            )
        self.calendars: dict[int, Calendar] = {}
        self.variables: dict[Shape, Rows] = {}
        super().__init__(split, settings, window, seed)

    def whole(self, window: int, date: int) -> tuple[Rows, Tensor]:
        """All the variables that a window offers, and their matrix."""
        first, usable, _ = self.calendars[window]
        variables = np.flatnonzero(usable[date])
        return variables, self._matrices(first[[date]], window, variables[None])

    def _batch(self, number: int, chosen: Rows, rng: np.random.Generator) -> Batch:
        shape, cache = self.shapes[number], self.caches[number]
        first, variables = self.calendars[shape.window].first, self.variables[shape][chosen]
        matrices = self._matrices(first[chosen % len(first)], shape.window, variables)
        request = Request(shape.dim, shape.window, variables=torch.from_numpy(variables))
        known = {self.measure: cache.features[chosen]}
        return Batch(len(chosen), request, matrices, number, cache.regimes[chosen], known)

    def _measured(self, shapes: list[Shape]) -> dict[Shape, Cache]:
        window, caches = shapes[0].window, {}
        first, usable, regimes = self.calendars[window] = self._calendar(window)
        rng, dates = np.random.default_rng([self.seed, window]), np.arange(self.stream.count)
        dates %= len(first)
        for shape in shapes:
            order = np.argsort(rng.random(usable[dates].shape) - usable[dates], axis=1)
            variables = self.variables[shape] = order[:, : shape.dim].copy()
            step = max(1, PIECE_ENTRIES // shape.dim**2)
            pieces = np.split(np.arange(len(dates)), range(step, len(dates), step))
            matrices = (self._matrices(first[dates[n]], window, variables[n]) for n in pieces)
            rows = on_two_threads(self.measure, matrices)
            caches[shape] = Cache(regimes[dates], torch.cat(rows))
        return caches

    def _calendar(self, window: int) -> Calendar:
        stream, population = self.stream, self.population
        if not has_subsets(stream):
            raise InputError(
                "the generator `roster` learns from several subsets of each window; choose a "
                "smaller data.dim, or a larger model.cache_size"
            )
        first, usable = population.spread(stream.windows, stream.dim, window)
        rows = []
        for start, offered in zip(first, usable, strict=True):
            matrix = self._matrices(start[None], window, np.flatnonzero(offered)[None])
            date = (start + window / 2) / population.lengths[0]
            rows.append([*regime(matrix)[0].tolist(), date])
        return Calendar(first, usable, torch.tensor(rows, dtype=torch.float32))

    def _matrices(self, first: Rows, window: int, variables: Rows) -> Tensor:
        return torch.from_numpy(self.population.among(first, window, variables)).float()
