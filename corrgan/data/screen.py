"""A table from which faulty values are struck out, and the record of what was."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.errors import notify_about
from corrgan.io.dates import shown
from corrgan.matrix.entries import Array
from corrgan.matrix.threads import map_on_threads

_CACHED_VALUES, _THREADED_VALUES = 2**16, 2**21

Position = int | np.intp
Mask = NDArray[np.bool_]


class Screen:
    """`series` has one row per variable; `low` and `high` are their extremes at the start."""

    def __init__(self, frame: pd.DataFrame) -> None:
        series = frame.to_numpy().T
        self.series = series if series[0].flags.contiguous else np.ascontiguousarray(series)
        self.labels, self.frame = frame.columns, frame
        self.low, self.high = _extremes(self.series)
        self.dropped: list[str] = []
        self._findings: dict[str, list[str]] = {}

    def drop_column(self, j: Position, what: str, detail: str = "") -> None:
        self.dropped.append(self.labels[j])
        self._strike(j, slice(None), f"left out {what} columns", detail)

    def drop_rows(self, j: Position, rows: np.ndarray, what: str, detail: str = "") -> None:
        """`rows` is a mask, or positions."""
        if rows.any() if rows.dtype == bool else len(rows):
            self._strike(j, rows, f"left out {what}", detail + self.when(rows))

    def when(self, rows: np.ndarray) -> str:
        times = self.frame.index[rows]
        first, last = map(shown, times[[0, -1]])
        return f"at {first}" if first == last else f"{len(times):,} values from {first} to {last}"

    def reported(self) -> pd.DataFrame:
        """Name all that was struck out, and give the table with NaN in its place."""
        for what, names in self._findings.items():
            notify_about(what, names)
        if not self._findings:
            return self.frame
        return pd.DataFrame(self.series.T, self.frame.index, self.labels, copy=False)

    def _strike(self, j: Position, rows: np.ndarray | slice, what: str, detail: str) -> None:
        if not self._findings:  # copied only now, as most tables are sound
            self.series = self.series.copy()
        self.series[j, rows] = np.nan
        name = f"{self.labels[j]} ({detail})" if detail else self.labels[j]
        self._findings.setdefault(what, []).append(name)


def long_runs(marks: Mask, length: int, after: int = 0) -> Mask:
    """The runs of at least `length` marks, each with the `after` rows that follow it."""
    runs = np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)
    long = np.zeros(len(marks), bool)
    for start, stop in runs[runs[:, 1] - runs[:, 0] >= length]:
        long[start : stop + after] = True
    return long


def for_each_few_rows(task: Callable[[slice], None], series: Array) -> None:
    """As many at a time as stay in the cache, and for a large table on all the cores."""
    step = 1 + _CACHED_VALUES // (1 + series.shape[1])
    slices = [slice(first, first + step) for first in range(0, len(series), step)]
    list((map_on_threads if series.size > _THREADED_VALUES else map)(task, slices))


def _extremes(series: Array) -> tuple[Array, Array]:
    if series.size <= _THREADED_VALUES:
        return np.fmin.reduce(series, 1), np.fmax.reduce(series, 1)
    low, high = np.empty((2, len(series)))

    def fill(rows: slice) -> None:
        low[rows], high[rows] = np.fmin.reduce(series[rows], 1), np.fmax.reduce(series[rows], 1)

    for_each_few_rows(fill, series)
    return low, high
