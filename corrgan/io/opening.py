"""What every reader of files needs: one error for damage, and a choice among parts."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from corrgan.errors import InputError

PLAIN_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
_TEXT_SUFFIXES = (*PLAIN_SUFFIXES, ".1d", ".netts", ".gz")
SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (*_TEXT_SUFFIXES, *SHEET_SUFFIXES, *PARQUET_SUFFIXES)
ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
_NOT_OPENED = (FileNotFoundError, IsADirectoryError, PermissionError)


@contextmanager
def readable_as(form: str) -> Iterator[None]:
    """Parsers raise all manner of errors on a damaged file; the user needs one."""
    try:
        yield
    except (InputError, MemoryError, Warning, *_NOT_OPENED):
        raise
    except Exception as error:
        raise InputError(f"cannot be read as {form} ({error}); save it again as that") from error


def require_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"the path must name a file, not {path!r}")
    return Path(path).expanduser()


def refuse_options(where: str, **options: object) -> None:
    """Stop if one of these is set, since it would have no effect."""
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name} does not apply to {where}; leave it unset")


def choose(what: str, names: Sequence[str], key: str | None, option: str = "key") -> str:
    """The part of a file that `key` names, or its only part."""
    if not names:
        raise InputError(f"holds no {what}")
    if key is None and len(names) == 1:
        return names[0]
    if key is not None and str(key) in names:
        return str(key)
    way_out = f"set the {option} option to one of: {', '.join(names)}"
    if key is None:  # no option reaches a file of weights or groups
        raise InputError(f"holds more than one {what}; save a file with just one, or {way_out}")
    raise InputError(f"has no {what} named {key!r}; {way_out}")
