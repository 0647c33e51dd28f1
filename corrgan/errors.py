"""What corrgan raises, and how it tells the user about things it did on their behalf."""

import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

MOST_NAMED = 8
_INNER = "corrgan", "contextlib"  # a notice points at the first line outside these


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the way out."""


class InfeasibleError(InputError):
    """A request that no correlation matrix can meet."""


class ConvergenceError(InputError):
    """A request that may be possible, but that the solver did not reach."""


class Notice(UserWarning):
    """Something that was left out, repaired or extrapolated.

    Its text names a few of the columns or files that it is about, and `names` has them all.
    """

    def __init__(self, message: str, names: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.names = list(names)


# Each thread holds its own, whereas `warnings.catch_warnings` changes the whole process.
_held: ContextVar[list[Notice] | None] = ContextVar("held notices", default=None)


def name_some(names: Sequence[str], most: int = MOST_NAMED, separator: str = ", ") -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return separator.join(names[:most]) + more


def notify(message: str, names: Sequence[str] = ()) -> None:
    if (held := _held.get()) is not None:
        held.append(Notice(message, names))
        return
    caller = sys._getframe(1)
    while caller.f_back and caller.f_globals.get("__name__", "").split(".")[0] in _INNER:
        caller = caller.f_back
    # Unlike `warn`, this shows a second file's notice even if it has the words of the first's.
    warnings.warn_explicit(
        Notice(message, names),
        Notice,
        caller.f_code.co_filename,
        caller.f_lineno,
        caller.f_globals.get("__name__", ""),
    )


def notify_about(what: str, names: Iterable[object]) -> None:
    """One notice that names a few of them and counts the rest, if there are any."""
    if listed := list(map(str, names)):
        notify(f"{what}: {name_some(listed)}", listed)


@contextmanager
def about(name: str, *, notices: bool) -> Iterator[None]:
    """Say which file or table an error is about, and with `notices` each notice too."""
    try:
        with each_notice_once(f"{name}: " if notices else ""):
            yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error


@contextmanager
def held_notices() -> Iterator[list[Notice]]:
    """Collect this thread's notices instead of giving them."""
    held: list[Notice] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


@contextmanager
def each_notice_once(prefix: str = "") -> Iterator[None]:
    """Hold the notices until the block ends, for work that is repeated on much the same data."""
    try:
        with held_notices() as held:
            yield
    finally:
        for message, names in {str(notice): notice.names for notice in held}.items():
            notify(prefix + message, names)


@contextmanager
def without_notice(message: str) -> Iterator[None]:
    """Pass on every notice but this one."""
    try:
        with held_notices() as held:
            yield
    finally:
        for notice in held:
            if str(notice) != message:
                notify(str(notice), notice.names)


@contextmanager
def without_warnings_from(modules: str) -> Iterator[None]:
    """Unlike `warnings.catch_warnings`, this restores nothing that another thread has changed."""
    filters: Any = warnings.filters
    filters.insert(0, rule := ("ignore", None, Warning, re.compile(modules), 0))
    try:
        yield
    finally:
        with suppress(ValueError):  # someone has reset them
            filters.remove(rule)
