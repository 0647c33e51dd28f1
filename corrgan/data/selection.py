"""Which variables, rows and window length a model learns from."""

from typing import Any

import numpy as np
import pandas as pd

from corrgan.data.gaps import complete_rows, filled, long_columns
from corrgan.data.periods import days_apart
from corrgan.data.population import Population
from corrgan.data.split import row_cut
from corrgan.data.windows import Timeline
from corrgan.errors import InputError, about, notify, notify_about
from corrgan.io.alignment import with_same_variables
from corrgan.io.options import FINANCIAL, Recording

Frames = list[pd.DataFrame]

_WAY_OUT = "set data.dim to learn from random subsets"
_SMALL_LOSS = 0.05  # of the rows, which is better borne than made up for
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


def labelled_frames(recordings: list[Recording], window: int | None, fill: bool) -> Frames:
    """Usable rows of the variables that most windows can correlate, in one order."""
    recordings = with_same_variables(recordings)
    kept = _two_or_more(long_columns(pd.concat([part.frame.notna() for part in recordings])))
    frames = []
    for part in recordings:
        frame = part.frame[kept]
        sound = frame.columns[frame.notna().any()]
        if len(sound):  # a recording that lacks a variable keeps its place, but gives no windows
            with about(part.name, notices=len(recordings) > 1):
                rows = _usable_rows(frame[sound], fill)
            frame = frame.loc[rows.index]
        frames.append(frame)
    kept = _two_or_more(kept[_mostly_usable([frames[0].dropna()] if fill else frames, window)])
    return [frame[kept] for frame in frames]


def without_gaps(periods: Frames) -> Frames:
    """The training period filled from its own data alone, and a held-out one's complete rows."""
    if not any(period.isna().any(axis=None) for period in periods):
        return periods
    kept = periods[0].columns
    for period in periods:
        present = period[kept].notna()
        notify_about("left out columns that one side of the holdout lacks", kept[~present.any()])
        kept = _two_or_more(long_columns(present))
    training, *held_out = periods
    missing = training[kept].isna()
    notify_about(
        f"to keep {missing.any(axis=1).sum():,} more rows, {missing.mean(axis=None):.1%} of the "
        "returns are simulated from their regression on the rest (data.fill=false keeps complete "
        "rows), in",
        kept[missing.any()],
    )
    return [filled(training[kept]), *(complete_rows(part[kept], _WAY_OUT) for part in held_out)]


def usable_on_both_sides(sides: dict[str, Frames], window: int | None) -> pd.Index:
    """The variables, but for those that leave one side of a holdout without a whole window."""
    kept = next(iter(sides.values()))[0].columns
    if len(sides) == 1:
        return kept
    for name, side in sides.items():
        frames = [frame[kept] for frame in side]
        if len(spoiled := _spoiled(frames, window)) and spoiled.any(axis=1).all():
            with about(name, notices=True):
                kept = _two_or_more(kept[_mostly_usable(frames, window)])
    return kept


def anonymous_frames(recordings: list[Recording]) -> Frames:
    """Tables of one width. Their labels need not agree, as with each session's own neurons."""
    width = max(part.frame.shape[1] for part in recordings)
    return [
        pd.DataFrame(frame.to_numpy(), frame.index).reindex(columns=range(width))
        for frame in (part.frame.dropna(how="all") for part in recordings)
    ]


def _usable_rows(frame: pd.DataFrame, fill: bool) -> pd.DataFrame:
    """The complete rows or, where those lose much, every row that has half of the variables."""
    present = frame.notna().to_numpy()
    most, complete = 2 * present.sum(axis=1) >= frame.shape[1], present.all(axis=1).sum()
    if not fill or complete >= (1 - _SMALL_LOSS) * most.sum():
        return complete_rows(frame, _WAY_OUT)
    if lost := present.any(axis=1).sum() - most.sum():
        notify(f"left out {lost:,} of {len(frame):,} rows, in which most values are missing")
    return frame[most]


def _mostly_usable(frames: Frames, window: int | None) -> np.ndarray:
    """Give up the variables that spoil most windows, until half of the windows are whole."""
    spoiled = _spoiled(frames, window)
    labels, counts = frames[0].columns, spoiled.sum(axis=0)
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


def _spoiled(frames: Frames, window: int | None) -> np.ndarray:
    """For each window, which variables are constant or missing in it."""
    timeline = Timeline([frame.to_numpy() for frame in frames])
    return ~timeline.usable(*timeline.windows(window))


def _two_or_more(labels: pd.Index) -> pd.Index:
    if len(labels) < 2:
        raise InputError(
            "fewer than 2 variables are complete and not constant in most windows; "
            "give more columns, or a longer data.window"
        )
    return labels
