"""Spike times to counts per bin."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.arguments import require_room
from corrgan.errors import InputError, notify, notify_about
from corrgan.io.archives import numpy_arrays
from corrgan.io.columns import ANIMALS, PEOPLE, RUNS
from corrgan.io.grid import Grid
from corrgan.io.layout import Layout
from corrgan.io.opening import choose
from corrgan.io.options import Options, Recording
from corrgan.matrix.entries import Array

SORTED_TIMES = "spike_times.npy"
_CLUSTERS = ("spike_clusters.npy", "spike_templates.npy")
_SITES = ("channel", "electrode", "tetrode", "shank", "probe", "area", "region")
_UNITS = ("unit", "neuron", "cell", "cluster")
_SUBJECTS = (*PEOPLE, *ANIMALS)
_RECORDINGS = (*_SUBJECTS, *RUNS, "recording")
# A silence of this many mean intervals comes by chance once in 20,000 times.
_UNLIKELY_SILENCE = 10


def spike_recordings(rows: pd.DataFrame, options: Options) -> list[Recording]:
    """The counts of each subject or session in a table with a row per spike."""
    rows = rows.dropna(how="all").dropna(how="all", axis=1)
    if _matching(rows, "^trial"):
        raise InputError("spike times by trial would overlap; give times since the session's start")
    parts = _named(rows, *_RECORDINGS)
    unit, time = _unit_and_time(rows.drop(columns=parts), options.column)
    if rows[[*parts, *unit]].isna().any(axis=None) or rows[time].dtype.kind != "f":
        raise InputError("every spike needs a unit, a number as its time, and any subject")
    notify_about("left out the columns", rows.columns.drop([*parts, *unit, time]))
    names, times = _labels(rows[unit]), rows[time].to_numpy()
    groups = rows.groupby(_labels(rows[parts]), sort=False).indices if parts else {"": slice(None)}
    recordings = []
    for name, own in groups.items():
        keys = {part: str(_labels(rows.iloc[own][[part]][:1])[0]) for part in parts}
        subject = "/".join(keys.pop(part) for part in _named(rows, *_SUBJECTS))
        counts = binned(names[own], times[own], options)
        recordings.append(
            Recording(counts, "spikes", str(name), subject=subject, run=(*keys.values(),))
        )
    return recordings


def is_sorter_output(path: Path) -> bool:
    return path.name == SORTED_TIMES and any(path.with_name(name).is_file() for name in _CLUSTERS)


def sorted_spikes(path: Path, options: Options) -> Recording:
    """Kilosort's and Phy's folder, whose times count samples."""
    options.refuse(["key", "column", "orientation"], "a spike sorter's output")
    if not (options.bin_width or 0) >= 1:
        raise InputError("its times count samples: set bin_width, say 1500 for 50 ms at 30 kHz")
    file = next(filter(Path.is_file, map(path.with_name, _CLUSTERS)))
    times, units = (np.ravel(numpy_arrays(each)[each.stem]) for each in (path, file))
    if len(times) != len(units):
        raise InputError(f"it has {len(times):,} spikes, and {file.name} has {len(units):,}")
    counts = binned(units, times.astype(np.float64), options)
    if options.clean and (verdicts := path.with_name("cluster_group.tsv")).is_file():
        rows = map((grid := Grid(verdicts)).row, range(len(grid)))
        noise = [row[0] for row in rows if row[-1].lower() == "noise" and row[0] in counts]
        notify_about("left out clusters marked as noise", noise)
        counts = counts.drop(columns=noise)
    words = f"a spike sorter's output, units in {file.name}, times in samples"
    return Recording(counts, "spikes", layout=Layout(words=(words,)))


def binned(units: NDArray, times: Array, options: Options) -> pd.DataFrame:
    """Counts in bins [k w, (k + 1) w), indexed by their starts."""
    width = options.bin_width
    if width is None:
        raise InputError("spike times need a bin width in their own unit: set bin_width, say 0.05")
    if not len(times) or not np.isfinite(times).all():
        raise InputError("needs spikes, each with a finite number as its time")
    codes, names = pd.factorize(units, sort=True)
    # 0.3 / 0.1 falls short of 3, by the rounding of whichever precision the times were kept in.
    rounding = 2**-24 if (times == times.astype(np.float32)).all() else 2**-51
    bins = np.floor((times + rounding * np.abs(times)) / width + 1e-9)
    # Bins from before the recording began would be silent in every unit, and correlate them all.
    from_zero = 0 <= times.min() <= np.ptp(times) * min(_UNLIKELY_SILENCE / len(times), 0.01)
    first = 0.0 if from_zero else bins.min()
    count = int(min(1e18, bins.max() - first)) + 1
    require_room((count, len(names)), "choose a wider bin_width")
    places = (bins - first).astype(np.int64) * len(names) + codes
    counts = np.bincount(places, minlength=count * len(names)).reshape(count, -1)
    starts = np.round(width * (first + np.arange(count)), 9 - int(np.log10(width)))
    labels = [str(name) for name in names]
    return pd.DataFrame(counts.astype(np.float64), pd.Index(starts, name="time"), labels)


def looks_like_spikes(frame: pd.DataFrame) -> bool:
    """Whether two columns are whole-numbered units, and times that rise within each unit."""
    if frame.shape[1] != 2 or len(frame) < 30:
        return False
    unit, time = frame[_by_variety(frame)].to_numpy().T
    rises = pd.Series(time).groupby(unit).diff().dropna() > 0
    return bool((unit % 1 == 0).all() and 2 * len(rises) > len(time) and rises.mean() > 0.95)


def _unit_and_time(rows: pd.DataFrame, column: str | None) -> tuple[list, object]:
    """The columns that make up a unit's name, and that of the times: by name, or by content."""
    times, sites = _matching(rows, "time|^t(m?s|sec)?$"), _named(rows, *_SITES)
    # A site stands for its unit only where the spikes were not sorted.
    vague = _matching(rows, f"^(spike)?({'|'.join(_UNITS)}|id)") + sites[:1]
    units = _named(rows, *_UNITS)[:1] or vague
    if len(times) != 1 or not (units or column):
        if rows.shape[1] != 2:
            raise InputError(
                f"spikes need a row per spike with its unit and time, not {rows.shape[1]} columns; "
                "name those two, or read counts that are already binned with the kind signals"
            )
        unit, time = _by_variety(rows)
        return [unit], time
    unit = choose("column of units", list(rows) if column else units, column, "column")
    # Some sorters number the units of each channel anew; others follow a unit across channels.
    sites = [
        site
        for site in sites
        if not column and (rows.groupby(unit)[site].nunique() > 1).mean() > 0.25
    ]
    if sites:
        notify(
            f"a {unit} occurs on more than one {sites[0]}, so took each such pair as a unit; "
            f"if {unit} alone names them, set column to {unit}"
        )
    return [*sites, unit], times[0]


def _named(rows: pd.DataFrame, *words: str) -> list:
    """The columns with names such as unit, Unit ID or spike_units, in the order of the words."""
    ending = "s?(id|ids|no|nr|num|number|name|label|index|idx)?$"
    return [name for word in words for name in _matching(rows, f"^(spikes?)?{word}{ending}")]


def _matching(rows: pd.DataFrame, pattern: str) -> list:
    return [name for name in rows if re.search(pattern, re.sub("[^a-z]", "", str(name).lower()))]


def _labels(columns: pd.DataFrame) -> NDArray:
    numbers = columns.select_dtypes(float)
    if (numbers % 1 != 0).any(axis=None):
        raise InputError("spikes need a column of units, as names or whole numbers")
    first, *others = (part for _, part in columns.astype(dict.fromkeys(numbers, np.int64)).items())
    for part in others:
        first = first.astype(str) + "/" + part.astype(str)
    return first.to_numpy()


def _by_variety(rows: pd.DataFrame) -> list:
    return list(rows.nunique().sort_values(kind="stable").index)
