"""Which recordings come from one subject, and what to call each."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.errors import name_some, notify, notify_about
from corrgan.io.options import Recording

# Within a file's name it takes a digit, which sub-cortical lacks.
_BIDS = re.compile(r"(?:\b|(?<=_)(?=sub-[a-z]*\d))sub-[a-z0-9]+", re.IGNORECASE)
_NUMBERED = re.compile(
    r"(?<![a-z])(?:sub|subj|subject|participant|patient|animal|mouse|rat)[ _-]?\d+", re.IGNORECASE
)
# A date, a month or a quarter counts once.
_NUMBER = re.compile(r"\d{4}(?:(?:[-_]\d\d){2}|-\d\d|[-_]?Q\d)|\d+")


def bids_subject(path: str) -> str:
    """The last sub-01 in it, or nothing."""
    return "".join(_BIDS.findall(path)[-1:])


def numbered_subjects(names: Sequence[str]) -> list[str]:
    """Each name's Subject01 or mouse3, if all have one and it puts some together."""
    found = [_NUMBERED.findall(name) for name in names]
    subjects = [each[-1] for each in found] if all(found) else []
    return subjects if 1 < len({*subjects}) < len({*names}) else []


def owner(recording: Recording) -> str:
    """Its subject, or else the file that holds its runs, or else itself."""
    return recording.subject or (str(recording.file) if recording.run else recording.name)


def subject_numbers(recordings: list[Recording]) -> NDArray[np.intp]:
    """From 0, as they appear. A lone subject's sessions, or else its runs, count as subjects."""
    subjects = list(map(owner, recordings))
    sessions = [(part.file, part.run[:1] or part.name) for part in recordings]
    for owners in (subjects, sessions):
        numbers, names = pd.factorize(pd.Series(owners))
        if len(names) > 1:
            return numbers
    return np.arange(len(recordings))


def note_possible_runs(owners: Sequence[str]) -> None:
    """A holdout parts what it takes for subjects, so say if their names are numbered twice over."""
    names = [name for name in dict.fromkeys(owners) if not bids_subject(name)]
    numbers = zip(*map(_NUMBER.findall, names), strict=False)
    if any(1 < len({*place}) < len(names) for place in numbers):
        notify(
            f"the holdout takes {name_some(names, 3)} for different subjects; if some are runs "
            "of one, name their files as in sub-01_run-1, so that they stay together"
        )


def note_names_in_several_files(subjects: Sequence[str], files: Sequence[Path]) -> None:
    """Two sessions of one person, or two sites that each count from 1? Together, neither leaks."""
    counts = Counter(name for name, _ in dict.fromkeys(zip(subjects, files, strict=True)))
    notify_about(
        "took each name that several files hold for one subject; if they differ, rename them",
        (name for name, count in counts.items() if count > 1 and name and not bids_subject(name)),
    )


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
