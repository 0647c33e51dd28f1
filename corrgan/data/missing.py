"""The policy for missing values: rows that every variable has, among variables long enough."""

import numpy as np
import pandas as pd

from corrgan.errors import InputError, notify, notify_about


def long_columns(present: pd.DataFrame) -> pd.Index:
    """The columns to keep. Short ones go only if they would cost the rest half of their history."""
    counts = present.sum()
    usable, counts = present.loc[:, counts > 0], counts[counts > 0]
    half = counts.quantile(0.5, interpolation="higher") / 2
    short = counts < half
    if usable.all(axis=1).sum() >= half or (~short).sum() < 2:
        return usable.columns
    notify_about("left out columns too short to share most of the history", counts.index[short])
    return counts.index[~short]


def complete_rows(frame: pd.DataFrame, way_out: str) -> pd.DataFrame:
    present = frame.notna().to_numpy()
    complete = present.all(axis=1)
    if complete.sum() < max(2, np.median(present.sum(axis=0)) / 10):
        raise InputError(
            f"only {complete.sum():,} of {len(frame):,} rows have no missing value; {way_out}"
        )
    if lost := present.any(axis=1).sum() - complete.sum():
        notify(f"left out {lost:,} of {len(frame):,} rows, in which some value is missing")
    return frame if complete.all() else frame[complete]


def without_infinities(frame: pd.DataFrame) -> pd.DataFrame:
    infinite = np.isinf(frame.to_numpy())
    notify_about("took infinite values as missing in", frame.columns[infinite.any(axis=0)])
    return frame.mask(infinite) if infinite.any() else frame
