"""From the `data` config to the recordings or the split that it names."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corrgan.data.covariates import covariates_by_subject, subject_names
from corrgan.data.cutting import Cutting, series_split
from corrgan.data.recordings import raw_recordings
from corrgan.data.sources import Source, find_files
from corrgan.data.split import Split, share_cut, stack_split
from corrgan.data.subjects import (
    bids_subject,
    note_names_in_several_files,
    note_possible_runs,
    numbered_subjects,
    short_paths,
    subject_numbers,
)
from corrgan.errors import InputError, about
from corrgan.io.layout import announce
from corrgan.io.options import FILE_OPTIONS, Options, Recording, code_values
from corrgan.matrix.inputs import Named, as_stack, valid_stack
from corrgan.matrix.labels import aligned, variable_names
from corrgan.matrix.stacked import key_index
from corrgan.resources import shipped

_EXAMPLES = {"prices": "stocks.csv.gz", "signals": "fmri"}
_MATRIX_OPTIONS = "key", "separator", "decimal", "header", "layout", "triangle", "columns"


def load_split(
    *,
    path: Source | None = None,
    kind: str | None = "prices",
    tickers: Any = None,
    cache: Source | None = None,
    covariates: Source | None = None,
    **options: Any,
) -> Split:
    """The keys are those of `configs/data`: those of a `Cutting`, and those of `read_series`."""
    if kind == "matrices":
        return _matrix_split(path, covariates, options | {"tickers": tickers, "cache": cache})
    cutting, chosen = Cutting.taken_from(options), Options.checked(kind=kind, **options)
    recordings, table = configured_recordings(path, tickers, cache, chosen), None
    if covariates is not None:
        table = covariates_by_subject(covariates, subject_names(recordings), chosen.missing_codes)
        table = table.iloc[subject_numbers(recordings)]
    return series_split(recordings, chosen, cutting, covariates=table)


def configured_recordings(
    path: Source | None, tickers: Any, cache: Source | None, options: Options
) -> list[Recording]:
    """Those of the files, the download or the example that `data` names, not yet prepared."""
    if tickers is not None:
        from corrgan.io.yahoo import download_prices

        options.refuse((*FILE_OPTIONS, "columns", "next_day"), "a download")
        if path is not None or options.kind not in (None, "prices"):
            raise InputError("data.tickers downloads prices; leave data.path and data.kind unset")
        prices = download_prices(tickers, start=options.start, end=options.end, cache=cache)
        return [Recording(prices, "prices", "the download", splits="name")]
    if cache is not None:
        raise InputError("data.cache is for downloads, with data=yahoo; leave it unset")
    if path is None:
        if options.kind not in _EXAMPLES:
            raise InputError("the example data are prices and signals; set data.path for your own")
        path = shipped("data") / _EXAMPLES[options.kind]
    return raw_recordings(path, options)


def _matrix_split(path: Source | None, covariates: Source | None, data: dict[str, Any]) -> Split:
    from corrgan.io.matrices import MatrixOptions, described, matrices_in, without_blank_variables

    reading = {name: data.pop(name, None) for name in _MATRIX_OPTIONS}
    dim, holdout = data.pop("dim", None), data.pop("holdout", None)
    codes = code_values(data.pop("missing_codes", None)) if covariates is not None else None
    for name, value in data.items():
        if value != {"fill": True, "clean": True}.get(name):
            raise InputError(f"data.{name} does not apply to matrices; leave it unset")
    if path is None:
        raise InputError("set data.path to a stack of matrices, or to a folder of them")
    stacks, labels, subjects, owners = [], None, list[str](), list[str]()
    files, homes = find_files(path), []
    for file, name in zip(files, short_paths(files), strict=True):
        given, how = matrices_in(file, MatrixOptions(**reading), named_notices=len(files) > 1)
        with about(str(file), notices=True):
            labels = labels or given.labels
            stacks.append(aligned(*as_stack(given), labels))
            if stacks[-1].shape[1:] != stacks[0].shape[1:]:
                raise InputError("its matrices differ in size from those of the first file")
        count = len(stacks[-1])
        names = given.subjects or [name if count == 1 else ""] * count
        subjects += names
        owners += [bids_subject(f"{file}/{each}") or each for each in names]
        homes += [file] * count
    whole = Named(
        np.concatenate(stacks), labels, [name or str(n) for n, name in enumerate(subjects, 1)]
    )
    announce(path, described(whole), how)
    with about(str(path), notices=False):
        stack, labels = valid_stack(without_blank_variables(whole))
    order, cut = _by_subject(owners, homes, holdout) if holdout else (slice(None), None)
    split = stack_split(stack, variable_names(labels, stack.shape[-1]), dim, cut, order)
    if covariates is None:
        return split
    return split.with_covariates(
        covariates_by_subject(covariates, subjects, codes).iloc[order][:cut]
    )


def _by_subject(owners: list[str], files: list[Path], holdout: Any) -> tuple[Any, int]:
    """An order with each subject's matrices together, and where those held out begin in it."""
    grouped = numbered_subjects(owners) or owners
    numbers, subjects = pd.factorize(pd.Series(grouped))
    if "" in owners or len(subjects) == 1 or isinstance(key_index(owners), pd.DatetimeIndex):
        return slice(None), share_cut(len(owners), holdout, "matrices")
    note_possible_runs(grouped)
    note_names_in_several_files(owners, files)
    kept = share_cut(len(subjects), holdout, "subjects")
    return np.argsort(numbers, kind="stable"), int((numbers < kept).sum())
