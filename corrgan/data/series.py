"""Cutting recordings into windows for training, and windows held out."""

from dataclasses import astuple, dataclass, fields, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from corrgan.arguments import one_of, true_or_false, whole_number
from corrgan.data.estimators import ESTIMATORS
from corrgan.data.population import Blocks
from corrgan.data.preparation import all_prepared, among_many
from corrgan.data.selection import (
    Frames,
    anonymous_frames,
    default_dim,
    default_estimator,
    default_window,
    labelled_frames,
    usable_on_both_sides,
    without_gaps,
)
from corrgan.data.split import Split, fingerprint, period_of, row_cut, share_cut, span_of
from corrgan.data.subjects import note_possible_runs, owner, subject_numbers
from corrgan.data.windows import SHORTEST_WINDOW, Windows
from corrgan.errors import InputError, about, notify, notify_about
from corrgan.io.options import FINANCIAL, Options, Recording

_WINDOWS = SHORTEST_WINDOW, 2**31 - 1  # rows are counted in 32 bits
_ROLES = {"training": "the training data", "held_out": "the held-out data"}


@dataclass(frozen=True)
class Cutting:
    """The keys of `configs/data` that say how series become matrices."""

    dim: int | None = None
    window: int | str | None = None
    holdout: Any = None
    estimator: str | None = None
    fill: bool = True

    @classmethod
    def taken_from(cls, data: dict[str, Any]) -> "Cutting":
        """Removes and checks them, before any work is done on the data."""
        own: dict[str, Any] = {key.name: data.pop(key.name, key.default) for key in fields(cls)}
        if own["dim"] is not None:
            own["dim"] = whole_number("data.dim", own["dim"], 2)
        if own["window"] not in (None, "whole"):
            own["window"] = whole_number("data.window", own["window"], *_WINDOWS)
        if own["estimator"] is not None:
            one_of("data.estimator", own["estimator"], ESTIMATORS)
        own["fill"] = true_or_false("data.fill", own["fill"])
        return cls(**own)


@dataclass(frozen=True)
class _Part:
    """One side of the holdout. `extent` says which dates or subjects it holds."""

    frames: Frames
    positions: Blocks  # of its recordings
    extent: dict[str, Any]

    def only(self, columns: pd.Index) -> "_Part":
        return replace(self, frames=[frame[columns] for frame in self.frames])


def series_split(
    recordings: list[Recording],
    options: Options,
    cutting: Cutting,
    *,
    labelled: bool = True,
    covariates: pd.DataFrame | None = None,
) -> Split:
    """Raw recordings, prepared in place and cut into windows. `covariates` has a row for each."""
    dim, window, holdout, estimator, fill = astuple(cutting)
    if not labelled or dim not in (None, _width(recordings, dim)):
        recordings[:] = map(among_many, recordings)
    width = _width(all_prepared(recordings, options, for_windows=True), dim)
    window = window or default_window(recordings, holdout)
    span = None if window == "whole" else int(window)
    financial = recordings[0].kind in FINANCIAL
    subjects, labels, simulated = subject_numbers(recordings), None, 0.0
    blocks = subjects if covariates is None else _by_covariates(subjects, covariates)
    if holdout:
        note_possible_runs(list(map(owner, recordings)))
    if labelled and dim in (None, width):
        fill = fill and financial and len(recordings) == 1
        gappy = _parts(labelled_frames(recordings, span, fill), subjects, holdout)
        parts = _filled(gappy) if fill else gappy
        sides = {name: part.frames for name, part in zip(_ROLES.values(), parts, strict=False)}
        kept = usable_on_both_sides(sides, span)
        parts, labels = [part.only(kept) for part in parts], list(map(str, kept))
        if fill:
            simulated = gappy[0].frames[0][kept].isna().mean(axis=None)
    else:
        parts = _parts(anonymous_frames(recordings), subjects, holdout)
    if holdout and len(recordings) > 1:
        _note_copies(parts, recordings)
    dim = len(labels) if labels else dim or default_dim(recordings)

    description: dict[str, Any] = {"kind": recordings[0].kind}
    description["fingerprint"] = fingerprint(part.frame.to_numpy() for part in recordings)
    if simulated:
        description["filled"] = round(float(simulated), 4)
    populations = {}
    for role, part in zip(_ROLES, parts, strict=False):
        with about(_ROLES[role], notices=False):
            values = [frame.to_numpy() for frame in part.frames]
            own = blocks[part.positions]
            windows = Windows(values, own, labels, dim, span, estimator or "pearson")
            _note_short(part, recordings, span)
            if windows.too_narrow and not labels:
                notify(
                    f"left out {windows.too_narrow:,} windows of {_ROLES[role]} that have fewer "
                    f"than {dim:,} complete, moving variables; a smaller data.dim keeps more"
                )
            if role == "training" and len(recordings) == 1 and not labels:
                unused = windows.unused & part.frames[0].notna().any().to_numpy()
                notify_about("complete in no window", recordings[0].frame.columns[unused])
            if estimator is None and not financial:
                windows.estimator = default_estimator(windows)
        populations[role], description[role] = windows, part.extent
        estimator = description["estimator"] = windows.estimator
    description.setdefault("held_out", None)
    split = Split(populations["training"], populations.get("held_out"), description)
    if covariates is None:
        return split
    seen = parts[0].positions
    firsts = seen[np.unique(blocks[seen], return_index=True)[1]]
    return split.with_covariates(covariates.iloc[firsts])


def _width(recordings: list[Recording], dim: int | None) -> int:
    if (width := max(part.frame.shape[1] for part in recordings)) < (dim or 0):
        raise InputError(f"data.dim is {dim}, but the data have only {width:,} variables")
    return width


def _by_covariates(subjects: Blocks, covariates: pd.DataFrame) -> Blocks:
    """A subject's recordings count apart where their covariates differ, as with a drug."""
    kinds = covariates.groupby(list(covariates), dropna=False, sort=False).ngroup()
    return np.unique(subjects * len(kinds) + kinds.to_numpy(), return_inverse=True)[1]


def _note_copies(parts: list[_Part], recordings: list[Recording]) -> None:
    seen, unseen = ([fingerprint([frame.to_numpy()]) for frame in part.frames] for part in parts)
    notify_about(
        "held out, but the training data have a copy",
        (recordings[n].name for n in parts[1].positions[np.isin(unseen, seen)]),
    )


def _note_short(part: _Part, recordings: list[Recording], window: int | None) -> None:
    lengths = np.array([len(frame) for frame in part.frames])
    usual = int(np.median(lengths))
    short = lengths < (window or usual / 4)
    notify_about(
        f"left out recordings shorter than the window of {window:,}"
        if window
        else f"kept recordings far shorter, and so noisier, than the usual {usual:,} samples",
        (f"{recordings[part.positions[n]].name} ({lengths[n]:,})" for n in np.flatnonzero(short)),
    )


def _parts(frames: Frames, subjects: Blocks, holdout: Any) -> list[_Part]:
    """The training part and any held out: periods of one recording, or else whole subjects."""
    if len(frames) == 1:
        (frame,) = frames
        bounds = [0, row_cut(frame, holdout), len(frame)] if holdout else [0, len(frame)]
        periods = (frame.iloc[first:stop] for first, stop in pairwise(bounds))
        return [_Part([period], np.arange(1), period_of(period)) for period in periods]
    count = int(subjects.max()) + 1
    bounds = [0, share_cut(count, holdout, "subjects"), count] if holdout else [0, count]
    parts = []
    for first, stop in pairwise(bounds):
        chosen = np.flatnonzero((first <= subjects) & (subjects < stop))
        extent = span_of("subject", first, stop - first)
        parts.append(_Part([frames[n] for n in chosen], chosen, extent))
    return parts


def _filled(parts: list[_Part]) -> list[_Part]:
    periods = without_gaps([part.frames[0] for part in parts])
    return [replace(part, frames=[period]) for part, period in zip(parts, periods, strict=True)]
