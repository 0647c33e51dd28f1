"""Moves that no market made: bad ticks, unadjusted splits, and two stocks mixed in one column."""

import numpy as np
import pandas as pd

from corrgan.cleaning.periods import are_fractions, days_apart
from corrgan.cleaning.screen import Mask, Position, Screen
from corrgan.matrix.entries import Array

_LEAP = np.log(1.8)
_IMPLAUSIBLE = np.log(10)


def without_leaps(log_returns: pd.DataFrame) -> pd.DataFrame:
    screen = Screen(log_returns)
    # Within a week, a real crash and its rebound can look just like a bad tick.
    daily = days_apart(log_returns.index) < 5
    for j in np.flatnonzero(np.fmax(screen.high, -screen.low) > _LEAP):
        moves = screen.series[j]
        if is_corrupt(moves):
            screen.drop_column(j, "corrupt", f"{_undone(moves).sum():,} leaps there and back")
            continue
        size = np.abs(moves)
        usual = np.median(size[size > 0])
        faulty = size > _IMPLAUSIBLE
        if daily:
            faulty |= np.append(_undone(moves), False) | np.append(False, _undone(moves))
            for row in np.flatnonzero(size > _LEAP):
                faulty[row] |= _is_split(screen.series, j, row, usual)
        faulty &= size > 15 * usual
        screen.drop_rows(j, faulty, "jumps that look like bad ticks or unadjusted splits")
    return screen.reported().drop(columns=screen.dropped)


def without_corrupt_returns(returns: pd.DataFrame) -> pd.DataFrame:
    """For returns that a user gave, which may be simple or logarithmic."""
    screen = Screen(returns)
    if are_fractions(returns):
        for j in np.flatnonzero(screen.high > _LEAP):
            moves = screen.series[j]
            if is_corrupt(moves) or is_corrupt(np.log1p(np.maximum(moves, -0.999999))):
                screen.drop_column(j, "corrupt", "frequent leaps there and back")
    return screen.reported().drop(columns=screen.dropped)


def is_corrupt(moves: Array) -> bool:
    """Whether log returns leap there and back too often for the prices to be one stock's."""
    return bool(_undone(moves).sum() >= max(5, 0.01 * np.isfinite(moves).sum()))


def _undone(moves: Array) -> Mask:
    size = np.abs(moves[:-1])
    return (size > _LEAP) & (np.abs(moves[1:] + moves[:-1]) < 0.15 * size)


def _is_split(series: Array, j: Position, row: Position, usual: float) -> bool:
    """A whole ratio, on a calm day, with calm days after it: a crash has none of these."""
    move = series[j, row]
    ratio = np.round(np.exp(abs(move)))
    if ratio == 2 and move > 0:  # stocks double more often than they merge two to one
        return False
    whole = abs(abs(move) - np.log(ratio)) < (0.03 if ratio == 2 else 0.05)
    others = np.nan_to_num(np.delete(series[:, row], j))
    calm_day = not len(others) or abs(np.median(others)) < 0.05
    calm_week = np.nansum(np.abs(series[j, row + 1 : row + 6])) < 5 * 3 * usual
    return bool(whole and calm_day and calm_week)
