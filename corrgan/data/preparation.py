"""From the values in a file to the series whose correlation is wanted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from corrgan.arguments import MAX_DIM
from corrgan.data.codes import without_censored_rows, without_error_codes
from corrgan.data.conditions import within_conditions
from corrgan.data.leaps import without_corrupt_returns, without_leaps
from corrgan.data.missing import without_infinities
from corrgan.data.periods import (
    compounded,
    in_any_row,
    last_prices,
    on_common_labels,
    require_no_small_percent,
    without_part_periods,
    without_slower_columns,
)
from corrgan.data.quality import screened
from corrgan.data.returns import (
    checked_returns,
    log_returns,
    on_shared_dates,
    positive_prices,
    require_prices,
    without_filled_weekends,
)
from corrgan.data.screen import Screen
from corrgan.errors import InputError
from corrgan.io.dates import point_in_time
from corrgan.io.options import FINANCIAL, Options, Recording
from corrgan.io.spikes import looks_like_spikes


@np.errstate(over="ignore", invalid="ignore")  # an error code may be 1e308
def prepared(recording: Recording, options: Options) -> Recording:
    """A function of its arguments alone, which it leaves as they are."""
    frame, kind = between(recording.frame, options), str(recording.kind)
    if frame.shape[1] > MAX_DIM:
        raise InputError(f"{frame.shape[1]:,} variables are past the limit of {MAX_DIM:,}")
    if kind not in FINANCIAL:
        options.refuse(["sampling"], kind)
    if options.bin_width and kind != "spikes":
        raise InputError("bin_width is for spike times; set the kind to spikes too")
    if recording.conditions is not None:
        options.refuse(["sampling"], "trials with conditions")
    if options.condition is not None and recording.conditions is None:
        raise InputError(
            "condition must name a column of a table; "
            "for arrays, pass the conditions to corrgan.correlation"
        )
    if options.clean and kind == "signals":
        frame = without_censored_rows(frame)
    screen = Screen(frame)
    if np.isinf([screen.low, screen.high]).any():
        screen = Screen(frame := without_infinities(frame))
    if kind == "signals" and looks_like_spikes(frame):
        raise InputError(
            "the two columns look like units and spike times, not signals; "
            "set the kind to spikes, and a bin_width"
        )
    if options.clean and kind != "spikes":
        frame = without_error_codes(screen)
    if kind == "prices":
        require_prices(frame, options.clean)
        frame = positive_prices(frame) if (screen.low <= 0).any() else frame
        frame = _price_returns(on_common_labels(frame), options)
    elif kind == "returns":
        frame = _given_returns(on_common_labels(checked_returns(frame)), options)
    _usable(frame)
    if recording.conditions is not None:
        frame = within_conditions(frame, recording.conditions[frame.index].to_numpy())
    return replace(recording, frame=screened(frame, kind) if options.clean else frame)


def _price_returns(prices: pd.DataFrame, options: Options) -> pd.DataFrame:
    prices = without_filled_weekends(prices) if options.clean else prices
    if not options.sampling:
        prices = on_shared_dates(_in_step(prices, options))
        returns = _usable(log_returns(prices))
        return without_leaps(returns, prices) if options.clean else returns
    # A holiday costs a week or a month nothing, so those are aligned only once they are formed.
    coarse = last_prices(prices, options.sampling)
    if not options.clean:
        return log_returns(on_shared_dates(_usable(coarse)))
    fine = _usable(log_returns(prices.ffill()).mask(prices.isna()))
    sound = without_leaps(fine, prices)
    coarse = on_shared_dates(without_slower_columns(_usable(coarse[sound.columns])))
    returns = log_returns(coarse).mask(_spoiled(fine, sound, coarse.index))
    return without_part_periods(returns, prices, options.sampling, "prices")


def _given_returns(returns: pd.DataFrame, options: Options) -> pd.DataFrame:
    sound = without_corrupt_returns(_usable(returns)) if options.clean else returns
    if not options.sampling:
        return _in_step(sound, options)
    coarse = compounded(_usable(sound), options.sampling)
    if not options.clean:
        return coarse
    require_no_small_percent(sound)
    coarse = without_slower_columns(coarse)
    coarse = coarse.mask(_spoiled(returns, sound, coarse.index))
    return without_part_periods(coarse, returns, options.sampling, "returns")


def _in_step(frame: pd.DataFrame, options: Options) -> pd.DataFrame:
    return without_slower_columns(frame) if options.clean else frame


def _spoiled(fine: pd.DataFrame, sound: pd.DataFrame, last_dates: pd.Index) -> pd.DataFrame:
    """A leap shows at the finest step; it spoils the period that holds it."""
    return in_any_row(sound.isna() & fine[sound.columns].notna(), last_dates)


def _usable(frame: pd.DataFrame) -> pd.DataFrame:
    if not frame.shape[1]:
        raise InputError("every column is corrupt; check the kind, or set clean to False")
    if len(frame) < 2:
        raise InputError("has too few rows for a correlation; check start, end and sampling")
    return frame


def between(frame: pd.DataFrame, options: Options) -> pd.DataFrame:
    if options.start is not None:
        frame = frame[frame.index >= point_in_time("start", options.start, frame.index)]
    if options.end is not None:
        frame = frame[frame.index <= point_in_time("end", options.end, frame.index, closing=True)]
    if frame.empty:
        raise InputError("has no rows between start and end")
    return frame
