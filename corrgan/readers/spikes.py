"""Spike times to counts per bin."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.arguments import require_room
from corrgan.errors import InputError
from corrgan.matrix.entries import Array
from corrgan.readers.fields import plain
from corrgan.readers.options import Options

_UNIT = ("unit", "neuron", "cell", "cluster", "channel", "id")


def unit_and_time(rows: pd.DataFrame) -> tuple[NDArray, Array]:
    """The two columns of a table with one row per spike, told apart by name or by content."""
    rows = rows.dropna(how="all").dropna(how="all", axis=1)
    words = {plain(name): name for name in reversed(rows.columns)}
    if any(word.startswith("trial") for word in words):
        raise InputError("spike times by trial would overlap; give times since the session's start")
    times = [name for word, name in words.items() if "time" in word or word == "t"]
    units = [name for word, name in words.items() if word.removeprefix("spike").startswith(_UNIT)]
    if len(times) == 1 and units:
        rows = rows[[units[-1], times[0]]]
    elif rows.shape[1] == 2:
        rows = _by_variety(rows)
    else:
        raise InputError(
            f"spikes need a row per spike with its unit and time, not {rows.shape[1]} columns; "
            "name those two, or read counts that are already binned with the kind signals"
        )
    unit, time = (rows.iloc[:, j] for j in range(2))
    if time.dtype.kind != "f" or unit.hasnans or not np.isfinite(time).all():
        raise InputError("every spike needs a unit, and a finite number as its time")
    if unit.dtype.kind == "f":
        if (unit % 1 != 0).any():
            raise InputError("spikes need a column of units, as names or whole numbers")
        unit = unit.astype(np.int64)
    return unit.to_numpy(), time.to_numpy()


def looks_like_spikes(frame: pd.DataFrame) -> bool:
    """Whether two columns are whole-numbered units, and times that rise within each unit."""
    if frame.shape[1] != 2 or len(frame) < 30:
        return False
    unit, time = _by_variety(frame).to_numpy().T
    rises = pd.Series(time).groupby(unit).diff().dropna() > 0
    return bool((unit % 1 == 0).all() and 2 * len(rises) > len(time) and rises.mean() > 0.95)


def _by_variety(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.iloc[:, np.argsort(rows.nunique().to_numpy(), kind="stable")]


def binned(units: NDArray, times: Array, options: Options) -> pd.DataFrame:
    """Counts in bins [k w, (k + 1) w), indexed by their starts."""
    width = options.bin_width
    if width is None:
        raise InputError("spike times need a bin width in their own unit: set bin_width, say 0.05")
    if not len(times):
        raise InputError("holds no spikes")
    codes, names = pd.factorize(units, sort=True)
    first, last = float(times.min()), float(times.max())
    # Bins from before the recording began would be silent in every unit, and correlate them all.
    origin = 0.0 if 0 <= first <= 0.01 * last else first // width * width
    count = math.floor(min((last - origin) / width, 1e18)) + 1
    require_room((count, len(names)), "choose a wider bin_width")
    starts = origin + width * np.arange(count)
    bins = np.maximum(np.searchsorted(starts, times, side="right") - 1, 0)
    counts = np.bincount(bins * len(names) + codes, minlength=count * len(names))
    return pd.DataFrame(
        counts.reshape(count, -1).astype(np.float64),
        index=pd.Index(starts, name="time"),
        columns=[str(name) for name in names],
    )
