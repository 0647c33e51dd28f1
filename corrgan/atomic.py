"""Writing files so that nothing is lost: not an input, nor the old file to a stopped write."""

import errno
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from corrgan.errors import InputError

Location = str | os.PathLike[str]

STDOUT = "-"


@contextmanager
def atomic_write(path: Location) -> Iterator[BinaryIO]:
    """Open a hidden file beside `path` that takes its place only when the block succeeds.

    A stream, which has no place to take, is written directly.
    """
    if path == STDOUT:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    require_writable(path)
    target = _target(path)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        if is_stream(path):
            with Path(path).expanduser().open("ab") as file:
                yield file
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            if target.exists():
                _copy_permissions(target, partial)
            yield file
        try:
            partial.replace(target)
        except PermissionError as error:  # on Windows, while Excel has the file open
            cause = "Cannot be replaced; close it in other programs, or choose another name"
            raise PermissionError(error.errno, cause, str(path)) from error
    except OSError as error:
        # The user knows the file by its own name, and a full disk names no file at all.
        if error.errno and error.filename in (None, str(partial)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def is_stream(path: Location) -> bool:
    """Standard output, a pipe or a device."""
    file = Path(path).expanduser()
    special = file.exists() and not (file.is_file() or file.is_dir())
    # These lead to a plain file when the shell redirects them, perhaps to append to it.
    inherited = file.parent == Path("/dev/fd") or file in (Path("/dev/stdout"), Path("/dev/stderr"))
    return path == STDOUT or special or inherited


def destination(path: Location) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path to write to, not {path!r}")
    return Path(path)


def require_writable(path: Location) -> None:
    file = _target(destination(path))
    if file.is_symlink():
        raise OSError(errno.ELOOP, "Is a link that leads to itself; choose another name", str(path))
    if file.is_dir():
        raise IsADirectoryError(errno.EISDIR, "Is a folder; name a file inside it", str(path))
    # Renaming asks only the folder's permission, and the system grants root everything.
    if file.is_file() and not (os.access(file, os.W_OK) and file.stat().st_mode & 0o222):
        raise PermissionError(errno.EACCES, "Is read-only; choose another name", str(path))


def require_apart(outputs: Iterable[Location], inputs: Iterable[Location]) -> None:
    """Refuse an output that is an input or another output, by whatever path or link."""
    # A terminal is both read and written, and loses nothing by it.
    taken = {_identity(path): f"the input {path}" for path in inputs if _is_file(path)}
    for path in outputs:
        if (identity := _identity(path)) in taken and path != os.devnull:
            name = "standard output" if path == STDOUT else f"the output {path}"
            raise InputError(f"{name} would overwrite {taken[identity]}; choose another name")
        taken[identity] = f"the other output, {path}"


def _is_file(path: Location) -> bool:
    # Unlike Path's, these take any text, such as an option too long to be a name.
    return path != STDOUT and os.path.isfile(os.path.expanduser(path))  # noqa: PTH111, PTH113


def _target(path: Location) -> Path:
    """The file that a write would replace. The system itself finds no `missing/../input.csv`."""
    return Path(os.path.realpath(Path(path).expanduser()))


def _identity(path: Location) -> object:
    try:
        status = os.fstat(sys.stdout.fileno()) if path == STDOUT else _target(path).stat()
    except OSError:
        return os.path.normcase(_target(path))
    return status.st_dev, status.st_ino


def _copy_permissions(old: Path, new: Path) -> None:
    status = old.stat()
    # Anyone may pass a file to a group of theirs, only root to an owner, and Windows has neither.
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError, AttributeError):
            os.chown(new, owner, group)
    with suppress(PermissionError):  # a file system without modes
        shutil.copymode(old, new)
