"""Moves that no market may have made: bad ticks, unadjusted splits, and two stocks in one column.

What cannot be real is left out. A split looks just like a crash, so there the user decides.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from corrgan.data.periods import PERCENT, days_apart, usual_size
from corrgan.data.screen import Mask, Position, Screen
from corrgan.errors import InputError, name_some, notify_about
from corrgan.io.dates import shown
from corrgan.matrix.entries import Array

# A jump is at least this large, and STARK times the usual move around it.
SMALLEST, STARK = np.log(1.1), 10
FALL, TICK, SPLIT, LEAP, VAST = np.log([1.18, 1.3, 1.4, 1.8, 9.5])
WEEK, MONTH = 5, 20
SLACK = 6  # usual moves, by which the days' own returns may keep a tick from being undone
# A slight jump may be a 5-for-4 split or a small tick, but it is far more often news, and weighs
# little in its column's variance.
SLIGHT, DOUBTFUL, FALSE = 1, 2, 3


def without_jumps(returns: pd.DataFrame, prices: pd.DataFrame | None, splits: str) -> pd.DataFrame:
    """`splits` is what to do about doubtful moves: "ask", "name", "keep" or "remove".

    With `prices` the returns are logarithmic. Otherwise they are a user's, and may be simple.
    """
    screen = Screen(returns)
    suspects = np.flatnonzero(np.fmax(screen.high, -screen.low) > SMALLEST)
    if not len(suspects) or (prices is None and usual_size(returns) > PERCENT):
        return returns
    is_daily, series = days_apart(returns.index) < WEEK, screen.series
    levels = None if prices is None else prices.to_numpy().T
    asked, named, corrupt = list[str](), list[str](), list[str]()
    for j in suspects:
        rows, moves = _logs(series[j]) if levels is None else _steps(levels[j])
        if count := _mixed(moves):
            screen.drop_column(j, "corrupt", f"{count:,} leaps there and back")
            corrupt.append(screen.labels[j])
            continue
        grades = _grades(moves, rows, series, j, is_daily)
        grades[np.isnan(series[j, rows])] = 0  # a move across a gap is no return, and harms nothing
        screen.drop_rows(j, rows[grades == FALSE], "bad ticks")
        doubts = np.flatnonzero((grades == SLIGHT) | (grades == DOUBTFUL))
        if splits == "remove":
            screen.drop_rows(j, rows[doubts], "possible unadjusted splits")
        for at in doubts if splits in ("ask", "name") else ():
            change, time = np.expm1(moves[at]), shown(returns.index[rows[at]])
            told = asked if grades[at] == DOUBTFUL and splits == "ask" else named
            told.append(f"{screen.labels[j]} ({change:+.0%} at {time})")
    if asked:
        raise InputError(
            f"these moves may be unadjusted splits or bad ticks: {name_some(asked, 20)}; set "
            "splits=remove to leave them out, or splits=keep if the prices are adjusted "
            "(--splits, or data.splits)"
        )
    notify_about("kept moves that may be unadjusted splits (splits=remove leaves them out)", named)
    return screen.reported().drop(columns=corrupt)


def _steps(prices: Array) -> tuple[np.ndarray, Array]:
    """Rows and log returns. They cross gaps, where the other half of a bad tick may lie."""
    rows = np.flatnonzero(~np.isnan(prices))
    return rows[1:] - 1, np.diff(np.log(prices[rows]))


def _logs(returns: Array) -> tuple[np.ndarray, Array]:
    """Rows and log returns. The given ones are logarithmic if more of their moves cancel so."""
    rows = np.flatnonzero(~np.isnan(returns))
    given, logs = returns[rows], np.log1p(returns[rows].clip(-0.999999))
    undone = [np.count_nonzero(_undone(each, TICK)) for each in (given, logs)]
    return rows, given if given.min() < -1 or undone[0] > undone[1] else logs


def _undone(moves: Array, size: float) -> Mask:
    out, back = moves[:-1], moves[1:]
    return (np.abs(out) > size) & (np.abs(out + back) < 0.15 * np.abs(out))


def _mixed(moves: Array) -> int:
    """The leaps there and back, if they are too many for one stock.

    A price of a few ticks, such as a rate near zero, passes: all its moves are leaps, and they
    recur, unlike those of a column of volumes.
    """
    fewest = max(5, 0.01 * len(moves))
    if np.count_nonzero(_undone(moves, LEAP)) < fewest:
        return 0
    sizes = np.abs(moves[moves != 0])
    tick = np.quantile(sizes, 0.1) if len({*sizes.round(9)}) < 0.9 * len(sizes) else 0
    count = int(np.count_nonzero(_undone(moves, max(LEAP, 2 * STARK * tick))))
    return count if count >= fewest else 0


def _grades(moves: Array, rows: np.ndarray, series: Array, j: Position, is_daily: bool) -> Array:
    """`series` has the returns of all columns, and the moves lie in its `rows` of the `j`th."""
    sizes, grades = np.abs(moves), np.zeros(len(moves))
    places = np.flatnonzero(sizes > SMALLEST)
    # In turmoil, which may last a week only, a crash and a rebound are usual.
    usual, lately = _usual(sizes, places, MONTH), _usual(sizes, places, WEEK)
    stark = sizes[places] > STARK * np.where(is_daily & (lately > 3 * usual), lately, usual)
    scale = dict(zip(places[stark], usual[stark], strict=True))
    market = {at: _market(series[:, rows[at]], j) for at in scale}
    # One other column is no market: it may be the same company's other class of shares.
    own = [at for at in scale if len(series) < 3 or abs(moves[at] - market[at]) > sizes[at] / 2]
    variance = moves @ moves
    for at in scale:
        weighs, is_large = 2 * sizes[at] ** 2 > variance, sizes[at] > FALL
        # A bad first or last price is never seen to be undone.
        is_doubtful = sizes[at] > SPLIT or (weighs and (is_large or at in (0, len(moves) - 1)))
        if sizes[at] > VAST or (at in own and is_doubtful):
            grades[at] = DOUBTFUL
        elif at in own and (weighs or moves[at] < -FALL):
            grades[at] = SLIGHT
    for out, back in pairwise(scale):
        size, days = sizes[out], back - out
        if abs(moves[out] + moves[back]) > max(0.15 * size, SLACK * scale[out]):
            continue
        # On the market's own bad days, a crash may well rebound. A whole row cannot leap.
        shared = (abs(market[out]) + abs(market[back])) / size
        is_tick = days == 1 and shared < 0.2 and size > max(TICK, 2 * STARK * scale[out])
        is_leap = size > LEAP and not 0.2 < shared < 1
        if days <= WEEK and (size > VAST or (is_daily and (is_leap or is_tick))):
            grades[out : back + 1] = FALSE
        elif size > VAST:  # as pence among pounds
            grades[[out, back]] = FALSE
        elif days <= WEEK and out in own:
            grade = DOUBTFUL if 2 * size**2 > variance / 4 else SLIGHT
            grades[[out, back]] = grades[[out, back]].clip(grade)
    return grades


def _usual(sizes: Array, places: np.ndarray, reach: int) -> Array:
    """The median size of the moves within `reach` rows of each place. A standstill is no move."""
    around = np.sort(sliding_window_view(np.pad(sizes, reach), 2 * reach + 1)[places])
    moving = np.count_nonzero(around, axis=1)
    return around[np.arange(len(places)), -1 - moving // 2]


def _market(row: Array, j: Position) -> float:
    """The others' median move or, of two in the middle, the smaller."""
    others = np.sort(row[~np.isnan(row) & (np.arange(len(row)) != j)])
    middle = others[(len(others) - 1) // 2 : len(others) // 2 + 1]
    return float(min(middle, key=abs, default=0.0))
