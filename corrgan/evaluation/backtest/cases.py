"""The cases of a backtest: a date, some assets, their history up to it, and what came."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.arguments import require_room, whole_number
from corrgan.data.closures import on_trading_days
from corrgan.data.estimators import constant
from corrgan.data.gaps import filled
from corrgan.data.panels import (
    FEWEST_ROWS,
    SHORTEST_HORIZON,
    Panel,
    load_panels,
    usable_columns,
)
from corrgan.errors import InputError, held_notices
from corrgan.matrix.entries import Array

CASES, HISTORY, DRAWS, DIM = 200, 756, 100, 30
FEWEST_DRAWS = 20  # for a 90% band
MAX_CASES, MAX_DRAWS, MAX_CASE_DIM = 100_000, 10_000, 500
PRESENT = 0.9  # the share of a history's or an outcome's rows that an asset must have
WORKING_COPIES = 4


def load_panel(data: dict[str, Any]) -> Panel:
    """The keys are those of `configs/data`."""
    panels = load_panels(**data)
    if len(panels) > 1:
        raise InputError(f"a backtest takes one panel, not {len(panels)}; run one for each")
    return panels[0]


@dataclass(frozen=True)
class Plan:
    horizon: int
    history: int
    cases: int
    draws: int
    dim: int
    seed: int

    @classmethod
    def of(
        cls,
        panel: Panel,
        horizon: int,
        *,
        history: int | None = None,
        cases: int | None = None,
        draws: int | None = None,
        dim: int | None = None,
        seed: int = 0,
    ) -> "Plan":
        def setting(name: str, value: int | None, default: int, *limits: int) -> int:
            return whole_number(name, default if value is None else value, *limits)

        rows, width = len(panel.returns), panel.raw.frame.shape[1]
        if width < 2:
            raise InputError("a backtest needs 2 assets or more, one in each column")
        if history is None and (before := panel.first or rows // 2) < FEWEST_ROWS:
            raise InputError(
                f"only {before:,} of the {rows:,} rows precede the first forecast, which needs "
                f"{FEWEST_ROWS}; give more rows, or a later data.holdout"
            )
        plan = cls(
            whole_number("horizon", horizon, SHORTEST_HORIZON),
            setting("history", history, min(HISTORY, panel.first or rows // 2), FEWEST_ROWS),
            setting("cases", cases, CASES, 1, MAX_CASES),
            setting("draws", draws, DRAWS, FEWEST_DRAWS, MAX_DRAWS),
            setting("data.dim", dim, min(DIM, width), 2, min(MAX_CASE_DIM, width)),
            whole_number("seed", seed, 0, 2**63),
        )
        if 0 < panel.first < plan.history:
            raise InputError(
                f"history is {plan.history:,}, but only {panel.first:,} rows precede data.holdout"
            )
        if (left := rows - max(panel.first, plan.history)) < plan.horizon:
            raise InputError(
                f"horizon is {plan.horizon:,}, but only {max(left, 0):,} of the {rows:,} rows "
                "follow the first history; shorten horizon or history, or move data.holdout"
            )
        # Or else the draws' mean matrix is singular, and its minimum-variance portfolio arbitrary.
        if plan.draws < (needed := math.ceil(2 * plan.dim / (plan.horizon - 1))):
            raise InputError(
                f"{plan.dim} assets over {plan.horizon} rows need draws={needed} or more, for a "
                "mean matrix that can be inverted"
            )
        shape = WORKING_COPIES * plan.draws, max(plan.horizon, plan.dim), plan.dim
        require_room(shape, "lower draws, horizon or data.dim")
        return plan

    def draws_subsets(self, panel: Panel) -> bool:
        return self.dim < panel.raw.frame.shape[1]

    def moments(self, panel: Panel) -> list[int]:
        """The rows that have passed at each case. A date comes twice only for other assets."""
        first, last = max(panel.first, self.history), len(panel.returns) - self.horizon
        spread = np.linspace(first, last, self.cases).astype(int)
        return (spread if self.draws_subsets(panel) else np.unique(spread)).tolist()


class Case(NamedTuple):
    """Forecasters get `history` alone, with its gaps filled alike for all of them.

    `outcome` is what came, in the scored `rows` of `assets`.
    """

    now: int
    history: pd.DataFrame
    outcome: Array
    rows: NDArray[np.bool_]
    assets: NDArray[np.bool_]

    def scored(self, futures: Array) -> Array:
        return futures[:, self.rows][..., self.assets]


def case_at(panel: Panel, now: int, plan: Plan, rng: np.random.Generator) -> Case:
    history = _history(panel, now, plan, rng)
    if history.shape[1] < 2:
        raise InputError("fewer than 2 assets had enough history")
    came = panel.after(now, history.columns, plan.horizon)
    assets = np.isfinite(came).mean(axis=0) >= PRESENT
    rows = np.isfinite(came[:, assets].sum(axis=1))
    if rows.sum() < SHORTEST_HORIZON:
        raise InputError(f"fewer than {SHORTEST_HORIZON} of the rows that came are complete")
    assets &= ~constant(came[rows].T)
    if assets.sum() < 2:
        raise InputError("fewer than 2 assets went on trading")
    return Case(now, history, came[rows][:, assets], rows, assets)


def _history(panel: Panel, now: int, plan: Plan, rng: np.random.Generator) -> pd.DataFrame:
    listed = panel.listed(now)
    if plan.draws_subsets(panel):
        listed = listed[rng.permutation(len(listed))]
    # Cleaning the whole of a wide panel at every date would cost more than the forecasts.
    for pool in listed[: 2 * plan.dim], listed:
        past = panel.history(now, plan.history, pool)
        values = past.to_numpy(dtype=float)
        usable = usable_columns(values) & (np.isfinite(values).sum(axis=0) >= PRESENT * len(past))
        if usable.sum() >= plan.dim or len(pool) == len(listed):
            break
    with held_notices():  # these may share more closures
        return filled(on_trading_days(past.iloc[:, np.flatnonzero(usable)[: plan.dim]]))
