"""Moves that no market made: bad ticks, unadjusted splits, and two stocks mixed in one column."""

from itertools import pairwise

import numpy as np
import pandas as pd

from corrgan.data.periods import are_fractions, days_apart
from corrgan.data.screen import Mask, Position, Screen
from corrgan.matrix.entries import Array

_LEAP = np.log(1.8)
_VAST = np.log(9.5)
_WEEK = 5
_JUMPS = "jumps that look like bad ticks or unadjusted splits"


def without_leaps(log_returns: pd.DataFrame, prices: pd.DataFrame) -> pd.DataFrame:
    screen = Screen(log_returns)
    daily = days_apart(log_returns.index) < _WEEK
    for j in np.flatnonzero(np.fmax(screen.high, -screen.low) > _LEAP):
        # Across gaps too, where the other half of a bad tick may lie.
        logs = np.log(prices.iloc[:, j])
        moves = (logs - logs.ffill().shift()).to_numpy()[1:]
        if is_corrupt(moves):
            screen.drop_column(j, "corrupt", f"{_undone(moves).sum():,} leaps there and back")
        else:
            _strike_leaps(screen, j, moves, daily, splits=daily)
    return screen.reported().drop(columns=screen.dropped)


def without_corrupt_returns(returns: pd.DataFrame) -> pd.DataFrame:
    """For returns that a user gave: simple or logarithmic, and adjusted for splits."""
    if not are_fractions(returns):
        return returns
    screen = Screen(returns)
    daily = days_apart(returns.index) < _WEEK
    for j in np.flatnonzero(screen.high > _LEAP):
        given = screen.series[j]
        logs = np.log1p(np.maximum(given, -0.999999))
        if is_corrupt(given) or is_corrupt(logs):
            screen.drop_column(j, "corrupt", "frequent leaps there and back")
        else:
            logarithmic = screen.low[j] < -1 or _undone(given).sum() > _undone(logs).sum()
            _strike_leaps(screen, j, given if logarithmic else logs, daily, splits=False)
    return screen.reported().drop(columns=screen.dropped)


def is_corrupt(moves: Array) -> bool:
    """Whether log returns leap there and back too often for the prices to be one stock's."""
    return bool(_undone(moves).sum() >= max(5, 0.01 * np.isfinite(moves).sum()))


def _undone(moves: Array) -> Mask:
    return (np.abs(moves[:-1]) > _LEAP) & _cancel(moves[:-1], moves[1:])


def _cancel(out: Array, back: Array) -> Mask:
    return np.abs(out + back) < 0.15 * np.abs(out)


def _strike_leaps(screen: Screen, j: Position, moves: Array, daily: bool, splits: bool) -> None:
    rows = np.flatnonzero(np.isfinite(moves))
    moves, size = moves[rows], np.abs(moves[rows])
    usual = float(np.median(size[size > 0]))
    # The way back from a bad tick may fall a little short of a leap.
    leaps = np.flatnonzero(size > max(0.85 * _LEAP, 15 * usual))
    faulty = np.zeros(len(rows), bool)
    for at in leaps[size[leaps] > _LEAP]:
        others = np.delete(screen.series[:, rows[at]], j)
        others = others[np.isfinite(others)]
        market = float(np.median(others)) if len(others) else 0.0
        faulty[at] = _is_step(moves, at, market, usual, splits)
    steps = faulty.copy()
    for out, back in pairwise(leaps):
        if size[[out, back]].max() > _LEAP and _cancel(moves[out], moves[back]):
            # Between coarser rows, or in turmoil, a crash and its rebound look like a bad tick.
            around = size[max(out - _WEEK, 0) : back + 1 + _WEEK]
            stark = daily and size[out] > 10 * np.median(around)
            if back - out <= _WEEK and (stark or size[out] > _VAST):
                faulty[out : back + 1] = True
            elif steps[out] or steps[back]:
                faulty[[out, back]] = True
    struck = np.zeros(screen.series.shape[1], bool)
    struck[rows[faulty]] = True
    screen.drop_rows(j, struck & np.isfinite(screen.series[j]), _JUMPS)


def _is_step(moves: Array, at: Position, market: float, usual: float, splits: bool) -> bool:
    """A split or a change of unit comes out of calm and leaves calm; a crash seldom does."""
    move, size = moves[at], np.abs(moves)
    after = size[at + 1 : at + 1 + _WEEK]
    if (np.sign(move) * moves[max(at - 1, 0) : at + 2] > _LEAP).sum() > 1:
        return False
    if size[at] > _VAST:
        unit = np.round(move / np.log(10)) * np.log(10)
        return abs(move - unit) < 0.05 or (abs(market) < 0.1 and _calm(after, 5 * usual))
    ratio = np.round(np.exp(size[at]))
    if not splits or (ratio == 2 and move > 0):  # stocks double more often than they merge 2 to 1
        return False
    rest = move - np.sign(move) * np.log(ratio)
    # Crashes by about a half are common, so that ratio must fit closely.
    slack, quiet = (0.03, 3 * usual) if ratio == 2 else (0.05, 5 * usual)
    whole = min(abs(rest), abs(rest - market)) < slack
    return bool(whole and abs(market) < 0.1 and _calm(after, quiet))


def _calm(sizes: Array, limit: float) -> bool:
    """One bad day is allowed."""
    return bool((sizes > limit).sum() <= 1)
