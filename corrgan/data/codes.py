"""Codes for a missing value, such as -9999 or a survey's -9, where a value should be.

A code that cannot be data is left out. One that may be data stops the read.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from corrgan.data.screen import Mask, Screen
from corrgan.errors import InputError, name_some, notify, notify_about
from corrgan.matrix.entries import Array

Codes = Sequence[float] | None

_NINES = [(10**digits - 1) / 10**places for places in range(3) for digits in range(2 + places, 12)]
_REPEATS = [digit * (10**length - 1) // 9 for digit in range(4, 9) for length in range(2, 7)]
_LIMITS = [2**15 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1]
_NEGATIVE = -np.array([*_NINES, *_REPEATS, *_LIMITS, 2**15, 2**31])
_LONG = np.sort(np.r_[_NINES, _LIMITS, _NEGATIVE].astype("f"))  # as a file may have rounded them
_SHORT = [8, 9, 77, 88, 97, 98, 777, 888, 997, 998, 9997, 9998]
_BELOW = [1, 2, 3, 7, 8, 9, 97, 98, 997, 998, 0.999, 0.9999, 9.9, 9.99, 9.999]
_ANY = np.sort(np.r_[_LONG, _SHORT, -np.array(_BELOW)].astype("f"))
_SIGNED = [-4, -5, -6, *range(-30, -9)]  # the lowest values of columns that run through zero
_HUGE, _FAR = 1e19, 10  # in itself, and in spans of the other values
_FEWEST_VALUES, _FEWEST_ANSWERS = 5, 10
_TELLING_GAP = 6


def without_codes(
    screen: Screen, codes: Codes, *, ask: bool = True, one_scale: bool = True
) -> pd.DataFrame:
    """`codes` are the user's, and an empty list says that every value is real.

    Without them, a likely code stops the read, if that is to `ask`. Unless the columns have
    `one_scale`, each is judged alone: 99 is no rating, whatever the incomes.
    """
    if codes == ():
        return screen.reported()
    ends, likely = np.stack([screen.low, screen.high]), {}
    marked = _among(ends, _ANY) | ((np.floor(ends) == ends) & (screen.low <= 1))  # or a scale
    for j in np.flatnonzero(marked.any(axis=0)):
        if _is_unbroken(screen.series[j], screen.low[j], screen.high[j]):
            continue
        alike = ends if one_scale else ends[:, [j]]
        screen.drop_rows(j, _false(screen.series[j], np.nanmax(alike)), "corrupt values")
        if ask and (found := _likely(screen.series[j], alike)):
            likely[screen.labels[j]] = found
    told = [f"{name} ({', '.join(f'{x:g}' for x in own)})" for name, own in likely.items()]
    if told and codes is None:
        listed = ",".join(f"{code:g}" for code in sorted(set().union(*likely.values())))
        raise InputError(
            f"these values may be codes for a missing one: {name_some(told)}; set "
            f"missing_codes=[{listed}] if they are, or missing_codes=none if they are real "
            "(--missing-codes, or data.missing_codes)"
        )
    notify_about("kept values that may be codes too, but are not among missing_codes", told)
    _strike_lost_samples(screen)
    _strike_absurd_values(screen)
    return screen.reported()


def without_named_codes(frame: pd.DataFrame, codes: Codes) -> pd.DataFrame:
    if not codes:
        return frame
    values = frame.to_numpy()
    coded = np.isin(values, codes) | np.isin(values, np.array(codes, np.float32))
    listed = ", ".join(f"{code:g}" for code in codes)
    notify_about(f"took {listed} as missing in", frame.columns[coded.any(axis=0)])
    return frame.mask(coded) if coded.any() else frame


def answers_without_codes(frame: pd.DataFrame, codes: Codes) -> pd.DataFrame:
    return without_codes(Screen(without_named_codes(frame, codes)), codes, one_scale=False)


def _is_unbroken(values: Array, low: float, high: float) -> bool:
    """Counts that leave no gap for a code. This is quick to see, and clears most columns."""
    return low == 0 and high < 99 and bool(np.bincount(np.fmax(values, 0).astype(int)).all())


def _false(values: Array, largest: float) -> Mask:
    """Known by its spelling, and far from the other values."""
    # In a table of larger counts, 99 is one like any other.
    spelled = _among(values, _LONG) & ((values != 99) | (largest <= 99))
    rest = values[~spelled & ~np.isnan(values)]
    if len(rest) < _FEWEST_VALUES:
        return np.zeros(len(values), bool)
    low, high = rest.min(), rest.max()
    beyond = np.fmax(low - values, values - high)
    # A silent neuron's one event may be any number, but not a negative or a huge one.
    far = (beyond > _FAR * (high - low)) & ((low < high) | (beyond > _HUGE))
    return spelled & (far | (values < min(low, 0)) & ((low >= 0) | (beyond > 2 * (high - low))))


def _likely(values: Array, ends: Array) -> list[float]:
    """The values at either end that are spelled as codes, or lie off a scale, and stand apart.

    `ends` has the lowest and the highest value of each column on the same scale.
    """
    values = values[~np.isnan(values)]
    is_whole = np.array_equal(values, np.floor(values))
    if not is_whole and values[-1] == -1:  # a bankrupt stock's last return
        values = values[:-1]
    distinct, counts = np.unique(values, return_counts=True)
    top = _top_of_scale(distinct, counts) if is_whole else 0
    spelled = (distinct < 0) | (distinct > top) if top else _among(distinct, _ANY)
    first = int(np.cumprod(spelled & (distinct < 0)).sum())
    stop = len(distinct) - int(np.cumprod((spelled & (distinct > 0))[::-1]).sum())
    if stop - first < 2 or len(values) < _FEWEST_ANSWERS:
        return []
    found, below, rest = [], distinct[:first], distinct[first:stop]
    # Among measurements, that a far value is so spelled says enough; among counts, the usual step.
    step = np.ptp(rest) / (2 * _TELLING_GAP) if (rest % 1).any() else np.diff(rest).max()
    # A change or a balance runs through zero, here or in other columns, or mirrors its top.
    is_mirrored = first > 0 and 0 <= distinct[-1] + below[0] <= 1
    is_signed = is_mirrored or (rest[0] <= 3 * step and np.isin(ends[0], _SIGNED).any())
    if rest[0] == 0:
        is_signed |= -2 in below or -2 in ends or -3 in ends
    if rest[0] >= 0 and (not is_signed or (top and rest[0] == 1)):  # no scale skips its 0
        found, first = list(below), 0
    for side, codes in ((-1, range(first)[::-1]), (1, range(stop, len(distinct)))):
        for k in codes:
            gap, count = abs(distinct[k] - distinct[k - side]), counts[k::side].max()
            # About as many values as a smooth tail would have put into the gap.
            absent = (gap / step - 1) * np.sqrt(count * counts[k - side])
            # Where other columns reach well into the gap, one of many may be thin by chance.
            further = ends[side * ends > side * distinct[k - side] + gap / 3]
            is_odd = count > 2 and absent >= _TELLING_GAP + 2 * np.log(ends.shape[1])
            if is_odd or (absent >= _TELLING_GAP and _among(further, _ANY).all()):
                found += list(distinct[k::side])
                break
    return found


def _top_of_scale(distinct: Array, counts: np.ndarray) -> int:
    """That of answers such as 1 to 5, which hold nearly all values, and the top many; or else 0."""
    top = int(np.isin(np.arange(1, 13), distinct).argmin())
    shares = counts[(distinct >= 0) & (distinct <= top)] / counts.sum()
    is_scale = top >= 3 and shares.sum() > 2 / 3 and shares[-1] > 0.03
    return top if is_scale and counts.sum() >= 5 * _FEWEST_ANSWERS else 0


def _strike_lost_samples(screen: Screen) -> None:
    """Rows that one value fills, far from most columns. Scrubbing's zeros need not lie as far."""
    series = screen.series
    if len(series) < 3 or not (flat := (series[:2] == series[1:3]).any(axis=0)).any():
        return
    flat[flat] = np.fmin.reduce(series[:, flat]) == np.fmax.reduce(series[:, flat])
    if not _FEWEST_VALUES <= (~flat).sum() < len(flat):
        return
    rest, fillers = pd.DataFrame(series[:, ~flat].T), np.fmax.reduce(series[:, flat])[:, None]
    low, high = rest.min().to_numpy(), rest.max().to_numpy()
    reach = np.where(fillers == 0, 2 * rest.std(), _FAR * (high - low))
    flat[flat] = ((np.fmax(low - fillers, fillers - high) > reach) & (reach > 0)).mean(axis=1) > 0.5
    if flat.any():
        notify(
            f"left out {flat.sum():,} of {len(flat):,} rows of zeros or of one far value, as lost"
        )
        screen.strike(slice(None), flat)


def _strike_absurd_values(screen: Screen) -> None:
    """Size alone proves little: a gene may be expressed 10,000 times more in a few samples."""
    spans, lone = screen.high - screen.low, []
    moving = np.sort(spans[spans > 0])
    typical = 100 * moving[(len(moving) - 1) // 2] if len(moving) else 0.0
    for j in np.flatnonzero(spans > typical):
        low, middle, high = np.nanquantile(screen.series[j], [0.05, 0.5, 0.95], method="nearest")
        if low < middle < high:  # or else it is a sparse signal, whose rare events are its data
            excess = np.abs(screen.series[j] - middle) / max(typical, 300 * (high - low))
            screen.drop_rows(j, excess > 10**4, "corrupt values")
            if np.count_nonzero(extreme := (excess > 1) & (excess <= 10**4)) == 1:
                lone.append(f"{screen.labels[j]} ({screen.when(extreme)})")
    notify_about("kept a lone extreme value, which outweighs all the others, in", lone)


def _among(values: Array, codes: np.ndarray) -> Mask:
    """`codes` are sorted. Anything huge is one too."""
    single = values.clip(-_HUGE, _HUGE).astype(np.float32)
    return (codes.take(codes.searchsorted(single), mode="clip") == single) | (abs(values) > _HUGE)
