"""A long table of returns whose past can be seen as it was at any of its dates."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.data.closures import on_trading_days, without_days_of_rest
from corrgan.data.configured import configured_recordings
from corrgan.data.preparation import among_many, between, prepared
from corrgan.data.sources import Source
from corrgan.data.split import fingerprint, period_of, row_cut
from corrgan.errors import InputError, about, held_notices
from corrgan.io.options import FINANCIAL, Options, Recording
from corrgan.matrix.entries import Array

FEWEST_ROWS = 60
SHORTEST_HORIZON, LONGEST_HORIZON = 5, 10**6
FEWEST_VALUES = 20  # of one asset, such as a late listing
RECENT_ROWS = 21
_ABSURD = 1e30
_FOR_MATRICES = {"dim": None, "window": None, "estimator": None, "covariates": None, "fill": True}


@dataclass(frozen=True)
class Panel:
    """`returns` is `raw` cleaned with hindsight, so it gives outcomes and never a history.

    `now` is always a number of its rows, those that have passed.
    """

    raw: Recording
    options: Options
    returns: pd.DataFrame
    first: int = 0  # the earliest `now` that may be forecast from: the start of a holdout

    @classmethod
    def of(cls, raw: Recording, options: Options) -> "Panel":
        raw = among_many(raw)
        returns = on_trading_days(prepared(raw, options).frame)
        if (returns.abs() > _ABSURD).any(axis=None):
            raise InputError("some values are far too large for returns; leave clean unset")
        if raw.kind == "prices" and options.sampling:
            # Or a history of coins alone would run to Sunday, into an outcome that began on Friday.
            with held_notices():
                prices = without_days_of_rest(between(raw.frame, options), options.clean)
            raw = replace(raw, frame=prices)
        return cls(raw, options, returns)

    def listed(self, now: int) -> pd.Index:
        """The columns that had a value lately."""
        recent = self.raw.frame.loc[: self.returns.index[now - 1]].iloc[-RECENT_ROWS:]
        return recent.columns[~np.isnan(recent.to_numpy()).all(axis=0)]

    def history(self, now: int, length: int, columns: pd.Index) -> pd.DataFrame:
        """Up to `length` rows of these columns, cleaned with nothing that came later.

        They rest on the weekends on which the whole panel does, as their outcome will.
        """
        dates = self.returns.index
        # A period's last price may lie before its date.
        first = now - length - (2 if self.options.sampling else 1)
        start = dates[first] if first >= 0 else None
        rows = self.raw.frame.loc[start : dates[now - 1]]
        try:
            with held_notices():
                past = prepared(replace(self.raw, frame=rows[columns]), self.options)
                return on_trading_days(past.frame, dates).tail(length)
        except InputError:  # nothing among them was sound at the time
            return self.returns.iloc[:now, :0]

    def after(self, now: int, columns: pd.Index, length: int | None = None) -> Array:
        return self.returns.iloc[now:].iloc[:length].reindex(columns=columns).to_numpy()


class PanelSplit(NamedTuple):
    """`description` says which dates each part holds, and names no file or asset."""

    training: Panel
    held_out: Panel | None
    description: dict[str, Any]

    @classmethod
    def of(cls, panel: Panel) -> "PanelSplit":
        """The rows before a holdout are cleaned again, without it."""
        training, held_out = panel, None
        if panel.first:
            before = panel.raw.frame.loc[: panel.returns.index[panel.first - 1]]
            with held_notices():  # they have been given
                training = Panel.of(replace(panel.raw, frame=before), panel.options)
            held_out = panel
        description = {
            "assets": panel.returns.shape[1],
            "training": period_of(training.returns),
            "held_out": period_of(panel.returns.iloc[panel.first :]) if held_out else None,
            "fingerprint": fingerprint([panel.returns.to_numpy()]),
        }
        return cls(training, held_out, description)


def load_panels(
    *,
    path: Any = None,
    holdout: Any = None,
    tickers: Any = None,
    cache: Source | None = None,
    **options: Any,
) -> list[Panel]:
    """The keys are those of `configs/data`. `path` may be a list, and `holdout` one for each."""
    for name, default in _FOR_MATRICES.items():
        if options.pop(name, default) != default:
            raise InputError(f"data.{name} does not apply to forecasts; leave it unset")
    if options.get("kind") not in FINANCIAL:
        raise InputError("forecasts are of prices or returns; use data=finance or data=yahoo")
    chosen, paths = Options.checked(**options), path if isinstance(path, list) else [path]
    holdouts = holdout if isinstance(holdout, list) else [holdout] * len(paths)
    if not paths or len(holdouts) != len(paths):
        raise InputError("data.holdout must be one date or share, or one for each of data.path")
    panels = []
    for each, cut in zip(paths, holdouts, strict=True):
        for raw in configured_recordings(each, tickers, cache, chosen):
            with about(raw.name, notices=True):
                panel = Panel.of(raw, chosen)
                panels.append(replace(panel, first=row_cut(panel.returns, cut)) if cut else panel)
    return panels


def usable_columns(history: Array) -> NDArray[np.bool_]:
    """Those that have moved often enough for a forecast, and still do."""
    moving = np.nan_to_num(history) != 0
    return (moving.sum(axis=0) >= FEWEST_VALUES) & moving[-RECENT_ROWS:].any(axis=0)
