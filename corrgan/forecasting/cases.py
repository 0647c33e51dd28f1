"""Training cases: a date, some assets, their history up to it, and two stretches of what came."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from corrgan.data.panels import FEWEST_ROWS, Panel, usable_columns
from corrgan.errors import InputError
from corrgan.forecasting.design import PERIOD, ForecastDesign
from corrgan.forecasting.history import History, read_history
from corrgan.matrix.entries import Array, gram
from corrgan.matrix.threads import one_blas_thread

# Each size with its share of the cases. Large ones are dear, and hold more to learn from.
SIZES = {2: 2, 4: 4, 8: 10, 14: 12, 20: 18, 30: 34, 50: 12, 100: 6, 200: 2}
CASES_PER_DATE = 6
STRETCH = 3 * PERIOD
FARTHEST = 2520
WEEK = 5


class Cases(NamedTuple):
    """Cases of one size."""

    history: History
    outcome: Tensor  # (case, stretch, row, asset), in the history's volatilities
    volatilities: Tensor  # as shares of their sum
    hedge: Tensor  # the least-variance portfolio of the last year
    gap: Tensor  # rows between the two stretches

    @property
    def dim(self) -> int:
        return self.outcome.shape[-1]

    def take(self, chosen: Tensor | slice) -> "Cases":
        history = History(*(each[chosen] for each in self.history))
        return Cases(history, *(each[chosen] for each in self[1:]))


@one_blas_thread()
def draw_cases(
    panels: Sequence[Panel],
    shares: Sequence[float] | None,
    count: int,
    design: ForecastDesign,
    rng: np.random.Generator,
) -> list[Cases]:
    """About `count` cases, grouped by size."""
    found = defaultdict(list)
    chances = np.divide(shares, sum(shares)) if shares else None
    for number in rng.choice(len(panels), -(-count // CASES_PER_DATE), p=chances):
        for history, outcome, gap in _cases_at_one_date(panels[number], rng):
            read, units = read_history(history, design)
            values = (*read, outcome / units, units / units.sum(), _hedge(history), gap)
            found[history.shape[1]].append([np.asarray(each, np.float32) for each in values])
    if not found:
        raise InputError("no date has two assets that were trading in the rows before it")
    groups = []
    for size in sorted(found):
        columns = zip(*found.pop(size), strict=True)
        *past, came, volatilities, hedges, gaps = (torch.from_numpy(np.stack(x)) for x in columns)
        groups.append(Cases(History(*past), came, volatilities, hedges, gaps))
    return groups


def _cases_at_one_date(
    panel: Panel, rng: np.random.Generator
) -> Iterator[tuple[Array, Array, int]]:
    total = len(panel.returns)
    # Some cases add up weeks, which teaches the network faster change than any daily panel has.
    step = WEEK if total - panel.first > 8 * WEEK * STRETCH and rng.random() < 0.1 else 1
    reach = int(np.clip(756 * rng.lognormal(-0.2, 0.9), FEWEST_ROWS, 3000))
    latest = total - 2 * step * STRETCH
    now = int(rng.integers(max(panel.first, min(step * min(reach, 252), latest)), latest + 1))
    shares = np.array(list(SIZES.values())) / sum(SIZES.values())
    sizes = rng.choice(list(SIZES), CASES_PER_DATE, p=shares)
    columns = rng.permutation(panel.listed(now))[: max(2 * sizes.max(), 80)]
    past = panel.history(now, step * reach, columns)
    values = _added(past.to_numpy(), step)
    usable = usable_columns(values)
    values, future = values[:, usable], panel.after(now, past.columns[usable])
    future = _added(future[: len(future) // step * step], step)
    possible = [size for size in SIZES if size <= values.shape[1]]
    if not possible or len(values) < FEWEST_ROWS:
        return
    for size in sizes:
        room = min(FARTHEST, len(future) - 2 * STRETCH)
        gap = int(room ** rng.uniform(0.4, 1)) if rng.random() < 0.5 else 0
        stretches = future[np.r_[:STRETCH, STRETCH + gap : 2 * STRETCH + gap]]
        rows = np.r_[values, stretches]
        size = size if size in possible else rng.choice(possible[-2:])
        chosen = rows[:, rng.choice(rows.shape[1], size, replace=False)]
        if rng.random() < 0.25:
            _swap_in_baskets(chosen, rows, len(values), rng)
        yield chosen[: len(values)], chosen[len(values) :].reshape(2, STRETCH, size), gap


def _hedge(history: Array) -> Array:
    matrix = gram(np.nan_to_num(history[-252:].T))
    weights = np.linalg.solve(matrix + 0.1 * np.eye(len(matrix)), np.ones(len(matrix)))
    return weights / weights.sum()


def _added(rows: Array, step: int) -> Array:
    return rows[len(rows) % step :].reshape(len(rows) // step, step, rows.shape[1]).sum(axis=1)


def _swap_in_baskets(chosen: Array, rows: Array, known: int, rng: np.random.Generator) -> None:
    """Turn some assets into funds, hedges and near twins, which panels of stocks lack."""
    scaled = np.nan_to_num(rows / np.nanstd(rows[:known], axis=0))
    size, count = chosen.shape[1], rows.shape[1]
    for asset in rng.choice(size, rng.integers(1, size + 1), replace=False):
        members = rng.choice(count, min(count, rng.choice([2, 4, 8, 16])), replace=False)
        weights = rng.random(len(members))
        kind = rng.random()
        basket = scaled[:, members] @ (weights - 0.5 * (kind < 0.25)) / weights.sum()
        if kind > 0.85:
            twin = chosen[:, asset - 1]
            basket = twin / np.nanstd(twin[:known]) + rng.uniform(0.05, 0.6) * scaled[:, members[0]]
        basket *= np.nanstd(chosen[:known, asset]) / np.nanstd(basket[:known])
        chosen[:, asset] = basket if rng.random() < 0.85 else -basket
