"""Which recordings come from one subject, and what to call each."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.readers.options import Recording


def subject_numbers(recordings: list[Recording]) -> NDArray[np.intp]:
    """From 0, as they appear. A lone subject's sessions, or else its runs, count as subjects."""
    subjects = [part.subject or (part.file if part.run else part.name) for part in recordings]
    sessions = [(part.file, part.run[:1] or part.name) for part in recordings]
    for owners in (subjects, sessions):
        numbers, names = pd.factorize(pd.Series(owners))
        if len(names) > 1:
            return numbers
    return np.arange(len(recordings))


def short_names(recordings: list[Recording]) -> list[str]:
    """What tells each apart: its path below the shared folder, and its place in the file."""
    if len(recordings) == 1:
        return [recordings[0].subject or Path(recordings[0].name).stem]
    owners = short_paths([part.file for part in recordings])
    places = [part.name.removeprefix(str(part.file)).removeprefix("#") for part in recordings]
    return ["/".join(filter(None, parts)) for parts in zip(owners, places, strict=True)]


def short_paths(files: list[Path]) -> list[str]:
    """Below the shared folder, and without suffixes unless those tell files apart."""
    files = [file.absolute() for file in files]
    shared = Path(os.path.commonpath(files))
    paths = [file.relative_to(shared).as_posix().removesuffix(".gz") for file in files]
    stems = [path.removesuffix(Path(path).suffix).removeprefix(".") for path in paths]
    return stems if len({*stems}) == len({*paths}) else paths
