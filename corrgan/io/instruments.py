"""Read NWB and EDF recordings, through libraries that are extras."""

import importlib
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from corrgan.arguments import require_room
from corrgan.errors import InputError, notify, notify_about
from corrgan.io.arrays import only_cells
from corrgan.io.opening import choose, readable_as
from corrgan.io.options import Options, Recording
from corrgan.io.spikes import binned
from corrgan.matrix.labels import distinct

_ROUNDING = 1e-9
_TRIGGERS = ("status", "trigger", "event marker")


def read_nwb(path: Path, options: Options) -> list[Recording]:
    options.refuse(["orientation"], "an NWB file")
    pynwb = _extra("pynwb", "nwb")
    with readable_as("NWB"), pynwb.NWBHDF5IO(path, "r") as io:
        file = io.read()
        kind = pynwb.ophys.RoiResponseSeries
        series = [p for p in file.objects.values() if isinstance(p, kind)]
        parts = _by_name(series) if options.kind != "spikes" else {}
        if file.units is not None and (options.kind != "signals" or not parts):
            parts["units"] = file.units
        name = choose("table of units or ROI series", sorted(parts), options.key)
        spikes = name == "units"
        frame = (_units if spikes else _rois)(parts[name], options)
        if file.invalid_times is not None:
            _blank(frame, file.invalid_times, options.bin_width or 2 * _ROUNDING)
    if not (observed := frame.notna().any(axis=1)).all():
        notify(f"left out {(~observed).sum():,} of {len(frame):,} times, unobserved or invalid")
    return [Recording(frame[observed], "spikes" if spikes else "signals")]


def read_edf(path: Path, options: Options) -> list[Recording]:
    options.refuse(["orientation"], "an EDF file")
    edfio = _extra("edfio", "edf")
    with readable_as("EDF"):
        file = (edfio.read_bdf if path.suffix.lower() == ".bdf" else edfio.read_edf)(path)
        if not file.is_continuous:
            raise InputError("the recording has breaks (EDF+D); save each part as its own file")
        by_rate: dict[str, list] = {}
        for signal in file.signals:
            if signal.label.lower() not in _TRIGGERS:
                by_rate.setdefault(f"{signal.sampling_frequency:g}", []).append(signal)
        # Not the commonest rate: a sleep recording has more slow channels than EEG.
        samples = {r: (len(group) > 1, float(r) * len(group)) for r, group in by_rate.items()}
        key = options.key or max(samples, key=samples.__getitem__, default=None)
        signals = by_rate[rate := choose("sampling rate", list(by_rate), key)]
        values = np.stack([signal.data for signal in signals]).T
    labels = distinct([signal.label for signal in signals])
    notify_about(
        f"left out triggers and, unless key names their rate, channels not sampled at {rate} Hz",
        (signal.label for signal in file.signals if signal.label not in labels),
    )
    times = pd.Index(np.arange(len(values)) / signals[0].sampling_frequency, name="time")
    return [Recording(pd.DataFrame(values, times, labels), "signals")]


def _by_name(series: list[Any]) -> dict[str, Any]:
    """Named with their parent and, where that is not enough, with their processing module."""
    short = [f"{part.parent.name}/{part.name}" for part in series]
    return {
        name if short.count(name) == 1 else f"{part.parent.parent.name}/{name}": part
        for name, part in zip(short, series, strict=True)
    }


def _units(units: Any, options: Options) -> pd.DataFrame:
    """Counts, with NaN in each bin for the whole of which the unit was not observed."""
    ids = units.id[:]
    trains = units["spike_times"]
    counts = np.diff(trains.data[:].astype(np.int64), prepend=0)
    frame = binned(np.repeat(ids, counts), np.asarray(trains.target.data[:], np.float64), options)
    frame = frame.reindex(columns=distinct(list(map(str, ids))), fill_value=0.0)
    if "obs_intervals" not in units.colnames:
        return frame
    starts, observed = frame.index.to_numpy() + _ROUNDING, np.zeros(frame.shape, bool)
    ends = frame.index.to_numpy() + options.bin_width - _ROUNDING
    for unit, intervals in enumerate(units["obs_intervals"][:]):
        for start, stop in intervals if len(intervals) else [(-np.inf, np.inf)]:
            observed[starts.searchsorted(start) : ends.searchsorted(stop), unit] = True
    return frame.where(observed)


def _blank(frame: pd.DataFrame, intervals: Any, width: float) -> None:
    """Set to NaN each row whose `width` of time overlaps one of the intervals."""
    for start, stop in zip(intervals["start_time"][:], intervals["stop_time"][:], strict=True):
        frame.loc[start - width + _ROUNDING : stop - _ROUNDING] = np.nan


def _rois(series: Any, options: Options) -> pd.DataFrame:
    require_room(series.data.shape, "save a part of the recording")
    regions, rows = series.rois.table, series.rois.data[:]
    ids = np.asarray(regions.id[:])[rows]
    values = np.asarray(series.data[:], np.float64).reshape(len(series.data), -1)
    if values.shape[1] != len(ids):  # against the standard, but common
        values = values.T
    if series.timestamps is None:
        times = series.starting_time + np.arange(len(values)) / series.rate
    else:
        times = series.timestamps[:]
    frame = pd.DataFrame(values, pd.Index(times, name="time"), ids.astype(str))
    if options.clean and "iscell" in regions.colnames:
        return only_cells(frame, np.asarray(regions["iscell"][:])[rows])
    return frame


def _extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"this format needs {module}: pip install 'corrgan[{extra}]'") from error
