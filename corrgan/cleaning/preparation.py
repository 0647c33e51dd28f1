"""From the values in a file to the series whose correlation is wanted."""

from dataclasses import replace

import pandas as pd

from corrgan.arguments import MAX_DIM
from corrgan.cleaning.leaps import without_corrupt_returns, without_leaps
from corrgan.cleaning.periods import compounded, in_any_row, last_prices
from corrgan.cleaning.quality import screened
from corrgan.cleaning.returns import checked_prices, checked_returns, log_returns
from corrgan.errors import InputError
from corrgan.estimation.conditions import without_condition_means
from corrgan.estimation.missing import without_infinities
from corrgan.readers.dates import point_in_time
from corrgan.readers.options import FINANCIAL, Options, Recording
from corrgan.readers.spikes import looks_like_spikes


def prepared(recording: Recording, options: Options) -> Recording:
    frame, kind = _between(recording.frame, options), str(recording.kind)
    if frame.shape[1] > MAX_DIM:
        raise InputError(f"{frame.shape[1]:,} variables are past the limit of {MAX_DIM:,}")
    if options.sampling and kind not in FINANCIAL:
        raise InputError(f"sampling is for prices and returns, and these are {kind}")
    if options.bin_width and kind != "spikes":
        raise InputError("bin_width is for spike times; set the kind to spikes too")
    if options.condition is not None and recording.conditions is None:
        raise InputError(
            "condition must name a column of a table; "
            "for arrays, pass the conditions to corrgan.correlation"
        )
    frame = without_infinities(frame)
    if kind == "signals" and looks_like_spikes(frame):
        raise InputError(
            "the two columns look like units and spike times, not signals; "
            "set the kind to spikes, and a bin_width"
        )
    if kind == "prices":
        frame = _price_returns(checked_prices(frame), options)
    elif kind == "returns":
        frame = _given_returns(checked_returns(frame), options)
    _usable(frame)
    if recording.conditions is not None:
        frame = without_condition_means(frame, recording.conditions[frame.index].to_numpy())
    return replace(recording, frame=screened(frame, kind) if options.clean else frame)


def _price_returns(prices: pd.DataFrame, options: Options) -> pd.DataFrame:
    coarse = last_prices(prices, options.sampling) if options.sampling else None
    fine = _usable(log_returns(prices))
    sound = without_leaps(fine) if options.clean else fine
    if coarse is None:
        return sound
    # A leap shows at the finest step; it spoils the period that holds it.
    spoiled = in_any_row(sound.isna() & fine[sound.columns].notna(), coarse.index)
    return log_returns(coarse)[sound.columns].mask(spoiled)


def _given_returns(returns: pd.DataFrame, options: Options) -> pd.DataFrame:
    returns = without_corrupt_returns(_usable(returns)) if options.clean else returns
    return compounded(_usable(returns), options.sampling) if options.sampling else returns


def _usable(frame: pd.DataFrame) -> pd.DataFrame:
    if not frame.shape[1]:
        raise InputError("every column is corrupt; check the kind, or set clean to False")
    if len(frame) < 2:
        raise InputError("has too few rows for a correlation; check start, end and sampling")
    return frame


def _between(frame: pd.DataFrame, options: Options) -> pd.DataFrame:
    if options.start is not None:
        frame = frame[frame.index >= point_in_time("start", options.start, frame.index)]
    if options.end is not None:
        frame = frame[frame.index <= point_in_time("end", options.end, frame.index, closing=True)]
    if frame.empty:
        raise InputError("has no rows between start and end")
    return frame
