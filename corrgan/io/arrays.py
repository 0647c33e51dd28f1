"""Read NumPy and MATLAB files: one recording, a stack of subjects, or spike times."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.arguments import require_room
from corrgan.errors import InputError, notify, notify_about
from corrgan.io.archives import matlab_arrays, numpy_arrays
from corrgan.io.layout import Layout
from corrgan.io.opening import choose
from corrgan.io.options import ORIENTATIONS, SUBJECTS_LAST, Options, Recording
from corrgan.io.orientation import (
    require_no_matrix,
    require_subjects_first,
    require_time_down_the_rows,
)
from corrgan.io.spikes import binned, is_sorter_output, sorted_spikes, spike_recordings
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import distinct, variable_names

_SMALLER = "save a part of it at a time"
_SUITE2P = ("F", "Fneu", "spks", "F_chan2", "Fneu_chan2")
_DESCRIPTIONS = ("labels", "subjects", "iscell")

Arrays = dict[str, Any]


def read_numpy(path: Path, options: Options) -> list[Recording]:
    if is_sorter_output(path):
        return [sorted_spikes(path, options)]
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
    notify_about("left out regions that iscell marks as no cells", frame.columns[~kept])
    return frame.loc[:, kept]


def _recordings(arrays: Arrays, options: Options) -> list[Recording]:
    if options.kind == "spikes":
        return _spikes(arrays, options)
    tables = [name for name in arrays if _holds_tables(arrays[name]) and name != "iscell"]
    name = choose("array of numbers with two or three axes", tables, options.key)
    array, iscell, labels = arrays[name], arrays.get("iscell"), _labels_of(arrays, name)
    require_room(array.shape, _SMALLER)
    orientation = options.orientation or _orientation(array, labels, arrays)
    words = f"the array {name} of shape {array.shape}"
    layout = Layout(orientation=(way := orientation or ORIENTATIONS[0]), words=(words, way))
    if array.ndim != 3:
        options.require_two_axes()
    elif orientation in SUBJECTS_LAST:
        array, orientation = np.moveaxis(array, 2, 0), orientation.removesuffix("-by-subject")
    recordings, padded, subjects = [], list[str](), _subjects(arrays, array.shape[0])
    for number, scan in enumerate([array] if array.ndim == 2 else array, 1):
        require_no_matrix(values := _dense(scan), orientation)
        if orientation is None:
            require_time_down_the_rows(values, in_file=True)
        values = values.T if orientation == ORIENTATIONS[1] else values
        frame = pd.DataFrame(values, columns=_labels(labels, values.shape[1]))
        if array.ndim != 2:
            subject = subjects[number - 1]
            part = Recording(_unpadded(frame), name=subject or str(number), subject=subject)
        elif iscell is not None and options.clean:
            part = Recording(only_cells(frame, iscell))
        else:
            part = Recording(frame)
        recordings.append(replace(part, layout=layout))
        padded += [part.name] * (len(part.frame) < len(frame))
    notify_about("left out the last rows, all blank or zero, as the padding of recordings", padded)
    return recordings


def _orientation(array: Any, labels: NDArray | None, arrays: Arrays) -> str | None:
    """Names as many as only one axis has places show what that axis holds."""

    def count(names: NDArray | None) -> int | None:
        return None if names is None or array.shape.count(names.size) != 1 else names.size

    # Labels that repeat, or are numbers, may be those of trials or times.
    words = (
        labels is not None
        and labels.dtype.kind in "UO"
        and len({*map(str, labels.flat)}) == labels.size
    )
    variables = len(arrays["iscell"]) if "iscell" in arrays else count(labels) if words else None
    if array.ndim == 2:
        return dict(zip(array.shape[::-1], ORIENTATIONS, strict=True)).get(variables)
    if array.ndim != 3:
        return None
    require_no_matrix(_dense(array[..., 0]), None)  # region × region × subject
    if variables != array.shape[2]:
        require_subjects_first(array, count(arrays.get("subjects")) == len(array))
    return ORIENTATIONS[0]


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
        labels = _labels_of(arrays, name)
        return [Recording(counts.set_axis(_labels(labels, len(trains)), axis=1), "spikes")]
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


def _labels_of(arrays: Arrays, name: str) -> NDArray | None:
    """In the array's own struct, or at the top."""
    return arrays.get(f"{name.rpartition('.')[0]}.labels", arrays.get("labels"))


def _labels(labels: NDArray | None, count: int) -> list[str]:
    if labels is not None and labels.shape == (count,):
        return distinct([str(label).strip() for label in labels])
    if labels is not None:
        notify(f"numbered the {count:,} variables, as labels has the shape {labels.shape}")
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


def _unpadded(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the rows of NaN or zeros that fill a short recording up to the others' length."""
    filled = (frame.fillna(0) != 0).any(axis=1).to_numpy()
    if not filled[: filled.sum()].all():  # sparse counts, in which rows of zeros are data
        filled = frame.notna().any(axis=1).to_numpy()
    return frame.iloc[: len(filled) - filled[::-1].argmax()]
