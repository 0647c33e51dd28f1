"""What a reader says of a file: in one line for every command, and in full for `preview`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

_announced: ContextVar[set[str] | None] = ContextVar("announced", default=None)


@dataclass(frozen=True)
class Reading:
    """How a file was read: in words, and as the options that would say so."""

    words: str = ""
    options: dict[str, Any] = field(default_factory=dict)


def in_common(readings: list[Reading]) -> Reading:
    """What holds for each of several files."""
    first, *others = {id(each): each for each in readings}.values()
    words = [word for word in first.words.split(", ") if all(word in each.words for each in others)]
    options = first.options.items()
    shared = {
        name: value
        for name, value in options
        if all(each.options.get(name) == value for each in others)
    }
    return Reading(", ".join(words), shared)


@contextmanager
def shown_readings(shown: bool = True) -> Iterator[None]:
    """In this block, say on standard error what each file held, once."""
    token = _announced.set(set() if shown else None)
    try:
        yield
    finally:
        _announced.reset(token)


def announce(path: object, what: str, reading: Reading | None = None) -> None:
    line = f"read {path}: {what}" + (f"; {reading.words}" if reading and reading.words else "")
    if (announced := _announced.get()) is not None and line not in announced:
        announced.add(line)
        print(line, file=sys.stderr)
