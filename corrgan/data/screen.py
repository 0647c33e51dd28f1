"""A table from which faulty values are struck out, and the record of what was."""

from collections import defaultdict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.errors import notify_about
from corrgan.io.dates import shown

Position = int | np.intp
Mask = NDArray[np.bool_]


class Screen:
    """`series` has one row per variable; `low` and `high` are their extremes at the start."""

    def __init__(self, frame: pd.DataFrame) -> None:
        series = frame.to_numpy().T
        self.series = series if series[0].flags.contiguous else np.ascontiguousarray(series)
        self.labels, self.frame = frame.columns, frame
        self.low, self.high = np.fmin.reduce(self.series, 1), np.fmax.reduce(self.series, 1)
        self._is_untouched, self._findings = True, defaultdict[str, list[str]](list)

    def drop_column(self, j: Position, what: str, detail: str = "") -> None:
        self.strike(j, slice(None))
        name = f"{self.labels[j]} ({detail})" if detail else self.labels[j]
        self._findings[f"{what} columns"].append(name)

    def drop_rows(self, j: Position, rows: np.ndarray, what: str, detail: str = "") -> None:
        """`rows` is a mask, or positions."""
        if rows.any() if rows.dtype == bool else len(rows):
            self.strike(j, rows)
            self._findings[what].append(f"{self.labels[j]} ({detail}{self.when(rows)})")

    def strike(self, j: Position | slice, rows: np.ndarray | slice) -> None:
        if self._is_untouched:  # copied only now, as most tables are sound
            self.series, self._is_untouched = self.series.copy(), False
        self.series[j, rows] = np.nan

    def when(self, rows: np.ndarray) -> str:
        times = self.frame.index[rows]
        first, last = map(shown, times[[0, -1]])
        return f"at {first}" if first == last else f"{len(times):,} values from {first} to {last}"

    def reported(self) -> pd.DataFrame:
        """Name all that was struck out, and give the table with NaN in its place."""
        for what, names in self._findings.items():
            notify_about(f"left out {what}", names)
        if self._is_untouched:
            return self.frame
        return pd.DataFrame(self.series.T, self.frame.index, self.labels, copy=False)


def long_runs(marks: Mask, length: int, after: int = 0) -> Mask:
    """The runs of at least `length` marks, each with the `after` rows that follow it."""
    runs = np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)
    long = np.zeros(len(marks), bool)
    for start, stop in runs[runs[:, 1] - runs[:, 0] >= length]:
        long[start : stop + after] = True
    return long
