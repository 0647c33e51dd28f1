"""The data files that a path names: itself, or those in a folder or a glob."""

import glob
import os
import re
from pathlib import Path

from corrgan.errors import InputError, notify_about
from corrgan.io.opening import ARRAY_SUFFIXES, TABLE_SUFFIXES
from corrgan.io.spikes import SORTED_TIMES, is_sorter_output

_SUFFIXES = (*TABLE_SUFFIXES, *ARRAY_SUFFIXES, ".edf", ".bdf", ".nwb")
_NOT_DATA = re.compile(r"[.~]|(readme|licen[cs]e|notice|participants)(\.|$)", re.IGNORECASE)

Source = str | os.PathLike[str]


def find_files(path: Source) -> list[Path]:
    """The file itself, or the data files in a folder or glob, in natural order."""
    if not isinstance(path, str | os.PathLike) or not str(path):
        raise InputError(f"the path must name a file, a folder or a glob, not {path!r}")
    path = Path(path).expanduser()
    if path.exists() and not path.is_dir():
        return [path]
    if is_sorter_output(path / SORTED_TIMES) and (path / SORTED_TIMES).is_file():
        return [path / SORTED_TIMES]
    found = path.iterdir() if path.is_dir() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    entries = [entry for entry in found if not _NOT_DATA.match(entry.name)]
    files = [entry for entry in entries if _is_data(entry)]
    if not files and path.is_dir():
        raise InputError(f"{path} holds no data files; for subfolders give a glob, like '*/*.csv'")
    if not files:
        raise InputError(f"{path}: no such file")
    notify_about(
        "passed over, as no data files", sorted(entry.name for entry in set(entries) - set(files))
    )
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))


def _is_data(file: Path) -> bool:
    """A gzipped file goes by the suffix before, so that an image such as bold.nii.gz is none."""
    suffix = Path(file.stem).suffix if file.suffix.lower() == ".gz" else file.suffix
    return (suffix or file.suffix).lower() in _SUFFIXES and file.is_file()
