"""Which variables, rows and window length a model learns from."""

from typing import Any

import numpy as np
import pandas as pd

from corrgan.data.closures import holidays
from corrgan.data.gaps import complete_rows, filled, long_columns
from corrgan.data.periods import days_apart
from corrgan.data.population import Population
from corrgan.data.screen import Mask
from corrgan.data.split import row_cut
from corrgan.data.windows import Timeline
from corrgan.errors import InputError, about, notify, notify_about
from corrgan.io.alignment import with_same_variables
from corrgan.io.options import FINANCIAL, Recording

Frames = list[pd.DataFrame]

_WAY_OUT = "set data.dim to learn from random subsets"
_SMALL_LOSS = 0.05  # of the rows or windows, which is better borne than made up for
_MOST_SIMULATED = 0.2  # of a column; each holiday costs two returns
_ENOUGH_SUBJECTS = 20
_PROBED_MATRICES, _PROBED_DIM = 5, 2000
_SINGULAR = 1e-4  # a smallest eigenvalue that only rounding or a filter's leak keeps from zero


def default_window(recordings: list[Recording], holdout: Any) -> int | str:
    """A year of days, two of weeks or five of months; else whole recordings, if there are many."""
    if recordings[0].kind in FINANCIAL:
        days = days_apart(recordings[0].frame.index)
        return 252 if days < 5 else 104 if days < 20 else 60
    if len(recordings) >= _ENOUGH_SUBJECTS:
        return "whole"
    window = int(np.clip(np.median([len(part.frame) for part in recordings]) // 3, 10, 500))
    if holdout and len(recordings) == 1:
        held_out = len(recordings[0].frame) - row_cut(recordings[0].frame, holdout)
        window = window if window <= held_out else max(held_out // 2, 10)
    notify(
        f"learning from windows of {window} samples; "
        "window= in Python, or data.window in a command, sets another length"
    )
    return window


def default_dim(recordings: list[Recording]) -> int:
    """As many variables as every recording has, so that an anonymous model learns from them all."""
    counts = [int(part.frame.notna().any().sum()) for part in recordings]
    dim = min((count for count in counts if count >= 2), default=2)
    if dim < max(counts):
        notify(
            f"the recordings have {dim:,} to {max(counts):,} variables, so each matrix takes "
            f"{dim:,} of them at random; data.dim sets another number"
        )
    return dim


def default_estimator(pearson: Population) -> str:
    """Filtered signals, and windows shorter than they are wide, need shrinkage for full rank."""
    if pearson.dim < (pearson.window or 0):
        probed = pearson.sample(_PROBED_MATRICES, rng=0, dim=min(pearson.dim, _PROBED_DIM))
        if np.median(np.linalg.eigvalsh(probed)[:, 0]) > _SINGULAR:
            return "pearson"
    notify(
        "these signals' plain correlation matrices are singular, so they are shrunk by OAS; "
        "data.estimator=pearson keeps them as they are"
    )
    return "oas"


def labelled_frames(recordings: list[Recording], fill: bool, wanted: list[str] | None) -> Frames:
    """The usable rows of the `wanted` variables, or of those that share most of the history."""
    recordings = with_same_variables(recordings)
    present = pd.concat([part.frame.notna() for part in recordings])
    has_wanted = wanted and set(wanted) <= set(present.columns)
    kept = _two_or_more(pd.Index(wanted) if has_wanted else long_columns(present))
    frames = []
    for part in recordings:
        frame = part.frame[kept]
        sound = frame.dropna(axis=1, how="all")
        with about(part.name, notices=len(recordings) > 1):
            # A recording that lacks a variable keeps its place, but gives no windows.
            frames.append(frame if sound.empty else frame.loc[_usable_rows(sound, fill).index])
    return frames


def anonymous_frames(recordings: list[Recording]) -> Frames:
    """Tables of one width. Their labels need not agree, as with each session's own neurons."""
    frames = [part.frame.dropna(how="all") for part in recordings]
    if len(widths := {frame.shape[1] for frame in frames}) == 1:
        return frames
    return [pd.DataFrame(f.to_numpy(), f.index).reindex(columns=range(max(widths))) for f in frames]


def without_gaps(periods: Frames, all_wanted: bool) -> Frames:
    """The training period filled from its own data alone, and a held-out one's complete rows."""
    if not any(period.isna().any(axis=None) for period in periods):
        return periods
    kept = periods[0].columns
    for period in periods:
        present = period[kept].notna()
        notify_about("left out columns that one side of the holdout lacks", kept[~present.any()])
        kept = _two_or_more(kept[present.any()] if all_wanted else long_columns(present))
    training, *held_out = (period[kept] for period in periods)
    return [_simulated(training, training.isna()), *(complete_rows(p, _WAY_OUT) for p in held_out)]


def without_short_gaps(period: pd.DataFrame, window: int | None) -> pd.DataFrame:
    """A window takes only complete columns, so one holiday or halt would cost an asset a year."""
    missing = period.isna().to_numpy()
    short, counts = holidays(missing), (~missing).sum(axis=0)
    short &= short.sum(axis=0) <= _MOST_SIMULATED * counts
    if (short[1:] > short[:-1]).sum() * (window or len(period)) <= _SMALL_LOSS * counts.sum():
        return period
    return _simulated(period, pd.DataFrame(short, period.index, period.columns))


def usable_variables(sides: list[Frames], window: int | None) -> pd.Index:
    """Those that leave half of the training windows whole, and one or more of those held out."""
    kept = sides[0][0].columns
    for is_held_out, frames in enumerate(sides):
        timeline = Timeline([frame[kept].to_numpy() for frame in frames])
        spoiled = ~timeline.usable(*timeline.windows(window))
        if not is_held_out or spoiled.any(axis=1).all():
            kept = _two_or_more(kept[_mostly_usable(spoiled, kept)])
    return kept


def _simulated(returns: pd.DataFrame, gaps: pd.DataFrame) -> pd.DataFrame:
    notify_about(
        f"to keep the windows that span their gaps, {gaps.mean(axis=None):.1%} of the returns are "
        "simulated from their regression on the rest (data.fill=false keeps to complete data), in",
        returns.columns[gaps.any()],
    )
    return returns.mask(gaps, filled(returns.dropna(axis=1, how="all")))


def _usable_rows(frame: pd.DataFrame, fill: bool) -> pd.DataFrame:
    """The complete rows or, where those lose much, every row that has half of the variables."""
    present = frame.notna().to_numpy()
    most, complete = 2 * present.sum(axis=1) >= frame.shape[1], present.all(axis=1).sum()
    if not fill or complete >= (1 - _SMALL_LOSS) * most.sum():
        return complete_rows(frame, _WAY_OUT)
    if lost := present.any(axis=1).sum() - most.sum():
        notify(f"left out {lost:,} of {len(frame):,} rows, in which most values are missing")
    return frame[most]


def _mostly_usable(spoiled: Mask, labels: pd.Index) -> Mask:
    """Give up the variables that spoil most windows, until half of the windows are whole."""
    counts = spoiled.sum(axis=0)
    kept, lost = np.ones(len(labels), bool), np.zeros(len(spoiled), bool)
    for j in np.argsort(counts, kind="stable"):
        kept[j] = 2 * (lost | spoiled[:, j]).sum() <= len(spoiled)
        lost |= spoiled[:, j] & kept[j]
    notify_about("left out columns that are constant or missing in too many windows", labels[~kept])
    notify_about(
        f"left out {lost.sum():,} of {len(lost):,} windows, for a constant or missing stretch in",
        labels[kept & (counts > 0)],
    )
    return kept


def _two_or_more(labels: pd.Index) -> pd.Index:
    if len(labels) < 2:
        raise InputError(
            "fewer than 2 variables are complete and not constant in most windows; "
            "give more columns, or a longer data.window"
        )
    return labels
