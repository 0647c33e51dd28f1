"""The named arrays in NumPy and MATLAB files. None is ever unpickled."""

import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.arguments import require_room
from corrgan.errors import InputError, notify_about
from corrgan.io.opening import readable_as


def numpy_arrays(path: Path, key: str | None = None, also: Collection[str] = ()) -> dict[str, Any]:
    """All of them; or, if `key` names one, only that and those `also` wanted."""
    with readable_as("NumPy arrays of numbers"):
        if not zipfile.is_zipfile(path):  # mapped, so that the shape is judged before the entries
            return {path.stem: np.lib.format.open_memmap(path, mode="r")}
        with np.load(path) as file:
            sizes = {
                part.filename.removesuffix(".npy"): part.file_size for part in file.zip.filelist
            }
            names = [name for name in sizes if key not in sizes or name in (key, *also)]
            require_room((sum(map(sizes.__getitem__, names)) // 8,), "save a part of it at a time")
            return {name: np.asarray(file[name]) for name in names}


def matlab_arrays(path: Path) -> dict[str, Any]:
    """The fields of a struct are named as `struct.field`."""
    from scipy.io.matlab import loadmat, matfile_version, varmats_from_mat

    with path.open("rb") as file, readable_as("a MATLAB file of version 7 (save -v7)"):
        # One by one, since SciPy gives every object the name None.
        old = matfile_version(file)[0] != 1
        parts = [file] if old else [part for _, part in varmats_from_mat(file)]
        found = (_fields(loadmat(part, simplify_cells=True)) for part in parts)
        return {name: array for fields in found for name, array in fields if name[:2] != "__"}


def _fields(struct: dict, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in struct.items():
        # In an array of structs, each field is gathered across its elements.
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            value = {key: _gathered([item.get(key) for item in value]) for key in value[0]}
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        elif type(value).__name__ == "MatlabOpaque":
            _pass_over_object(prefix + (np.ravel(value)[0][0].decode() if name == "None" else name))
        elif hasattr(value, "shape"):  # sparse arrays too
            yield prefix + name, value
        elif name == "subjects":  # a list of one comes as that one
            yield prefix + name, np.array([value])


def _pass_over_object(name: str) -> None:
    """Only MATLAB can open its strings, tables and dates."""
    if name.rpartition(".")[2] in ("labels", "subjects"):
        raise InputError(f"{name} holds strings, which only MATLAB can open; save cellstr({name})")
    notify_about("left out a string, a table or a date, which only MATLAB can open", [name])


def _gathered(cells: list) -> NDArray:
    return np.array(cells) if all(map(np.isscalar, cells)) else np.fromiter(cells, object)
