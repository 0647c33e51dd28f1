"""Read NumPy and MATLAB files: one recording, a stack of subjects, or spike times."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.arguments import require_room
from corrgan.errors import InputError
from corrgan.files.opening import choose, readable_as
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import distinct
from corrgan.readers.options import Options, Recording
from corrgan.readers.orientation import oriented, roughness
from corrgan.readers.spikes import binned, unit_and_time

_SMALLER = "save a part of it at a time"


def read_numpy(path: Path, options: Options) -> list[Recording]:
    with readable_as("NumPy arrays of numbers"):
        if not zipfile.is_zipfile(path):
            arrays = {"": np.load(path, mmap_mode="r")}
        else:
            with np.load(path) as file:
                require_room((sum(part.file_size for part in file.zip.infolist()) // 8,), _SMALLER)
                wanted = {options.key, "labels"} if options.key in file else set(file)
                arrays = {name: file[name] for name in file if name in wanted}
    return _recordings(arrays, options)


def read_matlab(path: Path, options: Options) -> list[Recording]:
    from scipy.io import loadmat

    with path.open("rb") as file, readable_as("a MATLAB file of version 7 (save -v7)"):
        contents = loadmat(file, simplify_cells=True)
    return _recordings(_fields(contents), options)


def _fields(struct: dict, prefix: str = "") -> dict[str, NDArray]:
    arrays: dict[str, NDArray] = {}
    for name, value in struct.items():
        if isinstance(value, dict):
            arrays |= _fields(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray):
            arrays[prefix + name] = value
    return arrays


def _recordings(arrays: dict[str, NDArray], options: Options) -> list[Recording]:
    tables = [name for name, array in arrays.items() if _holds_tables(array)]
    array = arrays[choose("array of numbers with two or three axes", tables, options.key)]
    require_room(array.shape, _SMALLER)
    if options.kind == "spikes":
        if array.ndim != 2:
            raise InputError("spikes need a row per spike with its unit and time")
        rows = pd.DataFrame(array.T if len(array) == 2 else array, dtype=np.float64)
        return [Recording(binned(*unit_and_time(rows), options), "spikes")]
    if array.ndim == 2:
        parts = {"": oriented(np.array(array, np.float64), options.orientation)}
    else:
        if array.ndim == 3:
            _require_subjects_first(array)
        parts = {
            str(number): _unpadded(oriented(np.array(scan, np.float64), options.orientation))
            for number, scan in enumerate(array, 1)
        }
    labels = arrays.get("labels", np.empty(0))
    for frame in parts.values():
        if labels.shape == frame.shape[1:]:
            frame.columns = distinct([str(label).strip() for label in labels])
    return [Recording(frame, name=name) for name, frame in parts.items()]


def _holds_tables(array: NDArray) -> bool:
    if array.dtype == object:  # a MATLAB cell for each subject
        return (
            array.ndim == 1
            and array.size > 0
            and all(
                isinstance(cell, np.ndarray) and cell.ndim == 2 and _holds_tables(cell)
                for cell in array
            )
        )
    return array.dtype.kind in "biuf" and array.ndim in (2, 3) and array.size > 0


def _require_subjects_first(stack: Array) -> None:
    corner = np.array(stack[:200, :200, :200], np.float64)
    first, *others = (roughness(np.moveaxis(corner, axis, 0)) for axis in range(3))
    if first < 0.7 * min(others):
        raise InputError(
            f"the array of shape {stack.shape} is smoothest along its first axis, which is "
            "therefore likely to be time; save it as subjects by time by variables"
        )


def _unpadded(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the rows of NaN or zeros that fill a short recording up to the others' length."""
    filled = (frame.fillna(0) != 0).any(axis=1).to_numpy()
    if not filled[: filled.sum()].all():  # sparse counts, in which rows of zeros are data
        filled = frame.notna().any(axis=1).to_numpy()
    return frame.iloc[: len(filled) - filled[::-1].argmax()]
