"""Histories whose rows would mislead: those of a peg that began or ended, and smoothed ones."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.errors import notify_about
from corrgan.forecasting.history import FAR_OUT
from corrgan.matrix.entries import Array

FEWEST_SINCE, FEWEST_BEFORE = 3, 20  # moves on each side of a break
COMPARED = 250  # moves before a break, at most, since older ones may be of yet another regime
SHORTEST_PEG = 21  # rows, since a few quiet ones may be a halt
BREAK = 12.0  # a change in the typical move that is past those of crises; twice that over few moves
OVERSHOOT = 1.5  # of the first moves after a peg
# Autocorrelations, in themselves and in standard errors: of smoothed returns, and of doubtful ones.
SMOOTH, DOUBTFUL = (0.3, 2.5), (0.2, 2.0)
SMOOTHEST = 0.85  # the share of a return that may be carried over from earlier ones


def mended(history: pd.DataFrame, horizon: int) -> Array:
    """Its returns as the network should read them, with a notice of each change."""
    returns = history.to_numpy(copy=True)
    sizes = np.fmax(np.abs(returns), 0)
    # One devaluation, long ago, would set a pegged rate's mean and scale.
    far, past = 2 * FAR_OUT * sizes.sum(axis=0) / (sizes > 0).sum(axis=0), returns[:-SHORTEST_PEG]
    np.clip(past, -far, far, out=past)
    roots = np.sqrt(sizes, out=sizes)  # in which single jumps count for little
    following, errors = _autocorrelations(roots, returns)
    is_smooth, is_doubtful = (
        (following > np.maximum(least, count * errors)) & (horizon > 1)
        for least, count in (SMOOTH, DOUBTFUL)
    )
    notify_about(
        "may be riskier than forecast, since each return follows the last somewhat",
        history.columns[is_doubtful & ~is_smooth],
    )
    smoothed = [j for j in np.flatnonzero(is_smooth) if _unsmooth(returns[:, j], horizon)]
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


def _autocorrelations(roots: Array, returns: Array) -> tuple[Array, Array]:
    """With their standard errors."""
    signed = np.copysign(roots, returns)
    signed -= (roots > 0) * (signed.sum(axis=0) / (counts := (roots > 0).sum(axis=0)))
    following = np.einsum("ij,ij->j", signed[1:], signed[:-1]) / np.square(signed).sum(axis=0)
    return following, counts**-0.5


def _unsmooth(returns: Array, horizon: int) -> bool:
    """Take out what the last two returns explain, and keep the variance of the coming sum."""
    moves = np.nan_to_num(returns - (mean := np.nanmean(returns)))
    earlier = np.c_[np.r_[0, moves[:-1]], np.r_[0, 0, moves[:-2]]]
    carried = np.linalg.lstsq(earlier, moves)[0] * (1 - 1 / horizon)
    if carried.sum() <= 0:
        return False
    fresh = (moves - earlier @ carried) / (1 - min(carried.sum(), SMOOTHEST))
    returns[...] = np.where(np.isnan(returns), np.nan, mean + fresh)
    return True


def _uneven(roots: Array) -> NDArray[np.intp]:
    """The few assets worth a search for a break, by a look at ages that double."""
    ages = FEWEST_SINCE * 2 ** np.arange(int(np.log2(len(roots) / FEWEST_SINCE)))
    beyond = np.arange(len(roots))[::-1] - ages[:, None]
    sides = np.array([beyond < 0, (beyond >= 0) & (beyond < COMPARED)], float)
    after, before = (sides @ roots + 1e-300) / (sides @ (roots > 0) + 1e-300)
    changes = 2 * np.log(after / before)
    changes = np.where(2 * ages[:, None] > SHORTEST_PEG, np.abs(changes), changes)
    return np.flatnonzero((changes > np.log(BREAK / 3)).any(axis=0))


def _rescale(returns: Array) -> bool:
    """Bring the rows before each break near the size of those after it, the likeliest first."""
    moved = np.flatnonzero(np.abs(returns) > 0)
    counts = np.arange(FEWEST_BEFORE, len(moved) - FEWEST_SINCE + 1)
    if not len(counts):
        return False
    roots, since = np.sqrt(np.abs(returns[moved])), len(moved) - counts
    sums, earlier = np.r_[0, roots.cumsum()], np.minimum(counts, COMPARED)
    before, after = sums[counts] - sums[counts - earlier], roots[::-1].cumsum()[since - 1]
    together = np.log((before + after) / (earlier + since))
    before, after = np.log(before / earlier), np.log(after / since)
    changes, stops = 2 * (after - before), moved[counts - 1] + 1
    is_large = np.abs(changes) > np.log(BREAK * (1 + FEWEST_SINCE / since))
    is_large &= (changes > 0) | (len(returns) - stops >= SHORTEST_PEG)
    if not is_large.any():
        return False
    best = ((earlier * (before - together) + since * (after - together)) * is_large).argmin()
    returns[: stops[best]] *= np.exp(changes[best]) / (OVERSHOOT if changes[best] > 0 else 1)
    _rescale(returns)
    return True
