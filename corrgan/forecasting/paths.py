"""Simulated returns, and the noise-free matrices and volatilities behind them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from corrgan.arguments import require_room
from corrgan.caching import cached_property
from corrgan.forecasting.network import Outlook
from corrgan.forecasting.periods import Periods, covariances
from corrgan.matrix.entries import Array, diagonal, tidy
from corrgan.matrix.threads import map_on_threads
from corrgan.networks.devices import one_torch_thread
from corrgan.networks.layers import unit_diagonal

TRUTH_ENTRIES = 2**17  # computed at a time


class Stretch(NamedTuple):
    """Some periods of some draws."""

    draws: slice
    span: slice
    periods: Periods
    mixing: Tensor | None = None  # (draw, asset, asset): what steering did to each draw's rows

    def pieces(self, most: int) -> Iterator["Stretch"]:
        """Each has at most so many periods, over all its draws."""
        length, mixing = self.span.stop - self.span.start, self.mixing
        for draws, down in _cuts(self.draws, max(1, most // length)):
            for span, across in _cuts(self.span, most):
                periods = Periods(*(each[:, :, across] for each in self.periods.of_draws(down)))
                yield Stretch(draws, span, periods, None if mixing is None else mixing[down])


class Paths:
    """Draws of the coming rows.

    Attributes:
        returns: `(size, horizon, dim)`, in the history's units.
        lengths: The rows in each period: at most 21, and as equal as can be.
        labels: The assets' names, if the history had any.

    `matrices` and `volatilities` are computed when first asked for; the former brings both.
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
        matrices = np.empty(shape)
        self.volatilities = self._volatilities(matrices)
        return matrices

    @cached_property
    def volatilities(self) -> Array:
        """`(size, periods, dim)`: the true std of one row's return in each period."""
        return self._volatilities(None)

    def __repr__(self) -> str:
        size, horizon, dim = self.returns.shape
        return f"Paths({size:,} draws of {horizon:,} rows of {dim:,} assets)"

    def _volatilities(self, matrices: Array | None) -> Array:
        """Fills the `matrices` too, if there are any, from the same covariances."""
        volatilities = np.empty(self._shape)

        def fill(stretch: Stretch) -> None:
            place = stretch.draws, stretch.span
            covariance = covariances(self._outlook, stretch.periods)
            if stretch.mixing is not None:
                covariance = stretch.mixing[:, None].mT @ covariance @ stretch.mixing[:, None]
            volatilities[place] = np.sqrt(diagonal(covariance.numpy())) * self._units
            if matrices is not None:
                matrices[place] = tidy(unit_diagonal(covariance).numpy())

        most = max(1, TRUTH_ENTRIES // len(self._units) ** 2)
        over_cores(fill, [piece for each in self._stretches for piece in each.pieces(most)])
        return volatilities


def over_cores(task: Callable[[Any], Any], blocks: list[Any]) -> list[Any]:
    with one_torch_thread():
        return map_on_threads(task, blocks) if len(blocks) > 1 else list(map(task, blocks))


def _cuts(whole: slice, step: int) -> Iterator[tuple[slice, slice]]:
    """Each piece's place, and its place within the whole."""
    for start in range(whole.start, whole.stop, step):
        stop = min(start + step, whole.stop)
        yield slice(start, stop), slice(start - whole.start, stop - whole.start)
