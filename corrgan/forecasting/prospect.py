"""What a history leaves open: the network's outlook, cut into the periods of a horizon."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from corrgan.data.periods import days_apart
from corrgan.forecasting.design import PERIOD
from corrgan.forecasting.future import Future
from corrgan.forecasting.history import History, read_history
from corrgan.forecasting.mending import mended
from corrgan.forecasting.network import ForecastNetwork
from corrgan.forecasting.paths import Stretch
from corrgan.forecasting.periods import Events, Noise, Periods, draw_rows, normals
from corrgan.forecasting.portfolio import Exposure
from corrgan.matrix.entries import Array
from corrgan.matrix.threads import one_blas_thread
from corrgan.networks.devices import one_torch_thread
from corrgan.simulation.series import even_lengths

BLOCK_VALUES = 2**18
THREADED_ASSETS = 200  # from which reading a history gains from more than one core


class Prospect:
    """Its rows are in `units`, the history's volatilities, and have no `drift` yet."""

    def __init__(
        self, history: pd.DataFrame, horizon: int, drift: Array, network: ForecastNetwork
    ) -> None:
        self.dim, self.horizon, self.drift, self.network = len(drift), horizon, drift, network
        returns = mended(history, horizon) if network.design.mends else history.to_numpy()
        step = days_apart(history.index)
        self.lengths = even_lengths(horizon, -(-horizon // network.design.period(horizon, step)))
        self.leads = middles(self.lengths)
        self.wanted = torch.from_numpy(np.arange(self.lengths.max()) < self.lengths[:, None])
        self.block_size = max(1, BLOCK_VALUES // (self.dim * horizon + self.dim**2 // 8))
        reader = read_history if self.dim >= THREADED_ASSETS else one_blas_thread()(read_history)
        read, self.units = reader(returns, network.design)
        with torch.no_grad(), one_torch_thread():
            tensors = (torch.from_numpy(each[None].astype(np.float32)) for each in read)
            outlook = network(History(*tensors))
        # A fall takes weeks to unfold: a single day has two long tails.
        self.outlook = outlook._replace(
            leverage=outlook.leverage * min(1, horizon * max(step, 1) / PERIOD) ** 0.5
        )

    def future(self, noise: Noise) -> Future:
        return Future(self.network, self.outlook, noise)

    def events(self, noise: Noise, periods: int) -> Events:
        return Events.of(noise, periods, self.wanted.shape[1], self.dim)

    def exposure(self, periods: Periods, weights: Tensor) -> Exposure:
        return Exposure(self.outlook, periods, weights, self.wanted)

    def joined(self, rows: Tensor, span: slice = slice(None)) -> Tensor:
        """`(draw, period, row, asset)` as `(draw, row, asset)`, each period at its own length."""
        wanted = self.wanted[span]
        return rows.flatten(1, 2) if wanted.all() else rows[:, wanted]

    @torch.inference_mode()
    def stretches(self, draws: slice, rng: np.random.Generator) -> Iterator[tuple[Stretch, Tensor]]:
        """With their rows. Only a block of one draw needs more than one stretch."""
        noise = partial(normals, self.network.torch_stream(rng), 1, draws.stop - draws.start)
        future, (count, longest) = self.future(noise), self.wanted.shape
        step = max(12, BLOCK_VALUES // (self.dim * longest) + 1)
        for start in range(0, count, step):
            span = slice(start, min(count, start + step))
            periods = future.periods(self.leads[:, span])
            rows = draw_rows(self.outlook, periods, self.events(noise, span.stop - start), noise)
            yield Stretch(draws, span, periods), self.joined(rows[0], span)


def middles(lengths: NDArray[np.intp]) -> Tensor:
    return torch.from_numpy(lengths.cumsum() - lengths / 2).float()[None]
