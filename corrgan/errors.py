"""What corrgan raises, and how it tells the user about things it did on their behalf."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the way out."""


class InfeasibleError(InputError):
    """A request that no correlation matrix can meet."""


class ConvergenceError(InputError):
    """A request that may be possible, but that the solver did not reach."""


class Notice(UserWarning):
    """Something that was left out, repaired or extrapolated."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=3)


def notify_about(what: str, names: Iterable[object]) -> None:
    """One notice that names every one of them, if there are any."""
    if listed := ", ".join(map(str, names)):
        notify(f"{what}: {listed}")


@contextmanager
def about(name: str, *, notices: bool) -> Iterator[None]:
    """Say which file or table an error is about, and with `notices` each notice too."""
    try:
        with each_notice_once(f"{name}: " if notices else ""):
            yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error


@contextmanager
def each_notice_once(prefix: str = "") -> Iterator[None]:
    """Hold the notices until the block ends, for work that is repeated on much the same data."""
    caught: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            yield
    finally:
        for message, category in {str(each.message): each.category for each in caught}.items():
            warnings.warn(prefix + message, category, stacklevel=3)
