"""From the values in a file to the series whose correlation is wanted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from corrgan.arguments import MAX_DIM
from corrgan.errors import InputError
from corrgan.series.dates import moment
from corrgan.series.estimators import ROUNDING
from corrgan.series.leaps import without_corrupt_returns, without_leaps
from corrgan.series.options import FINANCIAL, Options, Recording, report
from corrgan.series.quality import screened
from corrgan.series.returns import checked_prices, checked_returns, log_returns
from corrgan.series.sampling import compounded, in_any_row, last_prices
from corrgan.series.spikes import looks_like_spikes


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


def without_infinities(frame: pd.DataFrame) -> pd.DataFrame:
    infinite = np.isinf(frame.to_numpy())
    report("took infinite values as missing in", frame.columns[infinite.any(axis=0)])
    return frame.mask(infinite) if infinite.any() else frame


def without_condition_means(frame: pd.DataFrame, conditions: np.ndarray) -> pd.DataFrame:
    """What varies from trial to trial within a condition: its correlation is noise correlation."""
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
    return residuals.mask(residuals.abs() <= ROUNDING * frame.abs(), 0.0)


def _between(frame: pd.DataFrame, options: Options) -> pd.DataFrame:
    if options.start is not None:
        frame = frame[frame.index >= moment("start", options.start, frame.index)]
    if options.end is not None:
        frame = frame[frame.index <= moment("end", options.end, frame.index, closing=True)]
    if frame.empty:
        raise InputError("has no rows between start and end")
    return frame
