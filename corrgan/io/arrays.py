"""Read NumPy and MATLAB files: one recording, a stack of subjects, or spike times."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.arguments import require_room
from corrgan.errors import InputError, notify
from corrgan.io.archives import matlab_arrays, numpy_arrays
from corrgan.io.opening import choose
from corrgan.io.options import Options, Recording
from corrgan.io.orientation import oriented, require_no_matrix, roughness
from corrgan.io.spikes import binned, spike_recordings
from corrgan.matrix.entries import Array, off_diagonal
from corrgan.matrix.labels import distinct, name_some, variable_names

_SMALLER = "save a part of it at a time"
_ALIKE = 5
_SUITE2P = ("F", "Fneu", "spks", "F_chan2", "Fneu_chan2")
_DESCRIPTIONS = ("labels", "subjects", "iscell")

Arrays = dict[str, Any]


def read_numpy(path: Path, options: Options) -> list[Recording]:
    arrays = numpy_arrays(path, None if options.kind == "spikes" else options.key, _DESCRIPTIONS)
    if path.suffix.lower() == ".npy":
        options.refuse(["key"], "a .npy file")
        if path.stem in _SUITE2P and (verdicts := path.with_name("iscell.npy")).is_file():
            arrays |= numpy_arrays(verdicts)
    return _recordings(arrays, options)


def read_matlab(path: Path, options: Options) -> list[Recording]:
    return _recordings(matlab_arrays(path), options)


def only_cells(frame: pd.DataFrame, iscell: NDArray) -> pd.DataFrame:
    """The regions that suite2p, or the user in it, took for cells."""
    kept = iscell.reshape(len(iscell), -1)[:, 0] > 0
    if len(kept) != frame.shape[1] or not kept.any():
        raise InputError(
            f"iscell marks {kept.sum():,} of {len(kept):,} regions as cells, and the table has "
            f"{frame.shape[1]:,} variables; check the orientation, or set clean to False"
        )
    if others := list(frame.columns[~kept]):
        notify(f"left out regions that iscell marks as no cells: {name_some(others)}")
    return frame.loc[:, kept]


def _recordings(arrays: Arrays, options: Options) -> list[Recording]:
    if options.kind == "spikes":
        return _spikes(arrays, options)
    tables = [name for name in arrays if _holds_tables(arrays[name]) and name != "iscell"]
    name = choose("array of numbers with two or three axes", tables, options.key)
    array, iscell = arrays[name], arrays.get("iscell")
    require_room(array.shape, _SMALLER)
    if array.ndim == 3:
        require_no_matrix(_dense(array[..., 0]), options.orientation)  # region × region × subject
        _require_subjects_first(array, options.orientation)
    orientation = options.orientation
    if iscell is not None and orientation is None and array.shape[0] == len(iscell):
        orientation = "variable-by-time"
    recordings, subjects = [], _subjects(arrays, array.shape[0])
    for number, scan in enumerate([array] if array.ndim == 2 else array, 1):
        frame = oriented(_dense(scan), orientation)
        frame.columns = _labels(arrays, name, frame.shape[1])
        if array.ndim != 2:
            subject = subjects[number - 1]
            recordings.append(
                Recording(_unpadded(frame), name=subject or str(number), subject=subject)
            )
        elif iscell is not None and options.clean:
            recordings.append(Recording(only_cells(frame, iscell)))
        else:
            recordings.append(Recording(frame))
    return recordings


def _spikes(arrays: Arrays, options: Options) -> list[Recording]:
    """From a row per spike, a cell per unit, or a vector of times with others as long beside it."""
    options.refuse(["orientation"], "spike times")
    forms = [name for name in arrays if arrays[name].ndim == 2 or _holds_trains(arrays[name])]
    timed = [
        name
        for name, array in arrays.items()
        if "time" in name.rpartition(".")[2].lower() and (name in forms or array.ndim == 1)
    ]
    offered = forms + timed if options.key else timed or forms
    name = choose("array of spike times", list(dict.fromkeys(offered)), options.key)
    array = arrays[name]
    if _holds_trains(array):
        trains = [np.atleast_1d(train) for train in array]
        units = np.repeat(np.arange(len(trains)), list(map(len, trains)))
        counts = binned(units, np.concatenate(trains, dtype=np.float64), options)
        counts = counts.reindex(columns=list(map(str, range(len(trains)))), fill_value=0.0)
        return [Recording(counts.set_axis(_labels(arrays, name, len(trains)), axis=1), "spikes")]
    if array.ndim == 2 and _holds_tables(array):
        rows = pd.DataFrame(_dense(array.T if array.shape[0] == 2 else array))
    else:
        struct = name.rpartition(".")[0]
        beside = {
            other.rpartition(".")[2]: vector.ravel()
            for other, vector in arrays.items()
            if other.rpartition(".")[0] == struct
            and vector.shape == array.shape
            and (other == name or other not in timed)
        }
        rows = pd.DataFrame(beside)
        rows = rows.astype(dict.fromkeys(rows.select_dtypes("number"), np.float64))
    return spike_recordings(rows, options)


def _dense(array: Any) -> Array:
    require_room(array.shape, _SMALLER)
    return np.array(array.toarray() if hasattr(array, "toarray") else array, np.float64)


def _labels(arrays: Arrays, name: str, count: int) -> list[str]:
    """From `labels` in the array's own struct or at the top, or else counted from 1."""
    labels = arrays.get(f"{name.rpartition('.')[0]}.labels", arrays.get("labels"))
    if labels is not None and labels.shape != (count,):
        notify(f"numbered the {count:,} variables, as labels has the shape {labels.shape}")
    elif labels is not None:
        return distinct([str(label).strip() for label in labels])
    return variable_names(None, count)


def _subjects(arrays: Arrays, count: int) -> list[str]:
    """From `subjects`, as beside a stack of matrices; else blank."""
    names = arrays.get("subjects")
    if names is None or names.shape != (count,) or _holds_tables(names):
        return [""] * count
    return [str(name).strip().removesuffix(".0") for name in names]


def _holds_tables(array: Any) -> bool:
    if array.dtype == object:  # a MATLAB cell for each subject
        return _cells(array, 2) and array.size > 0
    return array.dtype.kind in "biuf" and array.ndim in (2, 3) and 0 not in array.shape


def _holds_trains(array: Any) -> bool:
    return array.dtype == object and _cells(array, 0, 1) and any(map(np.size, array))


def _cells(array: NDArray, *axes: int) -> bool:
    """Whether each cell holds numbers, with one of these counts of axes."""
    cells = (np.float64(cell) if isinstance(cell, int | float) else cell for cell in array)
    return array.ndim == 1 and all(
        getattr(cell, "ndim", None) in axes and cell.dtype.kind in "biuf" for cell in cells
    )


def _require_subjects_first(stack: Array, orientation: str | None) -> None:
    corner = np.array(stack[:200, :200, :200], np.float64)
    first, *others = (roughness(np.moveaxis(corner, axis, 0)) for axis in range(3))
    if first < 0.7 * min(others):
        raise InputError(
            f"the array of shape {stack.shape} is smoothest along its first axis, which is "
            "therefore likely to be time; save it as subjects by time by variables"
        )
    if orientation or min(stack.shape) < 3:
        return
    if _likeness(corner.T) > max(3 * _likeness(corner), _ALIKE):  # as trials of one task may be
        raise InputError(
            f"the array of shape {stack.shape} is more correlated along its first axis than its "
            "last, so its subjects may come last; if they do, swap those two axes, and if it is "
            "subjects or trials by time by variables, set orientation to time-by-variable"
        )


@np.errstate(all="ignore")
def _likeness(scans: Array) -> float:
    """How much correlation between the variables the scans share: about 1 by chance."""
    steps = np.nan_to_num(np.diff(scans[:20, :, :50], axis=1))
    steps = np.nan_to_num(steps / np.linalg.norm(steps, axis=1, keepdims=True))
    entries = off_diagonal(steps.mT @ steps)
    return float(np.mean(entries.mean(axis=0) ** 2) / np.mean(entries.var(axis=0)) * len(steps))


def _unpadded(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the rows of NaN or zeros that fill a short recording up to the others' length."""
    filled = (frame.fillna(0) != 0).any(axis=1).to_numpy()
    if not filled[: filled.sum()].all():  # sparse counts, in which rows of zeros are data
        filled = frame.notna().any(axis=1).to_numpy()
    return frame.iloc[: len(filled) - filled[::-1].argmax()]
