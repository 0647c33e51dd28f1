"""Codes for a missing value, such as -9999 or a survey's -9, where a value should be.

A code that cannot be data is left out. One that may be data stops the read.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from corrgan.data.screen import Mask, Screen
from corrgan.errors import InputError, name_some, notify, notify_about
from corrgan.matrix.entries import Array

Codes = Sequence[float] | None

_NINES = [(10**digits - 1) / 10**places for places in range(3) for digits in range(2 + places, 12)]
_REPEATS = [digit * (10**length - 1) // 9 for digit in range(4, 9) for length in range(2, 7)]
_LIMITS = [2**15 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1]
# In single precision, as a file may have kept them.
_LONG = np.array(
    [*_NINES, *_LIMITS, *-np.array([*_NINES, *_REPEATS, *_LIMITS, 2**15, 2**31])], np.float32
)
_SHORT = [8, 9, 77, 88, 97, 98, 777, 888, 997, 998, 9997, 9998, -7, -8, -9, -97, -98, -997, -998]
_BELOW_ZERO = [-1, -2, -3]  # codes only where no other value is negative
_ANY = np.sort(np.r_[_LONG, _SHORT, _BELOW_ZERO].astype(np.float32))
_HUGE = 1e19
_FEWEST_VALUES, _FEWEST_ANSWERS = 5, 10
_TELLING_GAP = 6


def without_codes(screen: Screen, codes: Codes, *, ask: bool = True) -> pd.DataFrame:
    """`codes` are the user's, and an empty list says that every value is real.

    Without them, a likely code stops the read, if that is to `ask`.
    """
    if codes is not None and not codes:
        return screen.reported()
    spans = np.sort((screen.high - screen.low)[screen.high > screen.low])
    typical = spans[(len(spans) - 1) // 2] if len(spans) else 0.0
    wide, fillers = screen.high - screen.low > 100 * typical, _row_fillers(screen.series)
    ends = np.stack([screen.low, screen.high])
    marked = _among(ends, _ANY) | np.isin(ends, fillers) if len(fillers) else _among(ends, _ANY)
    likely, lone = {}, []
    for j in np.flatnonzero(wide | marked.any(axis=0)):
        values = screen.series[j]
        false = _false(values, fillers, np.fmax.reduce(screen.high))
        if wide[j]:
            excess = _excess(np.where(false, np.nan, values), typical)
            false |= excess > 10**4
            if np.count_nonzero(extreme := (excess > 1) & ~false) == 1:
                lone.append(f"{screen.labels[j]} ({screen.when(extreme)})")
        if ask and (found := list(_likely(values[~false & ~np.isnan(values)], ends))):
            likely[screen.labels[j]] = found
        screen.drop_rows(j, false, "corrupt values")
    told = [f"{name} ({', '.join(f'{x:g}' for x in own)})" for name, own in likely.items()]
    if told and codes is None:
        listed = ",".join(f"{code:g}" for code in sorted(set().union(*likely.values())))
        raise InputError(
            f"these values may be codes for a missing one: {name_some(told)}; set "
            f"missing_codes=[{listed}] if they are, or missing_codes=none if they are real "
            "(--missing-codes, or data.missing_codes)"
        )
    notify_about("kept values that may be codes too, but are not among missing_codes", told)
    notify_about("kept a lone extreme value, which outweighs all the others, in", lone)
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
    """For columns that each have a scale of their own: 99 is no rating, whatever the incomes."""
    frame = without_named_codes(frame, codes)
    # First as one table, so that a refusal names all of its codes.
    frame = without_codes(Screen(frame), codes, ask=codes is None)
    return pd.concat([without_codes(Screen(frame[[name]]), codes) for name in frame], axis=1)


def without_censored_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Scrubbing may leave rows of zeros, which would correlate all signals far above zero."""
    values = frame.to_numpy()
    censored = ~(np.abs(values[:, 0]) > 0)
    if values.shape[1] < 3 or not censored.any():
        return frame
    rows = values[censored]
    censored[censored] = (rows == 0).any(axis=1) & ~(np.abs(rows) > 0).any(axis=1)
    if not _FEWEST_VALUES <= (~censored).sum() < len(values):
        return frame
    rest = frame[~censored]
    if (rest.min() > 2 * rest.std()).mean() <= 0.5:  # as in counts or claims, zero is a value too
        return frame
    notify(f"left out {censored.sum():,} of {len(values):,} rows of zeros, as censored samples")
    return frame.mask(np.broadcast_to(censored[:, None], values.shape))


def _false(values: Array, fillers: Array, largest: float) -> Mask:
    """Known by its spelling or by filling a row, and far from the other values.

    Size alone proves little: a gene may be expressed 10,000 times more in a few samples.
    """
    # In a table of larger counts, 99 is one like any other.
    spelled = _among(values, np.sort(_LONG)) & ((values != 99) | (largest <= 99))
    suspect = spelled | np.isin(values, fillers)
    rest = values[~suspect & ~np.isnan(values)]
    if len(rest) < _FEWEST_VALUES:
        return np.zeros(len(values), bool)
    low, high = rest.min(), rest.max()
    beyond = np.fmax(low - values, values - high)
    # A silent neuron's one event may be any number, but not a negative or a huge one.
    far = (beyond > 10 * (high - low)) & ((low < high) | (beyond > _HUGE))
    negative = (values < min(low, 0)) & ((low >= 0) | (beyond > 2 * (high - low)))
    return (suspect & far) | (spelled & negative)


def _likely(values: Array, ends: Array) -> Iterator[float]:
    """The values at either end that are spelled as codes, and stand apart from the rest.

    `ends` has the lowest and the highest value of each column in the table.
    """
    distinct, counts = np.unique(values, return_counts=True)
    spelled = _among(distinct, _ANY)
    first = int(np.cumprod(spelled & (distinct < 0)).sum())
    stop = len(distinct) - int(np.cumprod((spelled & (distinct > 0))[::-1]).sum())
    if stop - first < 2 or len(values) < _FEWEST_ANSWERS:
        return
    below, rest = distinct[:first], distinct[first:stop]
    # A change or a balance runs through zero, here or in other columns, or mirrors its top.
    others_are = np.isin(ends[0], range(-6, -1)).any()
    is_signed = (rest[0] in (0, 1, 2) and others_are) or (rest[0] == 0 and -2 in below)
    if rest[0] >= 0 and not (is_signed or np.array_equal(-below[::-1], distinct[distinct > 0])):
        yield from below
        first = 0
    # Among measurements, that a far value is whole says enough; among counts, the usual step.
    step = np.ptp(rest) / (2 * _TELLING_GAP) if (rest % 1).any() else np.diff(rest).max()
    for side, codes in ((-1, range(first)[::-1]), (1, range(stop, len(distinct)))):
        for k in codes:
            gap, count = abs(distinct[k] - distinct[k - side]), counts[k::side].max()
            # About as many values as a smooth tail would have put into the gap.
            absent = (gap / step - 1) * np.sqrt(count * counts[k - side])
            # A stray value or two are no surprise where other columns reach well into the gap.
            further = ends[side * ends > side * distinct[k - side] + gap / 3]
            is_odd = count > 2 or _among(further, _ANY).all()
            if absent >= _TELLING_GAP and is_odd and (abs(distinct[k]) > 3 or rest[0] > 0):
                yield from distinct[k::side]
                break


def _among(values: Array, codes: np.ndarray) -> Mask:
    """`codes` are sorted. Anything huge is one too."""
    single = values.clip(-_HUGE, _HUGE).astype(np.float32)
    return (codes.take(codes.searchsorted(single), mode="clip") == single) | (abs(values) > _HUGE)


def _row_fillers(series: Array) -> Array:
    """The values that fill a few rows across three or more columns, as a lost sample does."""
    if len(series) < 3 or not (alike := (series[0] == series[1]) & (series[1] == series[2])).any():
        return np.empty(0)
    rows = series[:, alike]
    values, counts = np.unique(rows[0, ~(abs(rows - rows[0]) > 0).any(axis=0)], return_counts=True)
    return values[counts <= max(1, 0.1 * series.shape[1])]


def _excess(values: Array, typical: float) -> Array:
    """Above 1 for a value far beyond both its own column and the span of a typical one."""
    low, middle, high = np.nanquantile(values, [0.05, 0.5, 0.95], method="nearest")
    if not low < middle < high:  # a sparse signal, whose rare events are its data
        return np.zeros(len(values))
    return np.abs(values - middle) / max(100 * typical, 300 * (high - low))
