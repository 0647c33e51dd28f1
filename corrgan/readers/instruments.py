"""Read NWB and EDF recordings, through libraries that are extras."""

import importlib
from pathlib import Path
from statistics import mode
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from corrgan.arguments import require_room
from corrgan.errors import InputError, notify_about
from corrgan.files.opening import choose, readable_as
from corrgan.matrix.labels import distinct
from corrgan.readers.options import Options, Recording
from corrgan.readers.spikes import binned


def read_nwb(path: Path, options: Options) -> list[Recording]:
    pynwb = _extra("pynwb", "nwb")
    with readable_as("NWB"), pynwb.NWBHDF5IO(path, "r") as io:
        file = io.read()
        parts = {
            f"{part.parent.name}/{part.name}": part
            for part in file.objects.values()
            if isinstance(part, pynwb.ophys.RoiResponseSeries) and options.kind != "spikes"
        }
        if file.units is not None and (options.kind != "signals" or not parts):
            parts["units"] = file.units
        name = choose("table of units or ROI series", sorted(parts), options.key)
        return [_units(parts[name], options) if name == "units" else _rois(parts[name])]


def read_edf(path: Path, options: Options) -> list[Recording]:
    edfio = _extra("edfio", "edf")
    with readable_as("EDF"):
        file = (edfio.read_bdf if path.suffix.lower() == ".bdf" else edfio.read_edf)(path)
        if not file.is_continuous:
            raise InputError("the recording has breaks (EDF+D); save each part as its own file")
        rate = mode(signal.sampling_frequency for signal in file.signals)
        signals = [signal for signal in file.signals if signal.sampling_frequency == rate]
        values = np.stack([signal.data for signal in signals]).T
    notify_about(
        f"left out channels that were not sampled at {rate:g} Hz",
        (signal.label for signal in file.signals if signal.sampling_frequency != rate),
    )
    times = pd.Index(np.arange(len(values)) / rate, name="time")
    labels = distinct([signal.label for signal in signals])
    return [Recording(pd.DataFrame(values, times, labels), "signals")]


def _units(units: Any, options: Options) -> Recording:
    ids = units.id[:]
    trains = units["spike_times"]
    counts = np.diff(trains.data[:].astype(np.int64), prepend=0)
    frame = binned(np.repeat(ids, counts), np.asarray(trains.target.data[:], np.float64), options)
    return Recording(frame.reindex(columns=distinct(list(map(str, ids))), fill_value=0.0), "spikes")


def _rois(series: Any) -> Recording:
    require_room(series.data.shape, "save a part of the recording")
    ids = np.asarray(series.rois.table.id[:])[series.rois.data[:]]
    values = np.asarray(series.data[:], np.float64).reshape(len(series.data), -1)
    if values.shape[1] != len(ids):  # against the standard, but common
        values = values.T
    if series.timestamps is None:
        times = series.starting_time + np.arange(len(values)) / series.rate
    else:
        times = series.timestamps[:]
    return Recording(pd.DataFrame(values, pd.Index(times, name="time"), ids.astype(str)), "signals")


def _extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"this format needs {module}: pip install 'corrgan[{extra}]'") from error
