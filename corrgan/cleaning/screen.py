"""A table from which faulty values are struck out, and the record of what was."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.errors import notify_about
from corrgan.readers.dates import shown

Position = int | np.intp
Mask = NDArray[np.bool_]


class Screen:
    """`series` has one row per variable; `low` and `high` are their extremes at the start."""

    def __init__(self, frame: pd.DataFrame) -> None:
        series = frame.to_numpy().T
        self.series = series if series[0].flags.contiguous else np.ascontiguousarray(series)
        self.labels, self._times = frame.columns, frame.index
        self.low, self.high = (extreme.reduce(self.series, 1) for extreme in (np.fmin, np.fmax))
        self.dropped: list[str] = []
        self._findings: dict[str, list[str]] = {}

    def drop_column(self, j: Position, what: str, detail: str = "") -> None:
        self.dropped.append(self.labels[j])
        self._strike(j, slice(None), f"left out {what} columns", detail)

    def drop_rows(self, j: Position, rows: Mask, what: str, detail: str = "") -> None:
        if rows.any():
            self._strike(j, rows, f"left out {what}", detail + self.when(rows))

    def when(self, rows: Mask) -> str:
        first, last = map(shown, self._times[rows][[0, -1]])
        return f"at {first}" if first == last else f"{rows.sum():,} values from {first} to {last}"

    def reported(self) -> pd.DataFrame:
        """Name all that was struck out, and give the table with NaN in its place."""
        for what, names in self._findings.items():
            notify_about(what, names)
        return pd.DataFrame(self.series.T, self._times, self.labels, copy=False)

    def _strike(self, j: Position, rows: Mask | slice, what: str, detail: str) -> None:
        if not self._findings:  # copied only now, as most tables are sound
            self.series = self.series.copy()
        self.series[j, rows] = np.nan
        self._findings.setdefault(what, []).append(f"{self.labels[j]}{detail and f' ({detail})'}")
