"""Simulated returns, and the noise-free matrices and volatilities behind them."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from corrgan.arguments import require_room
from corrgan.gan.models.forecast.network import Outlook
from corrgan.gan.models.forecast.periods import Periods, covariances
from corrgan.gan.models.layers import unit_diagonal
from corrgan.matrix.entries import Array, tidy

TRUTH_ENTRIES = 2**20  # computed at a time


class Stretch(NamedTuple):
    """Some periods of some draws."""

    draws: slice
    span: slice
    periods: Periods


class Paths:
    """Draws of the coming rows.

    Attributes:
        returns: `(size, horizon, dim)`, in the history's units, with mean 0.
        lengths: The rows in each period: at most 21, and as equal as can be.
        labels: The assets' names, if the history had any.

    `matrices` and `volatilities` are computed when first asked for.
    """

    def __init__(
        self,
        returns: Array,
        lengths: NDArray[np.intp],
        labels: list[str] | None,
        outlook: Outlook,
        units: Array,
        stretches: list[Stretch],
    ) -> None:
        self.returns, self.lengths, self.labels = returns, lengths, labels
        self._outlook, self._units, self._stretches = outlook, units, stretches
        self._shape = len(returns), len(lengths), len(units)

    @cached_property
    def matrices(self) -> Array:
        """`(size, periods, dim, dim)`: each period's true correlations, positive definite."""
        shape = (*self._shape, len(self._units))
        require_room(shape, "draw fewer or shorter paths, or use their returns alone")
        result = np.empty(shape)
        for place, covariance in self._covariances():
            result[place] = tidy(unit_diagonal(covariance).numpy())
        return result

    @cached_property
    def volatilities(self) -> Array:
        """`(size, periods, dim)`: the true std of one row's return in each period."""
        result = np.empty(self._shape)
        for place, covariance in self._covariances():
            result[place] = covariance.diagonal(dim1=-2, dim2=-1).sqrt().numpy() * self._units
        return result

    def __repr__(self) -> str:
        size, horizon, dim = self.returns.shape
        return f"Paths({size:,} draws of {horizon:,} rows of {dim:,} assets)"

    def _covariances(self) -> Iterator[tuple[tuple[slice, int], torch.Tensor]]:
        step = max(1, TRUTH_ENTRIES // len(self._units) ** 2)
        for draws, span, periods in self._stretches:
            count = draws.stop - draws.start
            whole = [each.expand(-1, count, *each.shape[2:]) for each in periods]
            for first in range(0, count, step):
                place = slice(draws.start + first, min(draws.start + first + step, draws.stop))
                for number, period in enumerate(range(span.start, span.stop)):
                    part = Periods(*(each[:, first : first + step, number] for each in whole))
                    yield (place, period), covariances(self._outlook, part)
