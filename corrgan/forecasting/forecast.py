"""`corrgan.forecast`: a generator of the matrix that some assets will have next."""

import copy
import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from corrgan.arguments import Seed, finite_number, random_stream, require_room, whole_number
from corrgan.data.panels import LONGEST_HORIZON
from corrgan.display import Facts
from corrgan.errors import InputError, notify
from corrgan.forecasting.future import covariance_rows, expected_rows
from corrgan.forecasting.inputs import checked_history, drift_of, weights_of
from corrgan.forecasting.network import ForecastNetwork
from corrgan.forecasting.paths import Paths, Stretch, over_cores
from corrgan.forecasting.prospect import BLOCK_VALUES, Prospect, middles
from corrgan.forecasting.risk import TAIL_DRAWS, Risk, risk_of
from corrgan.forecasting.scenario import MAX_SCENARIO_VALUES, Scenario
from corrgan.forecasting.steering import require_room_to_steer, steered_stretches
from corrgan.generators.base import MAX_SIZE, Conditioned, Fill, Generator
from corrgan.matrix.entries import Array, diagonal, gram, tidy
from corrgan.matrix.stacked import to_frame
from corrgan.matrix.threads import worker_count
from corrgan.networks.checkpoints import Checkpoint, open_checkpoint
from corrgan.networks.devices import one_torch_thread
from corrgan.networks.layers import project_exactly
from corrgan.simulation.series import even_lengths
from corrgan.solvers.choice import FEWEST_CANDIDATES
from corrgan.solvers.targets import Targets

FEWEST_MEASURED_ROWS = 3
MAX_MEASURED_VALUES = 2 * 10**8  # of the returns behind one matrix
CANDIDATE_VALUES = 2**24  # of the returns drawn for one matrix of `given`
AVERAGED_PERIODS = 120  # at most, for the expected matrix
AVERAGED_DRAWS = 500  # for what is expected under conditions
FLOOR = 1e-8  # on the expected matrix's eigenvalues, which exact twins would bring to 0
RARE = 1e-4  # of the drawn returns, which may lie below -100% without a notice
HIGHEST_LEVEL = 0.9999

Block = tuple[slice, np.random.Generator]
Model = str | os.PathLike[str] | Checkpoint


class Forecast(Generator):
    """The law of the next `horizon` rows, and of their matrix. `forecast` makes one.

    `history` is the table that it read: oldest first, on trading days, with NaN for gaps.
    `may_be_simple` says whether those may be simple returns, so that losses past -1 need a notice.
    """

    def __init__(
        self, history: pd.DataFrame, horizon: int, drift: Any, network: ForecastNetwork
    ) -> None:
        super().__init__(history.shape[1])
        if not history.columns.equals(pd.RangeIndex(self.dim)):
            self.labels = [str(label) for label in history.columns]
        self.history, self.horizon = history, horizon
        self._owes_notice = horizon <= self.dim
        self.may_be_simple = bool(np.nanmin(history.to_numpy()) > -1)
        self._ruin_over_rare = 0.0  # over all draws, since a short chunk's share is mostly luck
        affordable = max(FEWEST_CANDIDATES, CANDIDATE_VALUES // (self.dim * horizon))
        self._most_candidates = min(self._most_candidates, affordable)
        drift = drift_of(drift, history, self.labels)
        self._prospect = Prospect(history, horizon, drift, network)
        self._scenario: Scenario | None = None
        self._steering: Conditioned | None = None

    def given(self, *, portfolio: Any = None, total: Any = None, **targets: Any) -> "Forecast":
        """The futures in which a portfolio's returns add up to `total`, or that meet `targets`.

        `portfolio` has a weight for each asset, or maps some assets to theirs, or is one asset's
        label. The `targets` are those of any generator's `given`. Each path then has exactly such
        a matrix, and its assets keep their volatilities, and in a scenario their sums. That takes
        more rows than assets.
        """
        ahead: Any = self
        if portfolio is not None or total is not None:
            if portfolio is None or total is None:
                raise InputError("a scenario needs both portfolio and total")
            if self._scenario or self._steering:
                raise InputError("a forecast takes one portfolio's total, before any other target")
            weights, ahead = weights_of(portfolio, self.dim, self.labels), copy.copy(self)
            with one_torch_thread():
                ahead._scenario = Scenario(self._prospect, weights, finite_number("total", total))
                ahead._scenario.note_beyond()
        return Generator.given(ahead, **targets)  # type: ignore[return-value]

    def expected(self) -> Any:
        """The best single estimate of the correlations ahead, which is positive definite.

        It is a DataFrame if the history had labels. After `given`, it is the mean of 500 draws.
        """
        if self._scenario or self._steering:
            total = sum(each.sum(axis=0) for each in self._quietly()._averaged())
            matrix = tidy(np.divide(total, AVERAGED_DRAWS))
        else:
            matrix = (1 - FLOOR) * gram(self._in_closed_form(expected_rows))
            diagonal(matrix)[...] = 1.0
        return self._labelled(matrix)

    def volatilities(self) -> Any:
        """Each asset's std for one row, over the horizon: the roots of `covariance`'s diagonal."""
        sizes = np.linalg.norm(self._covariance_rows(), axis=1)
        return pd.Series(sizes, self.history.columns) if self.labels else sizes

    def covariance(self) -> Any:
        """Of one row, over the horizon, in the history's units. It is trained for portfolios."""
        rows = self._covariance_rows()
        matrix = rows @ rows.T
        return self._labelled(np.where(np.eye(self.dim), matrix, (1 - FLOOR) * matrix))

    def risk(self, weights: Any, *, level: float = 0.99, rng: Seed = None) -> Risk:
        """Of the weighted sum of returns over the horizon. `weights` are as `given`'s portfolio.

        It is as precise as if 200 plain paths lay beyond the value at risk. For speed, a row's
        many shocks are drawn as one of the same variance and kurtosis, which can move a 99% figure
        by 3%. After `given` it draws whole paths, which is far slower.
        """
        weights, stream = weights_of(weights, self.dim, self.labels), random_stream(rng)
        level = finite_number("level", level, 0.5, HIGHEST_LEVEL)
        if self._scenario or self._steering or self.dim * self.horizon > MAX_SCENARIO_VALUES:
            size = round(TAIL_DRAWS / (1 - level))
            rows = [each @ weights for each in self._quietly().path_chunks(size, rng=stream)]
            sums = np.concatenate(rows).reshape(1, size, -1).sum(axis=-1)
            return Risk.of(sums, np.ones(size), level)
        with one_torch_thread():
            return risk_of(self._prospect, weights, level, stream)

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
                self._in_units(rows, out)
                kept.append(stretch)
                done += rows.shape[1]
            return kept

        parts = over_cores(fill, list(self._seeded_blocks(size, size, random_stream(rng))))
        stretches = [stretch for part in parts for stretch in part]
        self._note_ruin(returns)
        prospect = self._prospect
        lengths = prospect.lengths.copy()
        return Paths(returns, lengths, self.labels, prospect.outlook, prospect.units, stretches)

    def path_chunks(self, size: int, *, rng: Seed = None) -> Iterator[Array]:
        """The rows of `paths(size, rng=rng).returns`, one path after another, a few at a time."""
        size = whole_number("size", size, 0, MAX_SIZE)
        return map(
            self._note_ruin, self._row_chunks(self._seeded_blocks(size, size, random_stream(rng)))
        )

    def _frame_labels(self) -> Any:
        return self.history.columns if self.labels else None

    def _title(self) -> str:
        return f"Forecast({self.dim:,} assets, horizon={self.horizon})"

    def _facts(self) -> Facts:
        if self._steering:
            return self._steering._facts()
        scenario = self._scenario and [
            ("given", f"a portfolio's total of {self._scenario.total:g}")
        ]
        return [*super()._facts(), *(scenario or [])]

    @property
    def _block_size(self) -> int:
        return self._prospect.block_size

    def _given(self, targets: Targets | None, covariates: Any, candidates: int | None) -> Generator:
        steer = self._steering._given if self._steering else super()._given
        if not isinstance(steering := steer(targets, covariates, candidates), Conditioned):
            return steering
        ahead = copy.copy(self)
        ahead._steering = steering
        return ahead

    def _quietly(self) -> "Forecast":
        """For draws that the user never sees."""
        ahead = copy.copy(self)
        ahead._owes_notice = ahead.may_be_simple = False
        return ahead

    def _averaged(self) -> Iterator[Array]:
        """Measured matrices or, over too few rows for those, the truths behind them."""
        if self.horizon >= FEWEST_MEASURED_ROWS:
            return self.chunks(AVERAGED_DRAWS, rng=0)
        blocks = self._seeded_blocks(AVERAGED_DRAWS, AVERAGED_DRAWS, random_stream(0))
        return (self.paths(at.stop - at.start, rng=rng).matrices[:, 0] for at, rng in blocks)

    def _labelled(self, matrix: Array) -> Any:
        return to_frame(matrix, self.history.columns) if self.labels else matrix

    def _covariance_rows(self) -> Array:
        if self._scenario or self._steering:
            raise InputError("after given, take the volatilities and covariance from its paths")
        return self._in_closed_form(covariance_rows) * self._prospect.units[:, None]

    def _in_closed_form(self, estimate: Any) -> Array:
        prospect = self._prospect
        leads = middles(even_lengths(self.horizon, min(len(prospect.lengths), AVERAGED_PERIODS)))
        with torch.inference_mode():
            return estimate(prospect.network, prospect.outlook, leads)[0].double().numpy()

    def _in_units(self, rows: Tensor, out: Array | None = None) -> Array:
        returns = np.multiply(rows.numpy(), self._prospect.units, out=out)
        if self._prospect.drift.any():
            returns += self._prospect.drift
        return returns

    def _draw(self, fill: Fill, count: int, total: int, stream: np.random.Generator) -> Array:
        if self.horizon < FEWEST_MEASURED_ROWS:
            raise InputError(
                f"a matrix is measured on {FEWEST_MEASURED_ROWS} rows or more; over fewer, use "
                "expected() (--expected) or paths (--paths)"
            )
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
        if self._steering:
            self._steering._fill(out, rng)
            return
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
                yield self._in_units(rows).reshape(-1, self.dim)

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

    def _stretches(
        self, draws: slice, rng: np.random.Generator
    ) -> Iterable[tuple[Stretch, Tensor]]:
        unsteered = (self._scenario or self._prospect).stretches
        if not self._steering:
            return unsteered(draws, rng)
        require_room_to_steer(self.dim, self.horizon)
        return steered_stretches(self._steering, unsteered, draws, rng, bool(self._scenario))


def forecast(
    returns: Any,
    *,
    horizon: int = 63,
    drift: Any = 0.0,
    model: Model = "markets",
    allow_failed: bool = False,
) -> Forecast:
    """A generator of the matrix that these assets will have over the next `horizon` rows.

    Args:
        returns: A time-by-asset DataFrame or array, oldest first, with NaN for gaps. Each asset
            may have its own units. Give log returns if you will compound the paths.
        drift: The mean return of a row: a number, one for each asset, or "history" for theirs.
        model: A shipped model's name, or what `corrgan train model=forecast` wrote.
        allow_failed: Use a model that failed the check at the end of its training: its 90% bands
            held under 60% of the entries, or it erred 1.25 times as much as the history's matrix.

    Each asset needs 20 returns that differ, and a return counts as at most 20 typical moves. Rows
    over ten years old hardly count. A peg's start takes 21 rows to be seen, and its end 3 rows
    that are 24 times as large; a rate that never moves counts as a gap. With weekly or monthly
    dates, or a horizon under 21, volatility changes every 4 rows, and otherwise every 21.
    """
    horizon = whole_number("horizon", horizon, 1, LONGEST_HORIZON)
    with torch.inference_mode(False):  # risks and scenarios need gradients, whatever the caller's
        network = _network(model, allow_failed)
        return Forecast(checked_history(returns), horizon, drift, network)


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
    is_frozen = not model.network.skew.requires_grad  # freezing takes longer than running it
    return model.network if is_frozen else model.network.requires_grad_(False)
