"""Columns whose days begin on the evening before, as Tokyo's do in UTC, or currencies' in New York.

A stamp late in the day may be its close, or the start of the next day. A reading under which a
column moves with the others' tomorrow, and not with their today, is ruled out.
"""

import numpy as np
import pandas as pd

from corrgan.data.periods import days_apart
from corrgan.errors import notify_about
from corrgan.matrix.entries import Array

_ROWS_SEEN = 2000
_CLEAR = 3.5  # standard errors
_FRIDAY, _SATURDAY, _SUNDAY = 4, 5, 6
_DAY = pd.Timedelta(days=1)


def on_shared_days(frame: pd.DataFrame, kind: str, zoned: bool) -> pd.DataFrame:
    """Dates that never had a time zone are only moved to fit the other columns' calendar."""
    index = frame.index
    if not isinstance(index, pd.DatetimeIndex) or min(frame.shape) < 2:
        return frame
    recent = frame.iloc[-_ROWS_SEEN:]
    days = recent.index.day_of_week
    if not recent.index.is_normalized or (_SUNDAY not in days and days_apart(recent.index) < 5):
        return frame
    may_differ = zoned or recent.isna().any(axis=None)
    if not may_differ or not (early := _early(recent, kind, zoned)).any():
        return frame
    notify_about(
        "took each time for the start of the next day, with which the values move, in",
        frame.columns[early],
    )
    parts = [frame.loc[:, early].shift(freq=_DAY), frame.loc[:, ~early]]
    return pd.concat([part.dropna(how="all") for part in parts], axis=1, sort=True)[frame.columns]


@np.errstate(all="ignore")
def _early(frame: pd.DataFrame, kind: str, zoned: bool) -> np.ndarray:
    if kind == "prices":
        frame = np.log(frame.ffill()).diff().where(frame.notna())
    ranks = frame.rank()
    scores = (ranks - ranks.mean()) / ranks.std()
    today, tomorrow = scores.to_numpy(), scores.reindex(scores.index + _DAY).to_numpy()
    # Left as it is, a month's last day would go with the others' first day of that month.
    same, shared = _links(today, scores.ffill(limit=1).to_numpy())[0], _links(today, today)[1]
    ahead, met = _links(today, tomorrow)
    # What trades from Monday to Friday is dated rightly, though it may well lead other markets.
    counts = frame.notna().groupby(frame.index.day_of_week).sum().reindex(range(7), fill_value=0)
    weekdays = counts.loc[_FRIDAY] > 10 * counts.loc[_SATURDAY]
    leads = (met > (0.9 if zoned else 1.1) * shared) & ((ahead - same) * np.sqrt(met) > _CLEAR)
    if zoned:  # weeks or months that meet only a day later need no more proof
        leads |= (met > 2 * shared) & (ahead > same)
    early = leads.any(axis=1) & ~weekdays.to_numpy()
    if not early.any() or early.all():
        return np.zeros_like(early)
    # The others go with the side whose dates and moves they share.
    likeness = same + shared / shared.diagonal().clip(1)[:, None]
    early |= likeness[:, early].mean(axis=1) > likeness[:, ~early].mean(axis=1) + 0.1
    across = np.ix_(early, ~early)
    return early & (ahead[across].sum() > same[across].sum())


def _links(first: Array, second: Array) -> tuple[Array, Array]:
    """For each pair of columns, the size of their correlation, and the rows that they share."""
    counts = np.isfinite(first).T.astype(float) @ np.isfinite(second)
    return np.abs(np.nan_to_num(first).T @ np.nan_to_num(second)) / counts.clip(1), counts
