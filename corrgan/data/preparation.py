"""From the values in a file to the series whose correlation is wanted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from corrgan.arguments import MAX_DIM
from corrgan.data.closures import without_days_of_rest, without_holidays
from corrgan.data.codes import without_codes, without_named_codes
from corrgan.data.estimators import ROUNDING
from corrgan.data.frames import without_infinities
from corrgan.data.jumps import without_jumps
from corrgan.data.levels import checked_prices, require_returns
from corrgan.data.periods import (
    compounded,
    last_prices,
    on_common_labels,
    without_lost_returns,
    without_part_periods,
    without_slower_columns,
    without_struck_periods,
)
from corrgan.data.quality import screened
from corrgan.data.screen import Screen
from corrgan.errors import InputError, about
from corrgan.io.dates import point_in_time
from corrgan.io.options import FINANCIAL, Options, Recording
from corrgan.io.spikes import looks_like_spikes
from corrgan.matrix.threads import BATCH_ENTRIES

_FRENCH_CODES = (-99.99, -999.0, -9999.0)


def all_prepared(recordings: list[Recording], options: Options) -> list[Recording]:
    """In place, so that each raw table is freed in its turn. A faulty column is left all NaN."""
    for position, part in enumerate(recordings):
        with about(part.name, notices=len(recordings) > 1):
            recordings[position] = prepared(part, options)
    return recordings


@np.errstate(over="ignore", invalid="ignore")  # an error code may be 1e308
def prepared(recording: Recording, options: Options) -> Recording:
    """A function of its arguments alone, which it leaves as they are."""
    frame, kind = between(recording.frame, options), str(recording.kind)
    _require_fitting_options(recording, options)
    frame = without_named_codes(frame, options.missing_codes)
    screen = Screen(frame)
    if np.isinf(screen.low).any() or np.isinf(screen.high).any():
        screen = Screen(frame := without_infinities(frame))
    if kind == "signals" and looks_like_spikes(frame):
        raise InputError(
            "the two columns look like units and spike times, not signals; "
            "set the kind to spikes, and a bin_width"
        )
    if options.clean and kind != "spikes":
        frame = without_codes(screen, options.missing_codes, ask=kind != "prices")
    splits = options.splits or recording.splits
    if kind == "prices":
        frame = checked_prices(frame, screen.low, options.clean)
        frame = _price_returns(on_common_labels(frame), options, splits)
    elif kind == "returns":
        if options.missing_codes != () and (screen.low <= _FRENCH_CODES[0]).any():
            frame = without_named_codes(frame, _FRENCH_CODES)
        require_returns(frame, options.clean)
        splits = "name" if splits == "ask" else splits  # whoever took returns allowed for them
        frame = _given_returns(_usable(on_common_labels(frame.dropna(how="all"))), options, splits)
    _usable(frame)
    if recording.conditions is not None:
        frame = within_conditions(frame, recording.conditions[frame.index].to_numpy())
    if options.clean:
        frame = screened(screen if frame is screen.frame else Screen(frame), kind)
    return replace(recording, frame=frame)


def among_many(recording: Recording) -> Recording:
    """For a use in which one column hardly matters, so that its doubtful moves are only named."""
    return replace(recording, splits="name") if recording.splits == "ask" else recording


def between(frame: pd.DataFrame, options: Options) -> pd.DataFrame:
    if options.start is not None:
        frame = frame[frame.index >= point_in_time("start", options.start, frame.index)]
    if options.end is not None:
        frame = frame[frame.index <= point_in_time("end", options.end, frame.index, closing=True)]
    if 0 in frame.shape:
        raise InputError("has no rows between start and end")
    return frame


def within_conditions(frame: pd.DataFrame, conditions: np.ndarray) -> pd.DataFrame:
    """For noise correlations: scores within each condition, so that none outweighs the others."""
    if conditions.shape != (len(frame),) or pd.isna(conditions).any():
        raise InputError(f"there must be one condition for each of the {len(frame):,} rows")
    groups = frame.groupby(conditions)
    if 2 * groups.ngroups > len(frame):
        raise InputError(
            f"{groups.ngroups:,} conditions in {len(frame):,} rows leave too few repeats of each "
            "for noise correlations; check the column of conditions"
        )
    residuals = without_infinities(frame - groups.transform("mean"))
    # A response that the condition fixes leaves only rounding, which must not count as noise.
    residuals = residuals.mask(residuals.abs() <= ROUNDING * frame.abs(), 0.0)
    residuals /= residuals.abs().max().replace(0, 1)  # keeps the squares in range
    spread = (residuals**2).groupby(conditions).transform("mean") ** 0.5
    return residuals / spread.replace(0, 1)


def _log_returns(prices: pd.DataFrame) -> pd.DataFrame:
    """A few columns at a time, whose logarithms stay in the cache."""
    series, step = prices.to_numpy().T, BATCH_ENTRIES // max(len(prices), 1) + 1
    returns = np.empty_like(series[:, 1:], order="C")
    for start in range(0, len(series), step):
        logs = np.log(series[start : start + step])
        np.subtract(logs[:, 1:], logs[:, :-1], out=returns[start : start + step])
    return pd.DataFrame(returns.T, prices.index[1:], prices.columns, copy=False)


def _require_fitting_options(recording: Recording, options: Options) -> None:
    if (dim := recording.frame.shape[1]) > MAX_DIM:
        raise InputError(f"{dim:,} variables are past the limit of {MAX_DIM:,}")
    if recording.kind not in FINANCIAL and (options.sampling or options.splits):
        options.refuse(["sampling", "splits"], str(recording.kind))
    if options.splits == "remove" and not options.clean:
        raise InputError("splits=remove is a part of cleaning; leave clean unset")
    if options.bin_width and recording.kind != "spikes":
        raise InputError("bin_width is for spike times; set the kind to spikes too")
    if recording.conditions is not None:
        options.refuse(["sampling"], "trials with conditions")
    elif options.condition is not None:
        raise InputError(
            "condition must name a column of a table; "
            "for arrays, pass the conditions to corrgan.correlation"
        )


def _price_returns(prices: pd.DataFrame, options: Options, splits: str) -> pd.DataFrame:
    prices, sampling = without_days_of_rest(prices, filled_too=options.clean), options.sampling
    # A holiday costs a week or a month nothing, so those are aligned only once they are formed.
    kept = last_prices(prices, sampling) if sampling else prices
    kept = without_holidays(without_slower_columns(kept) if options.clean else kept)
    returns = _usable(_log_returns(kept))
    if not options.clean:
        return returns
    if not sampling:
        return without_jumps(returns, kept, splits)
    fine = _log_returns(prices.ffill()).mask(prices.isna())
    returns = without_struck_periods(returns, fine, without_jumps(fine, prices, splits))
    listed = prices.notna()[::-1].cummax()[::-1]  # the next price makes up for a gap
    return without_part_periods(returns, listed, sampling)


def _given_returns(fine: pd.DataFrame, options: Options, splits: str) -> pd.DataFrame:
    sampling = options.sampling
    if not options.clean:
        return compounded(fine, sampling, strict=False) if sampling else fine
    sound = _usable(without_jumps(fine, None, splits))
    if not sampling:
        return without_slower_columns(sound)
    returns = without_slower_columns(compounded(sound, sampling, strict=True))
    returns = without_struck_periods(without_lost_returns(returns, fine), fine, sound)
    return without_part_periods(returns, fine.notna(), sampling)


def _usable(frame: pd.DataFrame) -> pd.DataFrame:
    if not frame.shape[1]:
        raise InputError("every column is corrupt; check the kind, or set clean to False")
    if len(frame) < 2:
        raise InputError("has too few rows for a correlation; check start, end and sampling")
    return frame
