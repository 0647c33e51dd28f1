"""Cutting recordings into windows for training, and windows held out."""

from dataclasses import astuple, dataclass, fields
from itertools import compress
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
    usable_variables,
    without_gaps,
    without_short_gaps,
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
    variables: list[str] | None = None  # those of a resumed run, however short their histories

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


def series_split(
    recordings: list[Recording],
    options: Options,
    cutting: Cutting,
    *,
    labelled: bool = True,
    covariates: pd.DataFrame | None = None,
) -> Split:
    """Raw recordings, prepared in place and cut into windows. `covariates` has a row for each."""
    dim, window, holdout, estimator, fill, variables = astuple(cutting)
    if not labelled or dim not in (None, _width(recordings, dim)):
        recordings[:] = map(among_many, recordings)
    width = _width(all_prepared(recordings, options), dim)
    labelled, financial = labelled and dim in (None, width), recordings[0].kind in FINANCIAL
    window = window or default_window(recordings, holdout)
    span = None if window == "whole" else int(window)
    fill = fill and financial and len(recordings) == 1
    subjects, labels = subject_numbers(recordings), None
    blocks = subjects if covariates is None else _by_covariates(subjects, covariates)
    frames = (
        labelled_frames(recordings, fill, variables) if labelled else anonymous_frames(recordings)
    )
    sides, places = _sides(frames, subjects, holdout)
    if holdout and len(recordings) > 1:
        note_possible_runs(list(map(owner, recordings)))
        _note_copies(sides, [recordings[n].name for n in places[1]])
    given = sides[0][0]
    if fill and labelled:
        sides = [
            [period] for period in without_gaps([period for (period,) in sides], bool(variables))
        ]
    elif fill:
        sides = [[without_short_gaps(period, span)] for (period,) in sides]
    if labelled:
        kept = usable_variables(sides, span)
        sides, labels = [[frame[kept] for frame in side] for side in sides], list(map(str, kept))
    dim = len(labels) if labels else dim or default_dim(recordings)

    description: dict[str, Any] = {"kind": recordings[0].kind, "held_out": None}
    description["fingerprint"] = fingerprint(part.frame.to_numpy() for part in recordings)
    if fill and (
        share := (sides[0][0].notna() & given[sides[0][0].columns].isna()).mean(axis=None)
    ):
        description["filled"] = round(float(share), 4)
    populations = {}
    for role, side, own in zip(_ROLES, sides, places, strict=False):
        with about(_ROLES[role], notices=False):
            values = [frame.to_numpy() for frame in side]
            windows = Windows(values, blocks[own], labels, dim, span, estimator or "pearson")
            _note_short(side, [recordings[n].name for n in own], span)
            if windows.too_narrow and not labels:
                notify(
                    f"left out {windows.too_narrow:,} windows of {_ROLES[role]} that have fewer "
                    f"than {dim:,} complete, moving variables; a smaller data.dim keeps more"
                )
            if role == "training" and len(recordings) == 1 and not labels:
                unused = windows.unused & given.notna().any()
                notify_about("complete in no window", given.columns[unused])
            if estimator is None and not financial:
                windows.estimator = default_estimator(windows)
        first, count = int(subjects[own].min()), len({*subjects[own]})
        extent = span_of("subject", first, count) if len(recordings) > 1 else period_of(side[0])
        populations[role], description[role] = windows, extent
        estimator = description["estimator"] = windows.estimator
    split = Split(populations["training"], populations.get("held_out"), description)
    if covariates is None:
        return split
    firsts = places[0][np.unique(blocks[places[0]], return_index=True)[1]]
    return split.with_covariates(covariates.iloc[firsts])


def _width(recordings: list[Recording], dim: int | None) -> int:
    if (width := max(part.frame.shape[1] for part in recordings)) < (dim or 0):
        raise InputError(f"data.dim is {dim}, but the data have only {width:,} variables")
    return width


def _by_covariates(subjects: Blocks, covariates: pd.DataFrame) -> Blocks:
    """A subject's recordings count apart where their covariates differ, as with a drug."""
    kinds = covariates.groupby(list(covariates), dropna=False, sort=False).ngroup()
    return np.unique(subjects * len(kinds) + kinds.to_numpy(), return_inverse=True)[1]


def _sides(frames: Frames, subjects: Blocks, holdout: Any) -> tuple[list[Frames], list[Blocks]]:
    """The training data and any held out, with the positions of their recordings.

    They are periods of one recording, or else whole subjects.
    """
    if not holdout:
        return [frames], [np.arange(len(frames))]
    if len(frames) == 1:
        cut = row_cut(frames[0], holdout)
        return [[frames[0].iloc[:cut]], [frames[0].iloc[cut:]]], [np.arange(1)] * 2
    seen = subjects < share_cut(int(subjects.max()) + 1, holdout, "subjects")
    places = [np.flatnonzero(seen), np.flatnonzero(~seen)]
    return [[frames[n] for n in own] for own in places], places


def _note_copies(sides: list[Frames], held_out: list[str]) -> None:
    seen, unseen = ([fingerprint([frame.to_numpy()]) for frame in side] for side in sides)
    notify_about(
        "held out, but the training data have a copy", compress(held_out, np.isin(unseen, seen))
    )


def _note_short(frames: Frames, names: list[str], window: int | None) -> None:
    lengths = np.array([len(frame) for frame in frames])
    usual = int(np.median(lengths))
    notify_about(
        f"left out recordings shorter than the window of {window:,}"
        if window
        else f"kept recordings far shorter, and so noisier, than the usual {usual:,} samples",
        (f"{names[n]} ({lengths[n]:,})" for n in np.flatnonzero(lengths < (window or usual / 4))),
    )
