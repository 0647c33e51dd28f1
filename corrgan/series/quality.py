"""Find faulty values and columns, name them, and set them to NaN.

Each rule is narrow enough to pass a crash, a thinly traded stock, a neuron that seldom fires
and two regions that move almost as one.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.matrix.entries import Array
from corrgan.series.dates import shown
from corrgan.series.duplicates import copied_stretches
from corrgan.series.estimators import constant
from corrgan.series.options import FINANCIAL, report

# Adjusted prices in float32 wobble by about 1e-7 where the quote did not move.
_UNMOVED = 1e-6
_FLAT_STRETCH = 20
_LEAP = np.log(1.8)

Position = int | np.intp


def screened(frame: pd.DataFrame, kind: str) -> pd.DataFrame:
    """The table with NaN for what cannot be trusted. A faulty column is all NaN."""
    screen = _Screen(frame)
    # A logarithm's rounding is absolute: steady growth must not pass for movement.
    screen.constant_columns(floor=1e-12 if kind == "prices" else 0.0)
    if kind == "prices":
        screen.leaps()
    elif kind != "spikes":
        screen.wild_values()
    if kind in FINANCIAL:
        screen.stale_prices()
    screen.duplicates(stretch=64 if kind in FINANCIAL else len(frame))
    for what, names in screen.findings.items():
        report(what, names)
    return pd.DataFrame(screen.series.T, frame.index, frame.columns, copy=False)


def is_corrupt(moves: Array) -> bool:
    """Whether log returns leap there and back too often for the prices to be one stock's."""
    return bool(_undone_leaps(moves).sum() >= max(5, 0.01 * np.isfinite(moves).sum()))


class _Screen:
    def __init__(self, frame: pd.DataFrame) -> None:
        series = np.ascontiguousarray(frame.to_numpy().T)
        self.series, self.labels, self.times = series, frame.columns, frame.index
        self.low, self.high = np.fmin.reduce(series, axis=1), np.fmax.reduce(series, axis=1)
        self.spans = np.nan_to_num(self.high - self.low)
        self.findings: dict[str, list[str]] = {}

    def constant_columns(self, floor: float) -> None:
        for j in np.flatnonzero(constant(np.c_[self.low, self.high]) | (self.spans < floor)):
            cause = "empty" if np.isnan(self.low[j]) else "constant"
            self._remove(j, slice(None), f"left out {cause} columns")

    def leaps(self) -> None:
        """Bad ticks, which the next price undoes, and splits that were never adjusted."""
        for j in np.flatnonzero((np.fmax(self.high, -self.low) > _LEAP) & (self.spans > 0)):
            moves = self.series[j]
            size = np.abs(moves)
            undone = _undone_leaps(moves)
            if is_corrupt(moves):
                detail = f"{undone.sum():,} leaps that the next price undoes"
                self._remove(j, slice(None), "left out corrupt columns", detail)
                continue
            usual = np.median(size[size > _UNMOVED])
            faulty = np.append(undone, False) | np.append(False, undone)
            for row in np.flatnonzero(size > _LEAP):
                faulty[row] |= size[row] > np.log(10) or self._is_split(j, row, usual)
            faulty &= size > 15 * usual
            if faulty.any():
                self._remove(
                    j,
                    faulty,
                    "left out jumps that look like bad ticks or unadjusted splits",
                    self._when(faulty),
                )

    def wild_values(self) -> None:
        """Codes such as -9999 or 1e30, far beyond their own column and all the others."""
        spans = self.spans
        if not spans.any():
            return
        typical = np.quantile(spans[spans > 0], 0.5, method="lower")
        for j in np.flatnonzero(spans > 100 * typical):
            low, middle, high = np.nanquantile(self.series[j], [0.05, 0.5, 0.95], method="nearest")
            wild = np.abs(self.series[j] - middle) > max(100 * typical, 300 * (high - low))
            if low < middle < high and wild.any():
                self._remove(j, wild, "left out corrupt values", self._when(wild))

    def stale_prices(self) -> None:
        for j, size in enumerate(map(np.abs, self.series)):
            unmoved = size < _UNMOVED
            if (idle := np.count_nonzero(unmoved)) < _FLAT_STRETCH:
                continue
            moved = (size >= _UNMOVED).nonzero()[0]
            # Flat ends are padding before a listing or after a delisting, not a lack of trades.
            if len(moved) < 2 or np.count_nonzero(unmoved[moved[0] : moved[-1]]) > len(moved):
                detail = f"unchanged {idle / (idle + len(moved)):.0%} of the time"
                self._remove(j, slice(None), "left out stale columns", detail)
            elif b"\1" * _FLAT_STRETCH in unmoved.tobytes():
                flat = _flat_stretches(unmoved)
                self._remove(j, flat, "left out stretches of stale, flat prices", self._when(flat))

    def duplicates(self, stretch: int) -> None:
        for (original, j), rows in copied_stretches(self.series, stretch).items():
            present = np.isfinite(self.series[j])
            if not (rows := rows & present).any():
                continue
            detail = f"a duplicate of {self.labels[original]}, {self._when(rows)}"
            if 2 * rows.sum() >= present.sum():
                self._remove(j, slice(None), "left out duplicate columns", detail)
            else:
                self._remove(j, rows, "left out duplicate stretches", detail)

    def _is_split(self, j: Position, row: Position, usual: float) -> bool:
        """A whole ratio, on a calm day, with calm days after it: a crash has none of these."""
        size = abs(self.series[j, row])
        ratio = round(np.exp(size))
        whole = abs(size - np.log(ratio)) < (0.03 if ratio == 2 else 0.05)
        if ratio == 2 and self.series[j, row] > 0:  # stocks double more often than merge two to one
            return False
        others = np.nan_to_num(np.delete(self.series[:, row], j))
        calm_day = not len(others) or abs(np.median(others)) < 0.05
        after = np.nan_to_num(self.series[j, row + 1 : row + 6])
        return bool(whole and calm_day and np.abs(after).sum() < 5 * 3 * usual)

    def _remove(
        self, j: Position, rows: NDArray[np.bool_] | slice, what: str, detail: str = ""
    ) -> None:
        if not self.findings:  # copied only now, as most tables are sound
            self.series = self.series.copy()
        self.series[j, rows] = np.nan
        self.findings.setdefault(what, []).append(f"{self.labels[j]}{detail and f' ({detail})'}")

    def _when(self, rows: NDArray[np.bool_]) -> str:
        first, last = map(shown, self.times[rows][[0, -1]])
        return f"at {first}" if first == last else f"{rows.sum():,} values from {first} to {last}"


def _undone_leaps(moves: Array) -> NDArray[np.bool_]:
    size = np.abs(moves[:-1])
    return (size > _LEAP) & (np.abs(moves[1:] + moves[:-1]) < 0.15 * size)


def _flat_stretches(unmoved: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Long runs without a move, each with the move that catches up after it."""
    runs = np.flatnonzero(np.diff(unmoved, prepend=False, append=False)).reshape(-1, 2)
    flat = np.zeros_like(unmoved)
    for start, stop in runs[runs[:, 1] - runs[:, 0] >= _FLAT_STRETCH]:
        flat[start : stop + 1] = True
    return flat
