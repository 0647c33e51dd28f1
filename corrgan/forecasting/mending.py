"""Histories whose rows would mislead: those of a peg that began or ended, and smoothed ones."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.errors import notify_about
from corrgan.forecasting.history import FAR_OUT
from corrgan.matrix.entries import Array

FEWEST_SINCE, FEWEST_BEFORE = 3, 20  # moves on each side of a break
SHORTEST_PEG = 21  # rows, since a few quiet ones may be a halt
# Changes in the typical move: one that passes and one that stays. Those between stay in part.
CRISIS, BREAK = 8.0, 14.0
OVERSHOOT = 1.5  # of the first moves after a peg
SMOOTH, CLEARLY = 0.3, 3.5  # an autocorrelation: in itself, and in standard errors
SMOOTHEST = 0.85  # the share of a return that may be carried over from earlier ones


def mended(history: pd.DataFrame) -> Array:
    """Its returns as the network should read them, with a notice of each change."""
    returns = history.to_numpy(copy=True)
    sizes = np.fmax(np.abs(returns), 0)
    # One devaluation, long ago, would set a pegged rate's mean and scale.
    far, past = 2 * FAR_OUT * sizes.sum(axis=0) / (sizes > 0).sum(axis=0), returns[:-SHORTEST_PEG]
    np.clip(past, -far, far, out=past)
    roots = np.sqrt(sizes, out=sizes)  # in which single jumps count for little
    smoothed = [j for j in _smoothed(roots, returns) if _unsmooth(returns[:, j])]
    notify_about(
        "each return follows the last, as appraised or stale values do, which hides risk; so the "
        "forecast is of the larger, unsmoothed returns of",
        history.columns[smoothed],
    )
    broken = [j for j in _uneven(roots) if _rescale(returns[:, j])]
    notify_about(
        f"took a change of over {BREAK:g} times in the size of the moves as lasting, as when a "
        "peg begins or ends, in",
        history.columns[broken],
    )
    return returns


def _smoothed(roots: Array, returns: Array) -> NDArray[np.intp]:
    """The assets whose returns clearly follow their last ones."""
    signed = np.copysign(roots, returns)
    signed -= (roots > 0) * (signed.sum(axis=0) / (counts := (roots > 0).sum(axis=0)))
    following = np.einsum("ij,ij->j", signed[1:], signed[:-1]) / np.square(signed).sum(axis=0)
    return np.flatnonzero(following > np.maximum(SMOOTH, CLEARLY / np.sqrt(counts)))


def _unsmooth(returns: Array) -> bool:
    """Take out what the last two returns explain, and keep the variance of long sums."""
    moves = np.nan_to_num(returns - (mean := np.nanmean(returns)))
    earlier = np.c_[np.r_[0, moves[:-1]], np.r_[0, 0, moves[:-2]]]
    carried = np.linalg.lstsq(earlier, moves)[0]
    if carried.sum() <= 0:
        return False
    fresh = (moves - earlier @ carried) / (1 - min(carried.sum(), SMOOTHEST))
    returns[...] = np.where(np.isnan(returns), np.nan, mean + fresh)
    return True


def _uneven(roots: Array) -> NDArray[np.intp]:
    """The few assets worth a search for a break, by a look at ages that double."""
    ages = FEWEST_SINCE * 2 ** np.arange(int(np.log2(len(roots) / FEWEST_SINCE)))
    is_later = np.arange(len(roots))[::-1] < ages[:, None]
    sides = np.array([is_later, ~is_later], float)
    after, before = (sides @ roots + 1e-300) / (sides @ (roots > 0) + 1e-300)
    changes = 2 * np.log(after / before)
    changes = np.where(2 * ages[:, None] > SHORTEST_PEG, np.abs(changes), changes)
    return np.flatnonzero((changes > np.log(CRISIS / 2)).any(axis=0))


def _rescale(returns: Array) -> bool:
    """Bring the rows before each change near the size of those after it. Was one a break?"""
    moved = np.flatnonzero(np.abs(returns) > 0)
    counts = np.arange(FEWEST_BEFORE, len(moved) - FEWEST_SINCE + 1)
    if not len(counts):
        return False
    roots, since = np.sqrt(np.abs(returns[moved])), len(moved) - counts
    before = np.log(roots.cumsum()[counts - 1] / counts)
    after = np.log(roots[::-1].cumsum()[since - 1] / since)
    best = (counts * before + since * after).argmin()
    change, stop = 2 * (after - before)[best], moved[counts[best] - 1] + 1
    if abs(change) <= np.log(CRISIS) or (change < 0 and len(returns) - stop < SHORTEST_PEG):
        return False
    lasting = np.interp(abs(change), np.log([CRISIS, BREAK]), [0, 1])
    returns[:stop] *= np.exp(lasting * (change - (change > 0) * np.log(OVERSHOOT)))
    if lasting < 1:
        return False
    _rescale(returns)
    return True
