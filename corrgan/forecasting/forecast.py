"""`corrgan.forecast`: a generator of the matrix that some assets will have next."""

import os
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from corrgan.arguments import Seed, random_stream, require_room, whole_number
from corrgan.data.panels import LONGEST_HORIZON, SHORTEST_HORIZON
from corrgan.errors import InputError, notify
from corrgan.forecasting.future import Future, expected_rows
from corrgan.forecasting.history import History, read_history
from corrgan.forecasting.inputs import checked_history
from corrgan.forecasting.network import ForecastNetwork
from corrgan.forecasting.paths import Paths, Stretch, over_cores
from corrgan.forecasting.periods import PERIOD, draw_rows
from corrgan.generators.base import MAX_SIZE, Fill, Generator
from corrgan.matrix.entries import Array, diagonal, gram
from corrgan.matrix.threads import one_blas_thread, worker_count
from corrgan.networks.checkpoints import Checkpoint, open_checkpoint
from corrgan.networks.devices import one_torch_thread
from corrgan.networks.layers import project_exactly
from corrgan.simulation.series import even_lengths
from corrgan.solvers.choice import FEWEST_CANDIDATES

MAX_MEASURED_VALUES = 2 * 10**8  # of the returns behind one matrix
BLOCK_VALUES = 2**18
CANDIDATE_VALUES = 2**24  # of the returns drawn for one matrix of `given`
THREADED_ASSETS = 200  # from which reading a history gains from more than one core
AVERAGED_PERIODS = 120  # at most, for the expected matrix
FLOOR = 1e-8  # on the expected matrix's eigenvalues, which exact twins would bring to 0
RARE = 1e-4  # of the drawn returns, which may lie below -100% without a notice

Block = tuple[slice, np.random.Generator]
Model = str | os.PathLike[str] | Checkpoint


class Forecast(Generator):
    """The law of what will be measured over the next `horizon` rows. `forecast` makes one.

    `history` is the table that it read: oldest first, on trading days, with NaN for gaps.
    `may_be_simple` says whether those may be simple returns, so that losses past -1 need a notice.
    """

    def __init__(self, history: pd.DataFrame, horizon: int, network: ForecastNetwork) -> None:
        super().__init__(history.shape[1])
        if not history.columns.equals(pd.RangeIndex(self.dim)):
            self.labels = [str(label) for label in history.columns]
        self.history, self.horizon, self._network = history, horizon, network
        self._owes_notice = horizon <= self.dim
        self.may_be_simple = bool(np.nanmin(history.to_numpy()) > -1)
        self._ruin_over_rare = 0.0  # over all draws, since a short chunk's share is mostly luck
        affordable = max(FEWEST_CANDIDATES, CANDIDATE_VALUES // (self.dim * horizon))
        self._most_candidates = min(self._most_candidates, affordable)
        self._lengths = even_lengths(horizon, -(-horizon // PERIOD))
        self._leads = _middles(self._lengths)
        reader = read_history if self.dim >= THREADED_ASSETS else one_blas_thread()(read_history)
        read, self._units = reader(history.to_numpy(), network.design)
        with torch.inference_mode(), one_torch_thread():
            tensors = (torch.from_numpy(each[None].astype(np.float32)) for each in read)
            self._outlook = network(History(*tensors))

    def expected(self) -> Any:
        """The best single estimate of the correlations ahead, which is positive definite.

        It is a DataFrame if the history had labels.
        """
        leads = _middles(even_lengths(self.horizon, min(len(self._lengths), AVERAGED_PERIODS)))
        with torch.inference_mode():
            rows = expected_rows(self._network, self._outlook, leads)[0]
        matrix = (1 - FLOOR) * gram(rows.double().numpy())
        diagonal(matrix)[...] = 1.0
        columns = self.history.columns
        return pd.DataFrame(matrix, columns, columns) if self.labels else matrix

    def paths(self, size: int, *, rng: Seed = None) -> Paths:
        """Draws of the returns ahead, with the noise-free matrices and volatilities behind them.

        With the same `size` and seed, `sample` gives the correlations of these very returns.
        """
        size = whole_number("size", size, 0, MAX_SIZE)
        shape = size, self.horizon, self.dim
        require_room(shape, "stream it with path_chunks() or `corrgan forecast --paths`")
        returns = np.empty(shape)

        def fill(block: Block) -> list[Stretch]:
            kept, done = [], 0
            for stretch, rows in self._stretches(*block):
                out = returns[stretch.draws, done : done + rows.shape[1]]
                np.multiply(rows.numpy(), self._units, out=out)
                kept.append(stretch)
                done += rows.shape[1]
            return kept

        parts = over_cores(fill, list(self._seeded_blocks(size, size, random_stream(rng))))
        stretches = [stretch for part in parts for stretch in part]
        self._note_ruin(returns)
        return Paths(
            returns, self._lengths.copy(), self.labels, self._outlook, self._units, stretches
        )

    def path_chunks(self, size: int, *, rng: Seed = None) -> Iterator[Array]:
        """The rows of `paths(size, rng=rng).returns`, one path after another, a few at a time."""
        size = whole_number("size", size, 0, MAX_SIZE)
        return map(
            self._note_ruin, self._row_chunks(self._seeded_blocks(size, size, random_stream(rng)))
        )

    def _title(self) -> str:
        return f"Forecast({self.dim:,} assets, horizon={self.horizon})"

    @property
    def _block_size(self) -> int:
        return max(1, BLOCK_VALUES // (self.dim * self.horizon + self.dim**2 // 8))

    def _draw(self, fill: Fill, count: int, total: int, stream: np.random.Generator) -> Array:
        if self.dim * self.horizon > MAX_MEASURED_VALUES:
            raise InputError(
                f"assets × horizon is past the limit of {MAX_MEASURED_VALUES:,} for a matrix; "
                "over so many rows, use expected() (--expected)"
            )
        if self._owes_notice:
            self._owes_notice = False
            notify(
                f"matrices of {self.dim:,} assets over {self.horizon:,} rows are singular, as "
                "measured ones are; expected() (--expected) is positive definite, and so are the "
                "truths behind them, paths(size).matrices"
            )
        with one_torch_thread():
            return super()._draw(fill, count, total, stream)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        parts = [rows for _, rows in self._stretches(slice(0, len(out)), rng)]
        out[...] = project_exactly(torch.cat(parts, dim=1).mT).numpy()

    def _note_ruin(self, returns: Array) -> Array:
        """Units are unknown, so a loss of over 100% may be a sound log return, and must stand."""
        if not self.may_be_simple:
            return returns
        self._ruin_over_rare += np.count_nonzero(returns < -1) - RARE * returns.size
        if self._ruin_over_rare > 0:
            self.may_be_simple = False
            notify(
                "some drawn returns lie below -1. That is sound for log returns; but if the "
                "history has simple ones, give numpy.log1p of it, or the paths cannot be compounded"
            )
        return returns

    def _row_chunks(self, blocks: Iterator[Block]) -> Iterator[Array]:
        def chunks(block: Block) -> Iterator[Array]:
            for _, rows in self._stretches(*block):
                yield rows.numpy().reshape(-1, self.dim) * self._units

        if self.dim * self.horizon > 16 * BLOCK_VALUES:  # too long to hold a path for each core
            rows = chain.from_iterable(map(chunks, blocks))
            while True:
                with one_torch_thread():  # never held while the caller has a chunk
                    chunk = next(rows, None)
                if chunk is None:
                    return
                yield chunk
        while batch := list(islice(blocks, 2 * worker_count())):
            yield from chain.from_iterable(over_cores(lambda block: list(chunks(block)), batch))

    @torch.inference_mode()
    def _stretches(
        self, draws: slice, rng: np.random.Generator
    ) -> Iterator[tuple[Stretch, Tensor]]:
        """Their `(draw, row, asset)` rows. Only a block of one draw needs more than one stretch."""
        network, longest = self._network, int(self._lengths.max())
        memory = network.design.daily_memory
        stream, count = network.torch_stream(rng), draws.stop - draws.start
        future = Future(network, self._outlook, count, stream)
        step = max(12, BLOCK_VALUES // (self.dim * longest) + 1)
        for start in range(0, len(self._lengths), step):
            span = slice(start, min(len(self._lengths), start + step))
            periods = future.periods(self._leads[:, span])
            rows = draw_rows(self._outlook, periods, longest, memory, stream)[0]
            wanted = np.arange(longest) < self._lengths[span, None]
            kept = rows.flatten(1, 2) if wanted.all() else rows[:, torch.from_numpy(wanted)]
            yield Stretch(draws, span, periods), kept


def forecast(
    returns: Any, *, horizon: int = 63, model: Model = "markets", allow_failed: bool = False
) -> Forecast:
    """A generator of the matrix that these assets will have over the next `horizon` rows.

    Args:
        returns: A time-by-asset DataFrame or array, oldest first, with NaN for gaps. Each asset
            may have its own units. Give log returns if you will compound the paths.
        model: A shipped model's name, or what `corrgan train model=forecast` wrote.
        allow_failed: Use a model that failed the check at the end of its training.
    """
    horizon = whole_number("horizon", horizon, SHORTEST_HORIZON, LONGEST_HORIZON)
    network = _network(model, allow_failed)
    return Forecast(checked_history(returns), horizon, network)


def _middles(lengths: NDArray[np.intp]) -> Tensor:
    return torch.from_numpy(lengths.cumsum() - lengths / 2).float()[None]


@cache
def _markets() -> Checkpoint:
    return open_checkpoint("markets")


def _network(model: Model, allow_failed: bool) -> ForecastNetwork:
    if not isinstance(model, Checkpoint):
        is_default = isinstance(model, str) and model == "markets"
        model = _markets() if is_default else open_checkpoint(model)
        model.record.require_fit(allow_failed)
    if not isinstance(model.network, ForecastNetwork):
        raise InputError(
            f"this {model.record.kind} model is no forecaster: corrgan.load opens it. Use "
            "markets, or train one with `corrgan train model=forecast`"
        )
    return model.network
