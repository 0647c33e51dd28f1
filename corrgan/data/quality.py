"""Find constant, stale and duplicate columns, name them, and set them to NaN.

Each rule is narrow enough to pass a thinly traded stock, a neuron that seldom fires, and two
regions that move almost as one.
"""

import numpy as np
import pandas as pd

from corrgan.data.duplicates import copied_stretches
from corrgan.data.estimators import constant
from corrgan.data.screen import Mask, Screen, long_runs
from corrgan.io.options import FINANCIAL

# Adjusted prices in float32 wobble by about 1e-7 where the quote did not move.
_UNMOVED = 1e-6
_FLAT_STRETCH = 20
_COARSE_TICK = 0.1  # a price of a few ticks, such as a rate near zero, rests until it can move one


def screened(screen: Screen, kind: str) -> pd.DataFrame:
    """The table with NaN for what cannot be trusted. A faulty column is all NaN."""
    # A logarithm's rounding is absolute: steady growth must not pass for movement.
    steady = (screen.high - screen.low < 1e-12) & (kind == "prices")
    still = constant(np.array([screen.low, screen.high]).T) | steady
    for j in np.flatnonzero(still):
        screen.drop_column(j, "empty" if np.isnan(screen.low[j]) else "constant")
    if kind in FINANCIAL:
        _stale_prices(screen, coarse=_COARSE_TICK if kind == "prices" else np.inf)
    _duplicates(screen, stretch=64 if kind in FINANCIAL else screen.series.shape[1])
    return screen.reported()


def _stale_prices(screen: Screen, coarse: float) -> None:
    for j, size in enumerate(map(np.abs, screen.series)):
        unmoved = size < _UNMOVED
        if (idle := np.count_nonzero(unmoved)) < _FLAT_STRETCH:
            continue
        moved = size >= _UNMOVED
        if (moves := np.count_nonzero(moved)) >= _FLAT_STRETCH and size[moved].min() > coarse:
            continue
        if idle > moves and _mostly_idle(unmoved, moved):
            screen.drop_column(j, "stale", f"unchanged {idle / (idle + moves):.0%} of the time")
        elif b"\1" * _FLAT_STRETCH in unmoved.tobytes():  # the quickest search for a run
            screen.drop_rows(j, flat_stretches(unmoved), "stretches of stale, flat prices")


def _mostly_idle(unmoved: Mask, moved: Mask) -> bool:
    """Flat ends are padding before a listing or after a delisting, not a lack of trades."""
    rows = np.flatnonzero(moved)
    return len(rows) < 2 or bool(unmoved[rows[0] : rows[-1]].sum() > len(rows))


def flat_stretches(unmoved: Mask) -> Mask:
    """Long runs without a move, each with the move that catches up after it."""
    return long_runs(unmoved, _FLAT_STRETCH, after=1)


def _duplicates(screen: Screen, stretch: int) -> None:
    for (original, j), stretches in copied_stretches(screen.series, stretch).items():
        present = np.isfinite(screen.series[j])
        rows, detail = stretches & present, f"a duplicate of {screen.labels[original]}, "
        if 2 * rows.sum() >= present.sum() > 0:
            screen.drop_column(j, "duplicate", detail + screen.when(rows))
        else:
            screen.drop_rows(j, rows, "duplicate stretches", detail)
