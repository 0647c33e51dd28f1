"""From the `data` config to the matrices for training, and those held out."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrgan.arguments import one_of, whole_number
from corrgan.datasets.covariates import covariates_by_subject, subject_names
from corrgan.datasets.population import Blocks, Population
from corrgan.datasets.recordings import Source, all_prepared, find_files, raw_recordings
from corrgan.datasets.selection import (
    anonymous_frames,
    default_estimator,
    default_window,
    labelled_frames,
    on_both_sides,
)
from corrgan.datasets.subjects import short_paths, subject_numbers
from corrgan.datasets.windows import SHORTEST_WINDOW, Windows
from corrgan.errors import InputError, about
from corrgan.estimation.estimators import ESTIMATORS
from corrgan.matrix.entries import Array
from corrgan.matrix.inputs import valid_stack
from corrgan.matrix.labels import aligned, variable_names
from corrgan.readers.dates import point_in_time, shown
from corrgan.readers.options import FILE_OPTIONS, FINANCIAL, Options, Recording
from corrgan.resources import shipped

_EXAMPLES = {"prices": "stocks.csv.gz", "signals": "fmri"}


@dataclass(frozen=True)
class Split:
    """`description` says which data each part holds, and names no file or subject."""

    training: Population
    held_out: Population | None
    description: dict[str, Any]
    covariates: pd.DataFrame | None = None  # a row for each block of `training`, by its number

    def with_covariates(self, table: pd.DataFrame) -> "Split":
        table = table.iloc[: self.description["training"]["count"]]
        hashes = pd.util.hash_pandas_object(table).to_numpy() >> np.uint64(40)
        known = {"covariates": {"names": list(table), "fingerprint": fingerprint([hashes])}}
        return replace(self, description=self.description | known, covariates=table)


class _Part(NamedTuple):
    frames: list[pd.DataFrame]
    subjects: Blocks
    extent: dict[str, Any]


def load_split(
    *,
    path: Source | None = None,
    kind: str | None = "prices",
    dim: int | None = None,
    window: int | str | None = None,
    holdout: Any = None,
    estimator: str | None = None,
    fill: bool = True,
    tickers: Any = None,
    cache: Source | None = None,
    covariates: Source | None = None,
    **options: Any,
) -> Split:
    """The keys are those of `configs/data`; the remaining options are those of `read_series`."""
    if kind == "matrices":
        reading = {name: options.pop(name, None) for name in ("key", "decimal", "layout")}
        others = {"window": window, "tickers": tickers, "cache": cache, **options}
        defaults = {"fill": True, "clean": True}
        for name, value in (others | {"estimator": estimator, "fill": fill}).items():
            if value != defaults.get(name):
                raise InputError(f"data.{name} does not apply to matrices; leave it unset")
        return _matrix_split(path, dim, holdout, reading, covariates)
    chosen = Options.checked(kind=kind, **options)
    recordings = all_prepared(configured_recordings(path, tickers, cache, chosen), chosen)
    split = series_split(recordings, dim, window, holdout, estimator, fill)
    if covariates is None:
        return split
    return split.with_covariates(covariates_by_subject(covariates, subject_names(recordings)))


def series_split(
    recordings: list[Recording],
    dim: int | None = None,
    window: int | str | None = None,
    holdout: Any = None,
    estimator: str | None = None,
    fill: bool = True,
    *,
    labelled: bool = True,
) -> Split:
    """The split of prepared recordings, cut into windows."""
    if estimator is not None:
        one_of("data.estimator", estimator, ESTIMATORS)
    if not isinstance(fill, bool):
        raise InputError(f"data.fill must be true or false, not {fill!r}")
    if window is None:
        window = default_window(recordings)
    span = None if window == "whole" else whole_number("data.window", window, SHORTEST_WINDOW)
    width = max(part.frame.shape[1] for part in recordings)
    if dim is not None and whole_number("data.dim", dim, 2) > width:
        raise InputError(f"data.dim is {dim}, but the data have only {width:,} variables")
    subjects, labels, simulated = subject_numbers(recordings), None, 0.0
    if labelled and dim in (None, width):
        fill = fill and len(recordings) == 1 and recordings[0].kind in FINANCIAL
        parts = _parts(labelled_frames(recordings, span, fill), subjects, holdout)
        shared = on_both_sides([part.frames for part in parts.values()], span, fill)
        if fill:
            simulated = parts["training"].frames[0][shared[0][0].columns].isna().mean(axis=None)
        parts = {
            role: part._replace(frames=frames)
            for (role, part), frames in zip(parts.items(), shared, strict=True)
        }
        labels = [str(label) for label in shared[0][0].columns]
    else:
        parts = _parts(anonymous_frames(recordings), subjects, holdout)
    dim = len(labels) if labels else dim or width

    description: dict[str, Any] = {"kind": recordings[0].kind}
    description["fingerprint"] = fingerprint(part.frame.to_numpy() for part in recordings)
    if simulated:
        description["filled"] = round(float(simulated), 4)
    populations = {}
    for role, part in parts.items():
        with about(f"the {role.replace('_', '-')} data", notices=False):
            values = [frame.to_numpy() for frame in part.frames]
            populations[role] = Windows(
                values, part.subjects, labels, dim, span, estimator or "pearson"
            )
            if estimator is None and recordings[0].kind not in FINANCIAL:
                populations[role].estimator = default_estimator(populations[role])
        description[role] = part.extent
        estimator = description["estimator"] = populations[role].estimator
    description.setdefault("held_out", None)
    return Split(populations["training"], populations.get("held_out"), description)


def configured_recordings(
    path: Source | None, tickers: Any, cache: Source | None, options: Options
) -> list[Recording]:
    """Those of the files, the download or the example that `data` names, not yet prepared."""
    if tickers is not None:
        from corrgan.readers.yahoo import download_prices

        options.refuse((*FILE_OPTIONS, "columns"), "a download")
        if path is not None or options.kind not in (None, "prices"):
            raise InputError("data.tickers downloads prices; leave data.path and data.kind unset")
        prices = download_prices(tickers, start=options.start, end=options.end, cache=cache)
        return [Recording(prices, "prices", "the download")]
    if cache is not None:
        raise InputError("data.cache is for downloads, with data=yahoo; leave it unset")
    if path is None:
        if options.kind not in _EXAMPLES:
            raise InputError("the example data are prices and signals; set data.path for your own")
        path = shipped("data") / _EXAMPLES[options.kind]
    return raw_recordings(path, options)


def _parts(frames: list[pd.DataFrame], subjects: Blocks, holdout: Any) -> dict[str, _Part]:
    if len(frames) == 1:
        (frame,) = frames
        bounds = [0, row_cut(frame, holdout), len(frame)] if holdout else [0, len(frame)]
        periods = (frame.iloc[first:stop] for first, stop in pairwise(bounds))
        parts = [_Part([period], subjects, period_of(period)) for period in periods]
    else:
        count = int(subjects.max()) + 1
        bounds = [0, _cut(count, holdout, "subjects"), count] if holdout else [0, count]
        parts = []
        for first, stop in pairwise(bounds):
            chosen = np.flatnonzero((first <= subjects) & (subjects < stop))
            extent = _positions("subject", first, stop - first)
            parts.append(_Part([frames[n] for n in chosen], subjects[chosen], extent))
    return dict(zip(("training", "held_out"), parts, strict=False))


def row_cut(frame: pd.DataFrame, holdout: Any) -> int:
    if isinstance(holdout, float) or not isinstance(frame.index, pd.DatetimeIndex):
        return _cut(len(frame), holdout, "rows")
    cut = int(frame.index.searchsorted(point_in_time("data.holdout", holdout, frame.index)))
    if cut in (0, len(frame)):
        period = period_of(frame)
        raise InputError(f"data.holdout must lie between {period['start']} and {period['end']}")
    return cut


def _cut(count: int, share: Any, what: str) -> int:
    if not isinstance(share, float) or not 0 < share < 1:
        raise InputError(
            f"data.holdout must be a share of the {what} between 0 and 1, not {share!r}"
        )
    cut = count - max(1, round(share * count))
    if cut < 1:
        raise InputError(f"data.holdout={share} leaves none of the {count:,} {what} to train on")
    return cut


def _matrix_split(
    path: Source | None, dim: int | None, holdout: Any, reading: dict, covariates: Source | None
) -> Split:
    from corrgan.files.matrices import read_matrices

    if path is None:
        raise InputError("set data.path to a stack of matrices, or to a folder of them")
    stacks, labels, subjects = [], None, list[str]()
    files = find_files(path)
    for file, name in zip(files, short_paths(files), strict=True):
        matrices, own = given = read_matrices(file, **reading)
        with about(str(file), notices=True):
            labels = labels or own
            stacks.append(aligned(valid_stack(matrices)[0], own, labels))
            if stacks[-1].shape[1:] != stacks[0].shape[1:]:
                raise InputError("its matrices differ in size from those of the first file")
        count = len(stacks[-1])
        subjects += given.subjects or [name if count == 1 else ""] * count
    stack = np.concatenate(stacks)
    split = stack_split(stack, variable_names(labels, stack.shape[-1]), dim, holdout)
    if covariates is None:
        return split
    return split.with_covariates(covariates_by_subject(covariates, subjects))


def stack_split(
    stack: Array, labels: list[str] | None, dim: int | None = None, holdout: Any = None
) -> Split:
    """The split of valid matrices that are in memory; without labels, they are anonymous."""
    cut = _cut(len(stack), holdout, "matrices") if holdout else len(stack)
    return Split(
        Population.from_matrices(stack[:cut], labels, dim),
        Population.from_matrices(stack[cut:], labels, dim) if holdout else None,
        {
            "kind": "matrices",
            "training": _positions("matrix", 0, cut),
            "held_out": _positions("matrix", cut, len(stack) - cut) if holdout else None,
            "fingerprint": fingerprint([stack]),
        },
    )


def period_of(frame: pd.DataFrame) -> dict[str, Any]:
    dated = isinstance(frame.index, pd.DatetimeIndex)
    start, end = (shown(time) if dated else float(time) for time in frame.index[[0, -1]])
    return {"unit": "date" if dated else "time", "start": start, "end": end, "count": len(frame)}


def _positions(unit: str, before: int, count: int) -> dict[str, Any]:
    return {"unit": unit, "start": before + 1, "end": before + count, "count": count}


def fingerprint(arrays: Iterable[Array]) -> str:
    digest = hashlib.sha256()
    for values in arrays:
        # In float32, so that another machine's last bit in a logarithm changes nothing.
        digest.update(np.nan_to_num(values.clip(-1e38, 1e38).astype(np.float32)).tobytes())
    return digest.hexdigest()[:16]
